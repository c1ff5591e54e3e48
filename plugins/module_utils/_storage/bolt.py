"""Reading a bbolt file, which is what etcd's database and its snapshots are. It reads only the pages that it needs."""

from __future__ import annotations

import bisect
import mmap
import struct
from collections.abc import Iterator
from typing import NamedTuple

_PAGE_HEADER = _ELEMENT = _BUCKET_HEADER = 16
# These are the flags of the two kinds of page in a tree.
_BRANCH = 1
_LEAF = 2
# The part of a meta page that its checksum covers.
_META_SIZE = 56
# No real tree is this deep, so a damaged one that points to itself ends here.
_MAX_DEPTH = 32


class BoltEntry(NamedTuple):
    key: bytes
    # The offsets in the file at which its value starts and ends.
    start: int
    end: int


class BoltFile:
    """Where the file is damaged, a method raises ValueError or struct.error."""

    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        (self._page_size,) = struct.unpack_from("<I", data, _PAGE_HEADER + 8)
        self._transaction, self._root = self._newest_meta()

    @property
    def has_changed(self) -> bool:
        """Whether etcd has committed since the file was opened. Until then, it overwrites no page that was read."""
        transaction, dummy = self._newest_meta()
        return transaction != self._transaction

    def bucket(self, name: bytes) -> dict[bytes, bytes]:
        return {entry.key: self.value(entry) for entry in self.entries(name)}

    def value(self, entry: BoltEntry, limit: int | None = None) -> bytes:
        end = entry.end if limit is None else min(entry.end, entry.start + limit)
        return self._data[entry.start : end]

    def entries(self, bucket: bytes, first: bytes = b"", *, backwards: bool = False) -> Iterator[BoltEntry]:
        """The bucket's entries in the order of their keys, leaving out those before `first`."""
        for entry in self._entries_below(self._page(self._root), b"", False, 0):
            if entry.key == bucket:
                (root,) = struct.unpack_from("<Q", self._data, entry.start)
                # A small bucket has its one page inside its own value.
                page = self._page(root) if root else entry.start + _BUCKET_HEADER
                yield from self._entries_below(page, first, backwards, 0)

    def _newest_meta(self) -> tuple[int, int]:
        """The transaction's ID and the root page. Of the two meta pages, the later one that is whole counts."""
        whole = []
        for page in (0, self._page_size):
            meta = self._data[page + _PAGE_HEADER : page + _PAGE_HEADER + _META_SIZE + 8]
            root, transaction, checksum = struct.unpack("<16xQ24xQQ", meta)
            if checksum == _fnv_1a(meta[:_META_SIZE]):
                whole.append((transaction, root))
        return max(whole)

    def _page(self, number: int) -> int:
        offset = number * self._page_size
        if offset >= len(self._data) or struct.unpack_from("<Q", self._data, offset) != (number,):
            raise ValueError(f"the page {number} is missing or holds another")
        return offset

    def _entries_below(self, page: int, first: bytes, backwards: bool, depth: int) -> Iterator[BoltEntry]:
        flags, count = struct.unpack_from("<HH", self._data, page + 8)
        if flags not in (_BRANCH, _LEAF) or depth > _MAX_DEPTH:
            raise ValueError("a page is not part of a tree")
        elements = range(page + _PAGE_HEADER, page + _PAGE_HEADER + count * _ELEMENT, _ELEMENT)
        if flags == _BRANCH and first:
            keys = [self._branch_key(element) for element in elements]
            elements = elements[max(bisect.bisect_right(keys, first) - 1, 0) :]
        if backwards:
            elements = elements[::-1]
        for element in elements:
            if flags == _BRANCH:
                (child,) = struct.unpack_from("<8xQ", self._data, element)
                yield from self._entries_below(self._page(child), first, backwards, depth + 1)
                continue
            offset, key_size, value_size = struct.unpack_from("<4xIII", self._data, element)
            value = element + offset + key_size
            if value + value_size > len(self._data):
                raise ValueError("an entry reaches past the end of the file")
            key = self._data[element + offset : value]
            if key >= first:
                yield BoltEntry(key, value, value + value_size)

    def _branch_key(self, element: int) -> bytes:
        offset, size = struct.unpack_from("<II", self._data, element)
        return self._data[element + offset : element + offset + size]


def _fnv_1a(data: bytes) -> int:
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value
