"""Rolling a backup forward through the members' logs: to their end, or to one revision."""

from __future__ import annotations

import glob
import itertools
import os
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ..._base.errors import QuorateError
from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ..._etcd_api.snapshots.snapshot_file import add_checksum
from ..._model.salvage.lineage import lineage_of
from ..._storage import requests
from ..._storage.bolt import BoltFile
from ..._storage.wal_check import check_log, entries_of
from ..._storage.wal_records import RaftEntry
from ..._storage.writes import StoredWrite, place_of, readable_writes
from .history_fit import NEARBY_ENTRIES, Fit, fit_of_log, has_same_puts
from .replay import replay

# Each of these makes one revision at most, and no other request makes any.
_MAY_WRITE = (requests.PUT, requests.DELETE, requests.TRANSACTION, requests.LEASE_REVOKE)
# A put is sought within so many revisions, the nearest first.
_LANDMARK_DISTANCES = (16, 1000, 100_000)


class OutOfReachError(QuorateError):
    """The logs do not lead from the backup to what was asked for. The message says what can be reached."""


@dataclass(frozen=True)
class Position:
    """A snapshot, with the last entry of the members' log that it includes."""

    snapshot: str
    index: int
    revision: int


@dataclass(frozen=True)
class _Limit:
    """A revision that must not be passed, and a put that is known to have been made at that revision or before it."""

    revision: int
    landmark: StoredWrite | None = None

    def within(self, entries: Iterator[RaftEntry], revision_before: int) -> Iterator[RaftEntry]:
        highest = revision_before
        if self.landmark:
            highest = self.landmark.revision
            put = requests.as_put(self.landmark.key, self.landmark.value)
            for entry in entries:
                yield entry
                if put in entry.content:
                    break
        while highest < self.revision:
            following = next(entries, None)
            if not following:
                return
            highest += requests.kind_of(following) in _MAY_WRITE
            yield following


class RollForward:
    def __init__(self, snapshot: str, log_folders: Mapping[str, str], witness: str, binary: str, wait: float) -> None:
        """The logs are given by their hosts. `witness` is a member's database, or an empty string."""
        facts = snapshot_facts(snapshot)
        self._witness = witness
        self._binary = binary
        self._wait = wait
        self.start = Position(snapshot, facts.index, facts.revision)
        first_index = facts.index - NEARBY_ENTRIES
        logs = {host: check_log(folder, first_index=first_index)[0] for host, folder in log_folders.items()}
        self.lineage = lineage_of(logs)
        self._last_known = max((self.lineage.last_index, *(log.highest_index for log in logs.values())))
        self._require_same_history()
        self.pieces = self.lineage.after(facts.index, facts.marks.term if facts.marks else 0)
        self._reach = self.pieces[-1].piece.last if self.pieces else facts.index

    @property
    def has_every_entry(self) -> bool:
        return self._reach >= self._last_known

    def to_the_end(self, target: str, *, keep_history: bool = False) -> Position:
        """As far as the logs lead. With `keep_history`, their compactions are left out."""
        return self._replay(self.start, self._reach, target, keep_history=keep_history)

    def to_revision(self, revision: int, target: str) -> Position:
        """Stop at the entry that has made this revision, so that the leases and the users are those of that moment.

        A transaction may fail, so entries and revisions cannot be counted against each other. The first step applies
        as many entries as cannot go too far. If that falls short, the writes that follow show where to stop.
        """
        if revision < self.start.revision:
            raise OutOfReachError(f"The backup has the revision {self.start.revision} already. Choose an older backup.")
        landmark = self._landmark(revision)
        position = self._replay(self.start, self._reach, target, _Limit(revision, landmark))
        if position.revision > revision:
            # No entry had the landmark's put, as its value was kept from an earlier one, or is damaged.
            position = self._replay(self.start, self._reach, target, _Limit(revision))
        if position.revision < revision:
            try:
                position = self._close_in(position, revision, target)
            finally:
                for path in glob.glob(f"{glob.escape(target)}.*"):
                    os.unlink(path)
        if position.revision != revision:
            raise OutOfReachError(f"The log does not lead to the revision {revision}, but to {position.revision}.")
        return position

    def out_of_reach(self, end: Position) -> OutOfReachError:
        if self.has_every_entry:
            cause = f"The members' logs end at the revision {end.revision}."
        elif not self.pieces:
            cause = "The members' logs do not reach back to the backup."
        else:
            cause = f"The members' logs lack the entries after the revision {end.revision}."
        if end.revision == self.start.revision:
            return OutOfReachError(f"{cause} Only its own revision {end.revision} can be reached from this backup.")
        return OutOfReachError(f"{cause} The revisions {self.start.revision} to {end.revision} can be reached.")

    def _close_in(self, position: Position, revision: int, target: str) -> Position:
        end = self._replay(position, self._reach, f"{target}.end", keep_history=True)
        if end.revision < revision:
            raise self.out_of_reach(end)
        # The entry that is sought lies after `position`, and not after this one.
        limit = end.index
        while True:
            safe = _Limit(revision).within(self._entries(position.index, limit), position.revision)
            stop = max((self._likely_stop(position, revision, end.snapshot), *(entry.number for entry in safe)))
            position = self._replay(position, stop, target)
            if position.revision >= revision or position.index >= limit:
                return position
            # Clients that wait for a lock may have tried the same put for hours, so the distance is halved too.
            middle = self._replay(position, (position.index + limit + 1) // 2, f"{target}.middle")
            if middle.revision < revision:
                os.replace(middle.snapshot, target)
                position = replace(middle, snapshot=target)
            else:
                limit = middle.index

    def _require_same_history(self) -> None:
        with open(self.start.snapshot, "rb") as file:
            fit = fit_of_log(BoltFile(file), self.start.index, self.lineage)
        is_ahead_of_the_logs = self.start.index > self._last_known > 0
        if fit is Fit.CONTRADICTS or (is_ahead_of_the_logs and fit is not Fit.CONTINUES):
            raise self._of_another_history()

    def _of_another_history(self) -> OutOfReachError:
        return OutOfReachError(
            "The members' logs belong to another history than the backup, as after a restore or a wipe. Only its own "
            f"revision {self.start.revision} can be reached from this backup."
        )

    def _entries(self, after: int, last: int) -> Iterator[RaftEntry]:
        pieces = (one.piece for one in self.pieces if one.piece.last > after and one.piece.first <= last)
        return entries_of(replace(one, first=max(one.first, after + 1), last=min(one.last, last)) for one in pieces)

    def _replay(
        self, start: Position, stop: int, target: str, limit: _Limit | None = None, keep_history: bool = False
    ) -> Position:
        last = start.index

        def entries() -> Iterator[RaftEntry]:
            nonlocal last
            found = self._entries(start.index, stop)
            for entry in limit.within(found, start.revision) if limit else found:
                last = entry.number
                yield entry

        left_out = (requests.COMPACTION,) if keep_history else ()
        replay(start.snapshot, entries, target, self._binary, self._wait, left_out)
        if self._witness:
            with open(self._witness, "rb") as witness, open(target, "rb") as result:
                if not has_same_puts(BoltFile(witness), BoltFile(result), self.start.revision):
                    raise self._of_another_history()
        add_checksum(target)
        return Position(target, last, snapshot_facts(target).revision)

    def _landmark(self, revision: int) -> StoredWrite | None:
        """The last put up to this revision that the member's database still has."""
        if not self._witness:
            return None
        with open(self._witness, "rb") as file:
            for distance in _LANDMARK_DISTANCES:
                writes = readable_writes(BoltFile(file), place_of(max(revision - distance, self.start.revision + 1)))
                earlier = itertools.takewhile(lambda write: write.revision <= revision, writes)
                for write in deque((write for write in earlier if write.value_size), maxlen=1):
                    return write
        return None

    def _likely_stop(self, start: Position, revision: int, later: str) -> int:
        """Match each revision with the first entry that could have made it. That is the true one, or an earlier one."""
        entries = self._entries(start.index, self._reach)
        stop = start.index
        with open(later, "rb") as file:
            for write in readable_writes(BoltFile(file), place_of(start.revision + 1)):
                if write.revision > revision:
                    break
                if not write.sub_revision:
                    stop = next((entry.number for entry in entries if _could_have_made(entry, write)), start.index)
        return stop


def _could_have_made(entry: RaftEntry, write: StoredWrite) -> bool:
    kind = requests.kind_of(entry)
    if not write.is_put:
        return kind in _MAY_WRITE and kind != requests.PUT
    # A put can keep the key's old value, which is then not in the request.
    return kind in (requests.PUT, requests.TRANSACTION) and requests.as_put(write.key, b"") in entry.content
