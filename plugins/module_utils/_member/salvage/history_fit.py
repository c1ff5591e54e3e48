"""Whether a log continues a database, told from the puts that both of them hold.

A cluster's ID does not show that, as one ID can have several histories. Nor does a database's index, which has no
checksum. With the wrong log or the wrong index, etcd would make data that the cluster never had.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto

from ..._model.salvage.lineage import HostPiece, Lineage
from ..._storage import requests
from ..._storage.bolt import BoltFile
from ..._storage.database_check import ALARMS, AUTH, compaction_of
from ..._storage.wal_check import entries_of
from ..._storage.wal_records import RaftEntry
from ..._storage.writes import StoredWrite, place_of, readable_writes, walk_writes

# This many of a database's newest puts are sought in this many entries on each side of its index.
_SAMPLED_PUTS = 8
NEARBY_ENTRIES = 10_000
_SAMPLED_WRITES = 16


class Fit(Enum):
    CONTINUES = auto()
    CONTRADICTS = auto()
    UNKNOWN = auto()


def fit_of_log(database: BoltFile, index: int, lineage: Lineage) -> Fit:
    """`index` is the last entry that the database claims to include."""
    newest = newest_puts(database)
    if not newest:
        return Fit.UNKNOWN
    puts = [requests.as_put(put.key, put.value) for put in newest]
    has_every_put = _has_every_put_after(database, newest[0].revision)
    has_newest = False
    has_any = False
    # Whether a plain put follows the last entry that has the newest put.
    has_later_put = False
    for entry in _nearby(lineage.up_to(min(index, lineage.last_index)), index):
        kind, message = requests.request_in(entry)
        if kind == requests.ALARM or kind in requests.ACCOUNT_CHANGES:
            has_every_put = False
        if puts[0] in message:
            has_newest = True
            has_later_put = False
        elif requests.is_plain_put(kind, message):
            has_later_put = True
        has_any = has_any or any(put in message for put in puts)
    lacks_a_put = has_every_put and has_later_put
    if has_newest:
        return Fit.CONTRADICTS if lacks_a_put else Fit.CONTINUES
    if has_any:
        is_ahead_of_its_index = any(puts[0] in entry.content for entry in _nearby(lineage.after(index), index))
        return Fit.CONTRADICTS if is_ahead_of_its_index else Fit.CONTINUES
    return Fit.CONTRADICTS if lacks_a_put and index <= lineage.last_index else Fit.UNKNOWN


def fit_of_databases(one: BoltFile, other: BoltFile) -> Fit:
    """A stored write never changes. A flipped bit does not make another history, so one equal write is enough."""
    oldest = itertools.islice(readable_writes(one), _SAMPLED_WRITES)
    fit = Fit.UNKNOWN
    for write in (*newest_puts(one), *oldest):
        twin = write_at(other, write.place)
        if twin and twin.is_put and twin.stored == write.stored:
            return Fit.CONTINUES
        if twin and twin.stored != write.stored:
            fit = Fit.CONTRADICTS
    return fit


def newest_puts(database: BoltFile) -> list[StoredWrite]:
    """The newest comes first."""
    puts = (write for write in readable_writes(database, backwards=True) if write.is_put)
    return list(itertools.islice(puts, _SAMPLED_PUTS))


def write_at(database: BoltFile, place: bytes) -> StoredWrite | None:
    found = next(readable_writes(database, place), None)
    return found if found and found.place == place else None


def _nearby(pieces: Sequence[HostPiece], index: int) -> Iterator[RaftEntry]:
    for one in pieces:
        first = max(one.piece.first, index - NEARBY_ENTRIES)
        last = min(one.piece.last, index + NEARBY_ENTRIES)
        if first <= last:
            yield from entries_of([replace(one.piece, first=first, last=last)])


def _has_every_put_after(database: BoltFile, revision: int) -> bool:
    """A put may have been refused, or compacted, or lie on a damaged page."""
    try:
        if database.bucket(ALARMS) or database.bucket(AUTH).get(b"authEnabled") == b"\1":
            return False
        is_readable = all(isinstance(item, StoredWrite) for item in walk_writes(database, place_of(revision)))
        return is_readable and compaction_of(database) <= revision
    except ValueError:
        return False
