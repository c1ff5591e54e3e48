"""Version numbers. What they mean is in `releases.py`."""

from __future__ import annotations

import re


def parse_version(text: str) -> tuple[int, ...]:
    """(3, 5, 16) from "v3.5.16" or "3.5.16-4+b1"; (3, 5) from "3.5"; () where there is no version."""
    found = re.search(r"\d+\.\d+(\.\d+)?", text)
    return tuple(int(part) for part in found.group().split(".")) if found else ()


def minor(text: str) -> tuple[int, ...]:
    return parse_version(text)[:2]


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(str(part) for part in version)


def matches(version: str, wanted: str) -> bool:
    """Whether `version` is the wanted release, or belongs to the wanted minor."""
    return parse_version(version)[: len(parse_version(wanted))] == parse_version(wanted)
