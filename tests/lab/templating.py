"""The files that the lab puts on hosts, kept in templates/."""

from __future__ import annotations

from pathlib import Path


def render(template: str, /, **values: object) -> str:
    # Imported here, so that set-up can fill the cache while pip is still at work.
    import jinja2

    text = (Path(__file__).with_name("templates") / f"{template}.j2").read_text(encoding="utf-8")
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True, trim_blocks=True)
    return environment.from_string(text).render(values)
