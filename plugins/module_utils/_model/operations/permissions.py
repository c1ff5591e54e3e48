"""The operation that takes a member's files away from the other users of its host."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class CloseOpenFiles(Operation):
    """Change the modes of the keys, data, snapshots and settings that every user can read or change."""

    backup_folder: str
