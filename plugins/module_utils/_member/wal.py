"""Reading identity and progress from etcd's write-ahead log, which works while etcd is down.

A segment is a row of frames: a 64-bit little-endian length (its top byte gives the padding), then a protobuf record
with the fields type (1), crc (2) and data (3).
"""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .._base import protobuf

_METADATA, _ENTRY, _STATE = 1, 2, 3
_FIRST_SEGMENT = "0000000000000000-0000000000000000.wal"
# The fields of a v3 request in an entry: its header, and a put, a delete or a transaction.
_REQUEST_HEADER, _WRITES = 100, {4, 5, 6}
_LARGEST_RECORD = 64 << 20


def segments(folder: str) -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(folder), "*.wal")))


def identity(folder: str) -> tuple[str, str]:
    """The member's and the cluster's ID. Every segment begins with them."""
    for path in reversed(segments(folder)):
        for kind, data in _records(path):
            if kind == _METADATA:
                fields = _fields(data)
                if isinstance(fields.get(1), int) and isinstance(fields.get(2), int):
                    return f"{fields[1]:x}", f"{fields[2]:x}"
    return "", ""


def never_led(folder: str) -> bool:
    """Whether the log holds the initial member list and nothing else. A leader's first act is a normal entry."""
    paths = segments(folder)
    if [os.path.basename(path) for path in paths] != [_FIRST_SEGMENT]:
        return False
    return not any(kind == _ENTRY and not _fields(data).get(1) for kind, data in _records(paths[0]))


def is_purged(folder: str) -> bool:
    """Whether etcd has deleted the log's first segments, which a raft snapshot had made needless."""
    paths = segments(folder)
    return bool(paths) and os.path.basename(paths[0]) != _FIRST_SEGMENT


def has_client_writes(folder: str) -> bool:
    """Whether a put, a delete or a transaction follows the cluster's creation or restore, or may have."""
    paths = segments(folder)
    if [os.path.basename(path) for path in paths] != [_FIRST_SEGMENT]:
        return True
    requests = (_fields(_fields(data).get(4, b"")) for kind, data in _records(paths[0]) if kind == _ENTRY)
    return any(_REQUEST_HEADER in request and _WRITES & set(request) for request in requests)


def commit_index(folder: str) -> int:
    """The highest that can be read. Damage hides the records that follow it in its segment."""
    for path in reversed(segments(folder)):
        commits = (_fields(data).get(3) for kind, data in _records(path) if kind == _STATE)
        commit = max((commit for commit in commits if isinstance(commit, int)), default=0)
        if commit:
            return commit
    return 0


def last_index(folder: str) -> int:
    """That of the last entry that can be read, whether it is committed or not."""
    for path in reversed(segments(folder)):
        last = b""
        for kind, data in _records(path):
            if kind == _ENTRY:
                last = data
        index = _fields(last).get(3)
        if isinstance(index, int):
            return index
    return 0


def _records(path: str) -> Iterator[tuple[int, bytes]]:
    with open(path, "rb") as file:
        while True:
            header = int.from_bytes(file.read(8), "little")
            length = header & ((1 << 56) - 1)
            if not 0 < length <= _LARGEST_RECORD:
                return
            padding = (header >> 56) & 7 if header >> 63 else 0
            fields = _fields(file.read(length + padding)[:length])
            if isinstance(fields.get(3), bytes):
                yield fields.get(1, 0), fields[3]


def _fields(message: bytes) -> dict[int, Any]:
    """A torn message gives what precedes the tear."""
    found: dict[int, Any] = {}
    with suppress(ValueError):
        found.update(protobuf.fields(message))
    return found
