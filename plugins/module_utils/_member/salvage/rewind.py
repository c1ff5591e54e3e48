"""Going back to before a database's damage, so that the log can bring the lost writes again.

A database has every write since its last compaction. So its writes up to any later revision are the data as it was
then. The leases and the accounts have no history, and the result counts only if it has the same later writes.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Container, Iterator
from dataclasses import dataclass

from ..._model.salvage.lineage import Lineage
from ..._model.salvage.member_files import OPEN_END, TreeReport
from ..._storage import requests
from ..._storage.bolt import BoltFile
from ..._storage.wal_check import entries_of
from ..._storage.wal_records import RaftEntry
from ..._storage.writes import place_of, readable_writes

# Of this many revisions before the damage, one is sought that only one entry can have written.
_CANDIDATES = 16


@dataclass(frozen=True)
class RewindPoint:
    revision: int
    # The entry that has written it.
    index: int
    # The leases that were revoked between that entry and the database's own.
    revoked_leases: tuple[int, ...]


def find_rewind_point(database: BoltFile, tree: TreeReport, lineage: Lineage) -> RewindPoint | None:
    """It lies before the first range that was lost since the compaction."""
    first_lost = next((lost.first for lost in tree.lost if lost.last == OPEN_END or lost.last > tree.compacted), 0)
    pieces = [one.piece for one in lineage.up_to(tree.index)]
    if first_lost <= tree.compacted or not pieces:
        return None
    candidates: deque[tuple[int, bytes]] = deque(maxlen=_CANDIDATES)
    for write in readable_writes(database, place_of(max(tree.compacted, first_lost - 100 * _CANDIDATES))):
        if write.revision >= first_lost:
            break
        if write.value_size:
            candidates.append((write.revision, requests.as_put(write.key, write.value)))
    indexes: dict[int, list[int]] = {place: [] for place in range(len(candidates))}
    revoked: dict[int, int] = {}
    for entry in entries_of(pieces):
        kind, message = requests.request_in(entry)
        if kind == requests.LEASE_REVOKE:
            revoked[entry.number] = requests.lease_of(message)
        for place, (dummy, put) in enumerate(candidates):
            if put in message and len(indexes[place]) < 2:
                indexes[place].append(entry.number)
    for place in reversed(range(len(candidates))):
        if len(indexes[place]) == 1:
            index = indexes[place][0]
            return RewindPoint(candidates[place][0], index, tuple(one for at, one in revoked.items() if at > index))
    return None


def not_yet_in_database(entries: Iterator[RaftEntry], tree: TreeReport) -> Iterator[RaftEntry]:
    """Leave out the changes of accounts that it has already. Compactions would drop the writes that are compared."""
    for entry in entries:
        kind = requests.kind_of(entry)
        if kind != requests.COMPACTION and not (kind in requests.ACCOUNT_CHANGES and entry.number <= tree.index):
            yield entry


def has_same_later_writes(database: BoltFile, result: BoltFile, revision: int, changed: Container[bytes]) -> bool:
    """Whether each write after this revision that can be read of the database is in the result too.

    A write at one of the places in `changed` is damaged, and only has to be there.
    """
    theirs = readable_writes(result, place_of(revision + 1))
    for write in readable_writes(database, place_of(revision + 1)):
        twin = next((other for other in theirs if other.place >= write.place), None)
        if not twin or twin.place != write.place or (twin.stored != write.stored and write.place not in changed):
            return False
    return True
