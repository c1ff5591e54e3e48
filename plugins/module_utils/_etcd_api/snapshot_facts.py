"""What a snapshot says of the cluster that wrote it. The file is a bbolt database, of which a few pages are read."""

from __future__ import annotations

import json
import mmap
import struct
from collections.abc import Iterator

from .._model.cluster import Member
from .replies import member_from

_PAGE_HEADER = _ELEMENT = _BUCKET_HEADER = 16
_BRANCH = 1


def snapshot_facts(path: str) -> tuple[str, tuple[Member, ...]]:
    """The cluster's version and its members. Both are empty if the file is laid out in an unknown way."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        try:
            database = _BoltFile(data)
            version = database.bucket(b"cluster").get(b"clusterVersion", b"").decode()
            return version, tuple(member_from(json.loads(entry)) for entry in database.bucket(b"members").values())
        except (struct.error, ValueError, KeyError, RecursionError):
            return "", ()


class _BoltFile:
    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        (self._page_size,) = struct.unpack_from("<I", data, _PAGE_HEADER + 8)
        # Of the two meta pages, the one with the later transaction counts.
        metas = (struct.unpack_from("<Q24xQ", data, start + _PAGE_HEADER + 16) for start in (0, self._page_size))
        self._root = max(metas, key=lambda meta: meta[1])[0]

    def bucket(self, name: bytes) -> dict[bytes, bytes]:
        for key, start, _ in self._entries(self._root * self._page_size):
            if key == name:
                (root,) = struct.unpack_from("<Q", self._data, start)
                # A small bucket has its one page inside its own value.
                page = root * self._page_size or start + _BUCKET_HEADER
                return {key: self._data[start:end] for key, start, end in self._entries(page)}
        return {}

    def _entries(self, page: int) -> Iterator[tuple[bytes, int, int]]:
        """Each key below this page, with the offsets at which its value starts and ends."""
        flags, count = struct.unpack_from("<HH", self._data, page + 8)
        for element in range(page + _PAGE_HEADER, page + _PAGE_HEADER + count * _ELEMENT, _ELEMENT):
            if flags & _BRANCH:
                yield from self._entries(struct.unpack_from("<8xQ", self._data, element)[0] * self._page_size)
            else:
                offset, key_size, value_size = struct.unpack_from("<4xIII", self._data, element)
                value = element + offset + key_size
                yield self._data[element + offset : value], value, value + value_size
