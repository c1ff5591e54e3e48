"""The files that the lab puts on hosts, kept in templates/."""

from __future__ import annotations

from pathlib import Path

import jinja2

_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


def render(template: str, /, **values: object) -> str:
    return _ENVIRONMENT.get_template(f"{template}.j2").render(values)
