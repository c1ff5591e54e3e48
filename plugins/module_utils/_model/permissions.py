"""A file of a member that every user of its host can read or change."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

_LISTED_FILES = 5


@dataclass(frozen=True)
class OpenFile:
    path: str
    # Every user can change it. Otherwise they can only read it.
    is_writable: bool


def describe_open_files(files: Sequence[OpenFile]) -> str:
    sentences = []
    for verb, is_writable in (("change", True), ("read", False)):
        paths = [file.path for file in files if file.is_writable is is_writable]
        if len(paths) > _LISTED_FILES:
            paths[_LISTED_FILES:] = [f"and {len(paths) - _LISTED_FILES} more"]
        if paths:
            sentences.append(f"Every user of this host can {verb} {', '.join(paths)}.")
    return " ".join(sentences)
