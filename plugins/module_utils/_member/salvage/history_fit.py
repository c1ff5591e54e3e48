"""Whether a log continues a database, told from the puts that both of them hold.

A cluster's ID does not show that, as one ID can have several histories. Nor does a database's index, which has no
checksum. With the wrong log or the wrong index, etcd would make data that the cluster never had.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from ..._model.salvage.lineage import HostPiece, Lineage
from ..._storage import requests
from ..._storage.bolt import BoltFile
from ..._storage.database_check import ALARMS, AUTH, compaction_of, revision_of
from ..._storage.wal_check import entries_of
from ..._storage.wal_records import RaftEntry
from ..._storage.writes import StoredWrite, place_of, readable_writes, walk_writes

# This many of a database's newest puts are sought in this many entries on each side of its index.
_SAMPLED_PUTS = 8
NEARBY_ENTRIES = 10_000
_SAMPLED_WRITES = 16
# So many in a row do not all fail.
_MANY_TRANSACTIONS = 1000


class Fit(Enum):
    CONTINUES = auto()
    CONTRADICTS = auto()
    UNKNOWN = auto()


@dataclass
class _LeadIn:
    """What the entries up to a database's index hold."""

    entries: int = 0
    transactions: int = 0
    # Those of the database's newest puts that they have.
    found: set[bytes] = field(default_factory=set)
    # A plain put follows the last entry that has the database's newest put.
    has_later_put: bool = False
    # An alarm or authentication may have made puts fail.
    has_refusals: bool = False


def fit_of_log(database: BoltFile, index: int, lineage: Lineage) -> Fit:
    """`index` is the last entry that the database claims to include."""
    newest = newest_puts(database)
    if not newest:
        return Fit.UNKNOWN
    puts = [requests.as_put(put.key, put.value) for put in newest]
    lead_in = _read_lead_in(lineage, index, puts)
    # Without the entries just before the index, the log cannot show that the database lacks any.
    is_comparable = index <= lineage.last_index and not lead_in.has_refusals
    is_comparable = is_comparable and _has_every_put_after(database, newest[0].revision)
    if puts[0] in lead_in.found:
        return Fit.CONTRADICTS if is_comparable and lead_in.has_later_put else Fit.CONTINUES
    if lead_in.found and any(puts[0] in entry.content for entry in _nearby(lineage.after(index), index)):
        return Fit.CONTRADICTS
    # The newest put may have a flipped bit.
    if 2 * len(lead_in.found) > len(set(puts)):
        return Fit.CONTINUES
    has_all_entries = lineage.starts_empty and lead_in.entries == index
    has_other_writes = lead_in.has_later_put or has_all_entries or lead_in.transactions >= _MANY_TRANSACTIONS
    return Fit.CONTRADICTS if is_comparable and has_other_writes else Fit.UNKNOWN


def _read_lead_in(lineage: Lineage, index: int, puts: Sequence[bytes]) -> _LeadIn:
    lead_in = _LeadIn()
    for entry in _nearby(lineage.up_to(min(index, lineage.last_index)), index):
        kind, message = requests.request_in(entry)
        lead_in.entries += 1
        lead_in.transactions += kind == requests.TRANSACTION
        lead_in.has_refusals |= kind == requests.ALARM or kind in requests.ACCOUNT_CHANGES
        lead_in.found.update(put for put in puts if put in message)
        if puts[0] in message:
            lead_in.has_later_put = False
        elif requests.is_plain_put(kind, message):
            lead_in.has_later_put = True
    return lead_in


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


def has_same_puts(witness: BoltFile, result: BoltFile, after: int) -> bool:
    """Whether a database that was rolled forward from the revision `after` has the puts that a member has made.

    The member has compacted many of them away, and one of the rest may be damaged.
    """
    last = revision_of(result)
    compacted = compaction_of(result)
    verdicts = []
    for start in sorted({after + 1, max(after + 1, last - 4 * _SAMPLED_WRITES)}):
        puts = (write for write in readable_writes(witness, place_of(start)) if write.is_put)
        for put in itertools.islice(puts, _SAMPLED_WRITES):
            twin = write_at(result, put.place)
            if put.revision <= last and (twin or put.revision > compacted):
                verdicts.append(bool(twin and twin.stored == put.stored))
    return verdicts.count(False) <= max(verdicts.count(True), 1)


def newest_puts(database: BoltFile) -> list[StoredWrite]:
    """The newest comes first. One with no value would be found in any request that names its key."""
    puts = (write for write in readable_writes(database, backwards=True) if write.value_size)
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
