"""Operations that put deleted keys back into the live cluster."""

from __future__ import annotations

from dataclasses import dataclass

from ..salvage.old_files import OldFiles
from ..undelete import Selection, StoredObject
from .base import Operation


@dataclass(frozen=True)
class SaveHistory(Operation):
    """Take a snapshot into a subfolder of the backup folder, before a compaction drops the deleted keys."""

    folder: str
    member_id: str


@dataclass(frozen=True)
class Undelete(Operation):
    """Find the deletions, and put back the absent keys of the one that is confirmed. It gives `undeleted`, packed."""

    uses_repository = True

    folder: str
    selection: Selection
    old_files: OldFiles
    confirm: str


@dataclass(frozen=True)
class CheckApiLogin(Operation):
    """Fail unless this host has a login with which its API server lets it read the namespace's objects."""

    path: str
    namespace: str

    @property
    def would_change(self) -> bool:
        return False


@dataclass(frozen=True)
class ReadObjectsBack(Operation):
    """Ask this host's API server for each object. It gives `read_back`, packed."""

    path: str
    namespace: str
    objects: tuple[StoredObject, ...]
    wait: float


@dataclass(frozen=True)
class TakeOutObjects(Operation):
    """Delete these keys, unless somebody has written them since."""

    objects: tuple[StoredObject, ...]
