"""What a snapshot says of the cluster that wrote it. The file is a bbolt database, of which a few pages are read."""

from __future__ import annotations

import json
import mmap
import struct
from collections.abc import Iterator
from typing import NamedTuple

from .._model.cluster import Member
from .replies import member_from

_PAGE_HEADER = _ELEMENT = _BUCKET_HEADER = 16
_BRANCH = 1


class SnapshotFacts(NamedTuple):
    # The cluster's.
    version: str = ""
    members: tuple[Member, ...] = ()
    revision: int = 0
    # The last entry of the raft log that the database includes.
    index: int = 0  # type: ignore[assignment]


def snapshot_facts(path: str) -> SnapshotFacts:
    """They are empty if the file is laid out in an unknown way."""
    with open(path, "rb") as file:
        try:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                database = _BoltFile(data)
                version = database.bucket(b"cluster").get(b"clusterVersion", b"").decode()
                members = tuple(member_from(json.loads(entry)) for entry in database.bucket(b"members").values())
                # A compaction may have dropped the newest entry, if that was a deletion.
                marks = (database.last_key(b"key"), database.bucket(b"meta").get(b"finishedCompactRev", b""))
                revision = max(1, *(int.from_bytes(mark[:8], "big") for mark in marks))
                index = int.from_bytes(database.bucket(b"meta").get(b"consistent_index", b"")[:8], "big")
                return SnapshotFacts(version, members, revision, index)
        except (struct.error, ValueError, KeyError, RecursionError):
            return SnapshotFacts()


class _BoltFile:
    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        (self._page_size,) = struct.unpack_from("<I", data, _PAGE_HEADER + 8)
        # Of the two meta pages, the one with the later transaction counts.
        metas = (struct.unpack_from("<Q24xQ", data, start + _PAGE_HEADER + 16) for start in (0, self._page_size))
        self._root = max(metas, key=lambda meta: meta[1])[0]

    def bucket(self, name: bytes) -> dict[bytes, bytes]:
        return {key: self._data[start:end] for key, start, end in self._entries_of(name)}

    def last_key(self, name: bytes) -> bytes:
        return next((key for key, _, _ in self._entries_of(name, backwards=True)), b"")

    def _entries_of(self, name: bytes, backwards: bool = False) -> Iterator[tuple[bytes, int, int]]:
        for key, start, _ in self._entries(self._root * self._page_size, False):
            if key == name:
                (root,) = struct.unpack_from("<Q", self._data, start)
                # A small bucket has its one page inside its own value.
                yield from self._entries(root * self._page_size or start + _BUCKET_HEADER, backwards)

    def _entries(self, page: int, backwards: bool) -> Iterator[tuple[bytes, int, int]]:
        """Each key below this page, with the offsets at which its value starts and ends."""
        flags, count = struct.unpack_from("<HH", self._data, page + 8)
        elements = range(page + _PAGE_HEADER, page + _PAGE_HEADER + count * _ELEMENT, _ELEMENT)
        for element in reversed(elements) if backwards else elements:
            if flags & _BRANCH:
                below = struct.unpack_from("<8xQ", self._data, element)[0] * self._page_size
                yield from self._entries(below, backwards)
            else:
                offset, key_size, value_size = struct.unpack_from("<4xIII", self._data, element)
                value = element + offset + key_size
                yield self._data[element + offset : value], value, value + value_size
