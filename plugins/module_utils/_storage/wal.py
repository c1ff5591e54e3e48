"""Reading identity and progress from etcd's write-ahead log, quickly. It works while etcd is down."""

from __future__ import annotations

import glob
import itertools
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .._base import protobuf
from . import crc32c, requests
from .wal_records import ENTRY, METADATA, STATE, unchecked_records

# These are protobuf field numbers, each named after its message and its field.
_METADATA_MEMBER_ID = 1
_METADATA_CLUSTER_ID = 2
_ENTRY_TYPE = 1
_ENTRY_INDEX = 3
_ENTRY_DATA = 4
_STATE_COMMIT = 3
_REQUEST_WRITES = {requests.PUT, requests.DELETE, requests.TRANSACTION}
# These create a lease, a user or a role.
_REQUEST_CREATIONS = {requests.LEASE_GRANT, 1100, 1200}
# A v2 request has its path in this field, and is an entry of its own or the second field of one.
_V2_PATH = 3
_REQUEST_V2 = 2

SEGMENT_NAME = re.compile(r"([0-9a-f]{16})-([0-9a-f]{16})\.wal")
FIRST_SEGMENT = "0000000000000000-0000000000000000.wal"


def segments(folder: str) -> list[str]:
    """With any copies that somebody has made, as these may hold data too."""
    return sorted(glob.glob(os.path.join(glob.escape(folder), "*.wal")))


def own_segments(folder: str) -> list[str]:
    """Those that etcd reads. It passes over a file with any other name."""
    return [path for path in segments(folder) if SEGMENT_NAME.fullmatch(os.path.basename(path))]


def identity(folder: str) -> tuple[str, str]:
    """The member's and the cluster's ID. They are in every segment's second record."""
    for path in reversed(own_segments(folder)):
        with open(path, "rb") as file:
            records = list(itertools.islice(unchecked_records(file), 2))
        # With a flipped bit the member would seem to belong to another cluster.
        for record in records:
            if record.kind == METADATA and crc32c.update(record.crc_before, record.data) == record.crc:
                fields = _fields(record.data)
                return f"{fields.get(_METADATA_MEMBER_ID, 0):x}", f"{fields.get(_METADATA_CLUSTER_ID, 0):x}"
    return "", ""


def never_had_leader(folder: str) -> bool:
    """Whether the log holds the initial member list and nothing else. A leader's first act is a normal entry."""
    paths = segments(folder)
    if [os.path.basename(path) for path in paths] != [FIRST_SEGMENT]:
        return False
    # A normal entry has the type 0. The other types change the member list.
    return all(_fields(data).get(_ENTRY_TYPE) for kind, data in _records(paths[0]) if kind == ENTRY)


def is_purged(folder: str) -> bool:
    """Whether etcd has deleted the log's first segments, which a raft snapshot had made needless."""
    paths = own_segments(folder)
    return bool(paths) and os.path.basename(paths[0]) != FIRST_SEGMENT


def has_client_writes(folder: str) -> bool:
    """Whether a put, a delete or a transaction follows the cluster's creation or restore, or may have."""
    paths = segments(folder)
    if [os.path.basename(path) for path in paths] != [FIRST_SEGMENT]:
        return True
    for kind, data in _records(paths[0]):
        if kind != ENTRY:
            continue
        content = _fields(data).get(_ENTRY_DATA, b"")
        if not isinstance(content, bytes):
            # The entry is damaged, and may have been a write.
            return True
        request = _fields(content)
        if requests.HEADER in request and _REQUEST_WRITES & set(request):
            return True
    return False


def shows_no_use(folder: str) -> bool:
    """Whether the log is whole, lists one member, and holds no request that stores a key, a lease or an account."""
    paths = segments(folder)
    if [os.path.basename(path) for path in paths] != [FIRST_SEGMENT]:
        return False
    membership_changes = 0
    for kind, data in _records(paths[0]):
        if kind != ENTRY:
            continue
        entry = _fields(data)
        content = entry.get(_ENTRY_DATA, b"")
        if entry.get(_ENTRY_TYPE):
            membership_changes += 1
        elif not isinstance(content, bytes) or _stores_something(_fields(content)):
            return False
    return membership_changes == 1


def _stores_something(request: dict[int, Any]) -> bool:
    if requests.HEADER in request:
        return bool((_REQUEST_WRITES | _REQUEST_CREATIONS) & set(request))
    wrapped = request.get(_REQUEST_V2)
    if _V2_PATH not in request and isinstance(wrapped, bytes):
        request = _fields(wrapped)
    path = request.get(_V2_PATH)
    # etcd keeps its members and its version under /0, and the v2 accounts under /2.
    return isinstance(path, bytes) and bool(path) and not path.startswith(b"/0")


def commit_index(folder: str) -> int:
    """Return the highest commit index that can be read. Damage hides the later records of its segment."""
    for path in reversed(own_segments(folder)):
        commits = (_fields(data).get(_STATE_COMMIT) for kind, data in _records(path) if kind == STATE)
        commit = max((commit for commit in commits if isinstance(commit, int)), default=0)
        if commit:
            return commit
    return 0


def first_index(folder: str) -> int:
    """Return the index of the first entry, or 0 if none can be read."""
    for path in own_segments(folder):
        # etcd may be deleting it.
        with suppress(FileNotFoundError):
            for kind, data in _records(path):
                index = _fields(data).get(_ENTRY_INDEX) if kind == ENTRY else None
                if isinstance(index, int):
                    return index
    return 0


def last_index(folder: str) -> int:
    """Return the index of the last entry that can be read, whether it is committed or not."""
    for path in reversed(own_segments(folder)):
        last = b""
        for kind, data in _records(path):
            if kind == ENTRY:
                last = data
        index = _fields(last).get(_ENTRY_INDEX)
        if isinstance(index, int):
            return index
    return 0


def _records(path: str) -> Iterator[tuple[int, bytes]]:
    with open(path, "rb") as file:
        for record in unchecked_records(file):
            yield record.kind, record.data


def _fields(message: bytes) -> dict[int, Any]:
    """Of a message that is cut off or damaged, return the fields before the damage."""
    found: dict[int, Any] = {}
    with suppress(ValueError):
        found.update(protobuf.fields(message))
    return found
