"""What a careful reading of a member's database, log and .snap files has shown."""

from __future__ import annotations

from dataclasses import dataclass

# The last revision of a range that has no known end.
OPEN_END = 0


@dataclass(frozen=True)
class Revisions:
    first: int
    last: int = OPEN_END

    def overlaps(self, first: int, last: int) -> bool:
        return self.first <= last and (self.last == OPEN_END or first <= self.last)


@dataclass(frozen=True)
class LogPiece:
    """Entries of one term that follow one another in one segment, and match their checksums."""

    term: int
    first: int
    last: int
    segment: str = ""
    # Where the first one's record starts, and the CRC up to there.
    offset: int = 0
    crc: int = 0


@dataclass(frozen=True)
class LogRun:
    """A part of a log with no damage and no missing index in it."""

    pieces: tuple[LogPiece, ...]
    # The last of its entries that it shows to be committed.
    commit: int = 0


@dataclass(frozen=True)
class LogReport:
    runs: tuple[LogRun, ...] = ()
    # It has the cluster's first entries, and the cluster began with no keys, and not with a restore.
    starts_empty: bool = False
    # Nothing shows that entries are missing at its end.
    has_clean_end: bool = False
    # The highest index that it names as committed. That entry may be unreadable.
    highest_index: int = 0
    # The IDs of the voters after its last entry. Empty where they cannot be told.
    voters: tuple[str, ...] = ()

    @property
    def last_index(self) -> int:
        return self.runs[-1].pieces[-1].last if self.runs else 0


@dataclass(frozen=True)
class TreeReport:
    """One state of a database. A file has two, those after its last two transactions."""

    path: str
    # The root page, or 0 if none was found, and the number of pages up to the last one that is in use.
    root: int = 0
    pages: int = 0
    # The last log entry that it includes.
    index: int = 0
    term: int = 0
    revision: int = 0
    compacted: int = 0
    # The revisions whose writes were on damaged pages, and the other buckets that have such pages.
    lost: tuple[Revisions, ...] = ()
    lost_buckets: tuple[str, ...] = ()
    # Members that have the same revision, and have compacted as far, have the same digest of their writes.
    digest: int = 0
    # Some value ends in a blank page, which may be damage or not.
    has_blank_ends: bool = False

    @property
    def is_whole(self) -> bool:
        return bool(self.root) and not self.lost and not self.lost_buckets


@dataclass(frozen=True)
class MemberFiles:
    # One sentence for each file on which etcd would fail, or would serve wrong data.
    damage: tuple[str, ...] = ()
    trees: tuple[TreeReport, ...] = ()
    log: LogReport = LogReport()
    # The highest index that any of the files names as committed. The member has got at least this far.
    highest_index: int = 0
