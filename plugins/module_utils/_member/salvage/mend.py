"""Writing a sound database from what can be read of a damaged one."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence

from ..._base.protobuf import encoded
from ..._model.salvage.member_files import OPEN_END, Revisions, TreeReport
from ..._model.salvage.rebuilt import LOST_LEASE_SECONDS
from ..._storage.bolt import BoltEntry, BoltFile
from ..._storage.bolt_writer import write_database
from ..._storage.database_check import ACCOUNT_BUCKETS, ALARMS, BUCKETS, LEASES
from ..._storage.meta import COMPACTION_KEYS, META_BUCKET
from ..._storage.writes import WRITES, StoredWrite, readable_writes
from .stray_writes import stray_writes

# These are protobuf field numbers.
_LEASE_ID = 1
_LEASE_SECONDS = 2


def write_empty(path: str) -> None:
    write_database(path, dict.fromkeys(BUCKETS, ()))


def write_mended(
    path: str,
    database: BoltFile,
    tree: TreeReport,
    backup: BoltFile | None,
    *,
    last_revision: int = OPEN_END,
    more_leases: Iterable[int] = (),
) -> None:
    """The members are left out, as a restore writes its own. So are the writes after `last_revision`."""
    # The newest write of each key that has a lease.
    leases_of_keys: dict[bytes, int] = {}
    has_lost_leases = LEASES.decode() in tree.lost_buckets

    def writes() -> Iterator[tuple[bytes, bytes]]:
        for write in _all_writes(database, tree, backup, last_revision):
            if has_lost_leases and write.lease:
                leases_of_keys[write.key] = write.lease
            else:
                leases_of_keys.pop(write.key, None)
            yield write.place, write.stored

    def leases() -> Iterator[tuple[bytes, bytes]]:
        records = {}
        for lease in (*leases_of_keys.values(), *more_leases):
            records[lease.to_bytes(8, "big")] = encoded(_LEASE_ID, lease) + encoded(_LEASE_SECONDS, LOST_LEASE_SECONDS)
        for key, value in _readable(database, LEASES):
            if value.startswith(encoded(_LEASE_ID, int.from_bytes(key, "big"))):
                records[key] = value
        yield from sorted(records.items())

    # The leases come after the writes, which show those that are needed.
    buckets: dict[bytes, Iterable[tuple[bytes, bytes]]] = dict.fromkeys(BUCKETS, ())
    buckets[WRITES] = writes()
    buckets[LEASES] = leases()
    buckets[META_BUCKET] = [entry for entry in _readable(database, META_BUCKET) if entry[0] in COMPACTION_KEYS]
    if ALARMS.decode() not in tree.lost_buckets:
        buckets[ALARMS] = _readable(database, ALARMS)
    # With some of its users or roles gone, nobody might get in.
    if not has_lost_accounts(tree):
        buckets.update({name: _readable(database, name) for name in ACCOUNT_BUCKETS})
    write_database(path, buckets)


def has_lost_accounts(tree: TreeReport) -> bool:
    return any(name.decode() in tree.lost_buckets for name in ACCOUNT_BUCKETS)


def lost_before(tree: TreeReport, last_revision: int) -> Sequence[Revisions]:
    return [lost for lost in tree.lost if last_revision == OPEN_END or lost.first <= last_revision]


def _all_writes(
    database: BoltFile, tree: TreeReport, backup: BoltFile | None, last_revision: int
) -> Iterator[StoredWrite]:
    strays = stray_writes(database, lost_before(tree, last_revision), backup)
    merged = heapq.merge(readable_writes(database), strays, key=lambda write: write.place)
    previous = None
    for write in merged:
        if last_revision != OPEN_END and write.revision > last_revision:
            return
        if (write.revision, write.sub_revision) != previous:
            yield write
        previous = (write.revision, write.sub_revision)


def _readable(database: BoltFile, bucket: bytes) -> Iterator[tuple[bytes, bytes]]:
    return ((item.key, database.value(item)) for item in database.walk(bucket) if isinstance(item, BoltEntry))
