"""Operations for backups and defragmentation."""

from __future__ import annotations

from dataclasses import dataclass

from ..backups.retention import Retention
from .base import Operation


@dataclass(frozen=True)
class TakeSnapshot(Operation):
    """Gives `snapshot`, which says where the file is and what it holds."""

    folder: str
    retention: Retention
    # The member to prefer.
    member_id: str
    allow_v2_loss: bool


@dataclass(frozen=True)
class StageDownload(Operation):
    """Put a file into the login user's temporary folder, from where it can be fetched as a stream.

    Gives `owner_changed` where that is the file itself, which then belongs to that user until `EndDownload`.
    """

    path: str
    target: str


@dataclass(frozen=True)
class EndDownload(Operation):
    """Give the downloaded file back to root."""

    path: str


@dataclass(frozen=True)
class CompactHistory(Operation):
    """Drop all history."""


@dataclass(frozen=True)
class DefragmentMember(Operation):
    """A member answers nothing while it is defragmented, so this is as careful as a restart."""

    member_id: str
    allow_downtime: bool


@dataclass(frozen=True)
class DisarmNoSpace(Operation):
    """Fails if the alarm would come straight back."""


@dataclass(frozen=True)
class DisarmCorrupt(Operation):
    """Fails unless all voters have the same data."""


@dataclass(frozen=True)
class ReclaimSpace(Operation):
    """For one member or for all, in one call: compact if asked, defragment those that are due, and disarm."""

    runs_in_check_mode = True

    min_percent: float
    min_bytes: int
    name: str = ""
    member_id: str = ""
    compact_first: bool = False
    allow_downtime: bool = False
