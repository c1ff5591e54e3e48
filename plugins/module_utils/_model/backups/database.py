"""What a snapshot, or a member's own database file, says of itself."""

from __future__ import annotations

from dataclasses import dataclass

from ..members.cluster import Member
from .history import HistoryMarks


@dataclass(frozen=True)
class DatabaseFacts:
    # The cluster's version.
    version: str = ""
    members: tuple[Member, ...] = ()
    # None where the file cannot be read.
    marks: HistoryMarks | None = None
    # The newest revision that has a write. After a compaction it may be lower than the database's revision.
    last_write: int = 0
    auth_enabled: bool = False
    # A short digest of all users, roles and salted passwords.
    accounts: str = ""

    @property
    def revision(self) -> int:
        return self.marks.revision if self.marks else 0

    @property
    def index(self) -> int:
        return self.marks.index if self.marks else 0
