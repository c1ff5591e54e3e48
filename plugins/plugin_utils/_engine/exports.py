"""The files that a run writes on the controller from the role's templates: a client's files, and the report's page."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from .._planning.declaration.job_results import ExportedFiles

PRIVATE = ("client.key", "secrets.yaml")
_TEMPLATES = Path(__file__).parents[3] / "roles" / "etcd" / "templates"


def render_page(template: str, values: Mapping[str, Any]) -> str:
    """Every value is escaped, as the names of keys and hosts are users' text."""
    environment = _environment(_TEMPLATES, autoescape=True, lstrip_blocks=True)
    return environment.get_template(template).render(values)


def render(
    folder: str, bundle: str, certificate: str, key: str, endpoints: Sequence[str], cluster: str, namespace: str
) -> dict[str, str]:
    """Ansible's own templating is not used, as it would put the key into task arguments."""
    environment = _environment(_TEMPLATES / ExportedFiles.TEMPLATE_FOLDER)
    environment.filters.update(to_json=json.dumps, b64encode=lambda text: base64.b64encode(text.encode()).decode())
    values = {"folder": folder, "ca": bundle, "certificate": certificate, "key": key, "endpoints": endpoints}
    return {
        name[: -len(".j2")]: environment.get_template(name).render(values, cluster=cluster, namespace=namespace)
        for name in environment.list_templates()
    }


def _environment(folder: Path, **options: Any) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        **options,
    )
