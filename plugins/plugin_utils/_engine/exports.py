"""The files with which Kubernetes gets a client certificate and the endpoints, from the role's templates."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from pathlib import Path

import jinja2

from .._planning.declaration.job_results import ExportedFiles

PRIVATE = ("client.key", "secrets.yaml")
_TEMPLATES = Path(__file__).parents[3] / "roles" / "etcd" / "templates" / ExportedFiles.TEMPLATE_FOLDER


def render(
    folder: str, bundle: str, certificate: str, key: str, endpoints: Sequence[str], cluster: str, namespace: str
) -> dict[str, str]:
    """Ansible's own templating is not used, as it would put the key into task arguments."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(to_json=json.dumps, b64encode=lambda text: base64.b64encode(text.encode()).decode())
    values = {"folder": folder, "ca": bundle, "certificate": certificate, "key": key, "endpoints": endpoints}
    return {
        name[: -len(".j2")]: environment.get_template(name).render(values, cluster=cluster, namespace=namespace)
        for name in environment.list_templates()
    }
