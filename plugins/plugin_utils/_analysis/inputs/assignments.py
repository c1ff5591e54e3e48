"""Variables that hold pairs of key and value, as people type or paste them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import yaml

from ....module_utils._base.errors import QuorateError
from ....module_utils._base.odd_characters import odd_character_in

_ASSIGNMENT = re.compile(r"(?:export\s+)?(?P<key>\w+)\s*=\s*(?P<value>.*)")
_QUOTED = re.compile(r"""(?:'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\.)*)")(?:\s+#.*)?""")


def pairs_in(given: Any) -> Mapping[Any, Any]:
    pairs = _pairs_in_text(given.lstrip("\ufeff")) if isinstance(given, str) else given
    odd = odd_character_in(given) if isinstance(given, str) else ""
    if not isinstance(pairs, Mapping):
        raise QuorateError(f"Give a dictionary, its JSON or YAML text, or one KEY=value a line. {odd}".strip())
    if odd and not all(str(key).isascii() for key in pairs):
        raise QuorateError(odd)
    return pairs


def _pairs_in_text(text: str) -> Any:
    """Read the text as the lines of an env file, or else as YAML."""
    stripped = [line.strip() for line in text.splitlines()]
    lines = [line for line in stripped if line and not line.startswith(("#", ";"))]
    found = [match for match in map(_ASSIGNMENT.fullmatch, lines) if match]
    if len(found) == len(lines):
        return {match["key"]: _unquoted(match["key"], match["value"]) for match in found}
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return None


def _unquoted(key: str, written: str) -> str:
    if not written.startswith(("'", '"')):
        return re.split(r"\s#", written, maxsplit=1)[0].rstrip()
    quoted = _QUOTED.fullmatch(written)
    if not quoted:
        raise QuorateError(f'The quotes around the value of {key} do not match. Write it as {key}="value".')
    if quoted["double"] is None:
        return quoted["single"]
    return re.sub(r'\\([\\"$`])', r"\1", quoted["double"])
