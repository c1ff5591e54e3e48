"""A file of a member that every user of its host can read or change."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class OpenFile:
    path: str
    # Every user can change it. Otherwise they can only read it.
    is_writable: bool
