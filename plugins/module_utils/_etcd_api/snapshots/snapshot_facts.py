"""Reading what a snapshot, or a member's database file, says of the cluster that wrote it."""

from __future__ import annotations

import hashlib
import itertools
import json
import struct
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from ..._base import protobuf
from ..._model.backups.database import DatabaseFacts
from ..._model.backups.history import SAMPLED_REVISIONS, HistoryMarks, Sample
from ..._storage.bolt import BoltEntry, BoltFile
from ..._storage.meta import (
    FINISHED_COMPACTION_KEY,
    INDEX_KEY,
    META_BUCKET,
    SCHEDULED_COMPACTION_KEY,
    TERM_KEY,
    stored_number,
)
from ..._storage.writes import WRITES
from ..client.replies import member_from

T = TypeVar("T")

_REVISION_SIZE = 17
# The fields of a write.
_KEY = 1
_CREATE_REVISION = 2
_LEASE = 6
# Only this many bytes of a write are parsed, so the lease of a larger write is not seen.
_HEAD_SIZE = 8192
_OLDEST_WRITES = 256
_OLDEST_KEYS = 4
# A busy member commits every 100 ms, and one reading takes a few.
_ATTEMPTS = 20
_DAMAGE = (struct.error, ValueError, KeyError, TypeError)


def snapshot_facts(path: str) -> DatabaseFacts:
    """The facts are empty if the file is damaged or has an unknown layout. etcd may be running on the file."""
    return _read(path, _facts) or DatabaseFacts()


def count_keys(path: str) -> int | None:
    """The number of keys at the snapshot's revision. This reads the whole file."""

    def count(database: BoltFile) -> int:
        present = set()
        for entry in database.entries(WRITES):
            key = _fields(database, entry).get(_KEY)
            if _is_deletion(entry):
                present.discard(hash(key))
            elif key:
                present.add(hash(key))
        return len(present)

    return _read(path, count)


def _read(path: str, reading: Callable[[BoltFile], T]) -> T | None:
    with open(path, "rb") as file:
        for dummy in range(_ATTEMPTS):
            database = BoltFile(file)
            found = None
            with suppress(*_DAMAGE):
                found = reading(database)
            if not database.has_changed:
                return found
    return None


def _facts(database: BoltFile) -> DatabaseFacts:
    newest = next(database.entries(WRITES, backwards=True), None)
    last_write = stored_number(newest.key) if newest else 0
    accounts = (database.bucket(b"authUsers"), database.bucket(b"authRoles"))
    return DatabaseFacts(
        version=database.bucket(b"cluster").get(b"clusterVersion", b"").decode(),
        members=tuple(member_from(json.loads(entry)) for entry in database.bucket(b"members").values()),
        marks=_marks(database, last_write),
        last_write=last_write,
        auth_enabled=database.bucket(b"auth").get(b"authEnabled") == b"\x01",
        accounts=_digest(b"".join(value for bucket in accounts for value in bucket.values())),
    )


def _marks(database: BoltFile, last_write: int) -> HistoryMarks:
    meta = database.bucket(META_BUCKET)
    compacting = stored_number(meta.get(SCHEDULED_COMPACTION_KEY, b""))
    compacted = stored_number(meta.get(FINISHED_COMPACTION_KEY, b""))
    samples = {_first_put(database, database.entries(WRITES, backwards=True))}
    for start in SAMPLED_REVISIONS:
        if start <= last_write:
            samples.add(_first_put(database, database.entries(WRITES, start.to_bytes(8, "big"))))
    return HistoryMarks(
        # A compaction may have dropped the newest write, if that was a deletion.
        revision=max(1, last_write, compacting, compacted),
        index=stored_number(meta.get(INDEX_KEY, b"")),
        term=stored_number(meta.get(TERM_KEY, b"")),
        compacting=compacting,
        compacted=compacted,
        samples=tuple(sorted(sample for sample in samples if sample)),
        oldest_keys=_oldest_keys(database),
    )


def _first_put(database: BoltFile, entries: Iterable[BoltEntry]) -> Sample | None:
    """Versions of etcd differ in which deletions a compaction keeps, so none is sampled."""
    for entry in entries:
        if not _is_deletion(entry):
            return Sample(stored_number(entry.key), stored_number(entry.key[9:]), _digest(database.value(entry)))
    return None


def _oldest_keys(database: BoltFile) -> tuple[str, ...]:
    creations = set()
    for entry in itertools.islice(database.entries(WRITES), _OLDEST_WRITES):
        fields = _fields(database, entry)
        if fields.get(_CREATE_REVISION) and not fields.get(_LEASE):
            creations.add((fields[_CREATE_REVISION], fields[_KEY]))
    return tuple(_digest(b"%d %b" % creation) for creation in sorted(creations)[:_OLDEST_KEYS])


def _fields(database: BoltFile, entry: BoltEntry) -> dict[int, Any]:
    found: dict[int, Any] = {}
    try:
        found.update(protobuf.fields(database.value(entry, _HEAD_SIZE)))
    except ValueError:
        if entry.end - entry.start <= _HEAD_SIZE:
            raise
    return found


def _is_deletion(entry: BoltEntry) -> bool:
    return len(entry.key) > _REVISION_SIZE


def _digest(data: bytes) -> str:
    """It is long enough to tell two values apart, and too short to confirm a guess at a secret."""
    return hashlib.sha256(data).hexdigest()[:6]
