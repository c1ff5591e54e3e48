"""Reading a bbolt file, which is what etcd's database and its snapshots are. It reads only the pages that it needs.

Only the two meta pages have a checksum. Every other page is checked against its parent and against its own layout.
Its numbers are in the byte order of the machine.
"""

from __future__ import annotations

import bisect
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, NamedTuple

from .disk import is_blank, read_at, size_of_file

# A page begins with its number, its flags, its count of elements, and the number of further pages that it takes.
PAGE_HEADER = struct.Struct("=QHHI")
# An element has the distance from itself to its key. The keys and values follow the elements without a space.
BRANCH_ELEMENT = struct.Struct("=IIQ")
LEAF_ELEMENT = struct.Struct("=IIII")
ELEMENT_SIZE = 16
# A bucket's value begins with its root page. A small bucket has 0 there, and its one page after this header.
BUCKET_HEADER = struct.Struct("=QQ")
# The magic number, the format, the page size, flags, the root bucket's header, the free list's page, the number of
# pages in use and the transaction's ID. A checksum of these follows.
META = struct.Struct("=IIIIQQQQQ")
# These are the flags of pages, and the flag of an element that is a bucket.
BRANCH = 1
LEAF = 2
IS_BUCKET = 1

# bbolt takes the page size of the machine on which it creates the file.
_PAGE_SIZES = (4096, 8192, 16384, 32768, 65536)
_LONGEST_KEY = 32768
# No real tree is this deep.
_MAX_DEPTH = 32


class BoltEntry(NamedTuple):
    key: bytes
    # The offsets in the file at which its value starts and ends.
    start: int
    end: int
    flags: int = 0


class BoltGap(NamedTuple):
    """A page that cannot be used, and so hides all that lies below it."""

    page: int
    cause: str


class BoltMeta(NamedTuple):
    transaction: int
    root: int
    # The number of pages, the free ones among them. The file may be longer.
    pages: int = 0


class KeyRange(NamedTuple):
    first: bytes = b""
    before: bytes | None = None
    backwards: bool = False

    def select(self, entries: list[BoltEntry]) -> list[BoltEntry]:
        if self.first:
            entries = [entry for entry in entries if entry.key >= self.first]
        if self.before is not None:
            entries = [entry for entry in entries if entry.key < self.before]
        return entries[::-1] if self.backwards else entries


class BoltFile:
    """`walk` goes round damage. Where any other method meets damage, it raises ValueError."""

    def __init__(self, file: IO[bytes], root: int = 0) -> None:
        """By default it reads the tree of the newest transaction."""
        self._file = file
        self.size = size_of_file(file)
        self.page_size = self._find_page_size()
        # Those that match their checksums, the newest first.
        self.metas = self._read_metas(self.page_size)
        self.root = root or (self.metas[0].root if self.metas else 0)
        # The number after that of the highest page which has been read.
        self.pages_seen = 2
        # The size of all pages that have been read.
        self.bytes_read = 0
        # A commit may have made the file longer while its meta pages were read.
        self.size = size_of_file(file)

    @property
    def has_changed(self) -> bool:
        """Whether etcd has committed since the file was opened. Until then, it overwrites no page that was read."""
        return self._read_metas(self.page_size) != self.metas

    def bucket(self, name: bytes) -> dict[bytes, bytes]:
        return {entry.key: self.value(entry) for entry in self.entries(name)}

    def value(self, entry: BoltEntry, limit: int | None = None) -> bytes:
        size = entry.end - entry.start
        return read_at(self._file, entry.start, size if limit is None else min(size, limit))

    def entries(self, bucket: bytes, first: bytes = b"", *, backwards: bool = False) -> Iterator[BoltEntry]:
        """The bucket's entries in the order of their keys, leaving out those before `first`."""
        for item in self.walk(bucket, first, backwards=backwards):
            if isinstance(item, BoltGap):
                raise ValueError(f"the page {item.page} {item.cause}")
            yield item

    def walk(
        self, bucket: bytes, first: bytes = b"", *, backwards: bool = False, before: bytes | None = None
    ) -> Iterator[BoltEntry | BoltGap]:
        """The entries from `first`, and up to `before` without that one."""
        wanted = KeyRange(first, before, backwards)
        try:
            found = self.buckets().get(bucket)
            if not found:
                return
            (root, dummy) = BUCKET_HEADER.unpack(self.value(found, BUCKET_HEADER.size))
            inline = [] if root else self._inline_entries(found)
        except ValueError as error:
            yield BoltGap(self.root, str(error))
            return
        if root:
            yield from self._walk_below(root, None, None, wanted, 0)
        else:
            yield from wanted.select(inline)

    def buckets(self) -> dict[bytes, BoltEntry]:
        found = {}
        for item in self._walk_below(self.root, None, None, KeyRange(), 0):
            if isinstance(item, BoltGap):
                raise ValueError(item.cause)
            if item.flags != IS_BUCKET or item.end - item.start < BUCKET_HEADER.size:
                raise ValueError("is not the root of a database")
            found[item.key] = item
        return found

    def leaves(self) -> Iterator[tuple[int, list[BoltEntry]]]:
        """Every page that is a leaf with entries, in a tree or not. A free page keeps what it once held."""
        for number in range(2, self.size // self.page_size):
            entries = self.leaf(number)
            if entries:
                yield number, entries

    def leaf(self, number: int) -> list[BoltEntry]:
        with suppress(ValueError):
            flags, entries = self._read_page(number)
            if flags == LEAF:
                return entries
        return []

    def _find_page_size(self) -> int:
        for size in _PAGE_SIZES:
            if self._read_metas(size):
                return size
        for size in _PAGE_SIZES:
            if any(read_at(self._file, number * size, 8) == struct.pack("=Q", number) for number in range(2, 16)):
                return size
        return _PAGE_SIZES[0]

    def _read_metas(self, page_size: int) -> list[BoltMeta]:
        metas = []
        for offset in (0, page_size):
            content = read_at(self._file, offset + PAGE_HEADER.size, META.size + 8)
            if content[META.size :] == checksum_of_meta(content[: META.size]):
                fields = META.unpack_from(content)
                if fields[2] == page_size:
                    metas.append(BoltMeta(transaction=fields[8], root=fields[4], pages=fields[7]))
        return sorted(metas, reverse=True)

    def _walk_below(
        self, number: int, lowest: bytes | None, limit: bytes | None, wanted: KeyRange, depth: int
    ) -> Iterator[BoltEntry | BoltGap]:
        """The page must begin with the key `lowest`, and end below `limit`. So no page is reached along two paths."""
        try:
            flags, entries = self._read_page(number)
            is_in_place = lowest is None or (entries and entries[0].key == lowest)
            if not is_in_place or (limit is not None and entries[-1].key >= limit) or depth > _MAX_DEPTH:
                raise ValueError("does not hold the keys that belong there")
        except ValueError as error:
            yield BoltGap(number, str(error))
            return
        if flags == LEAF:
            yield from wanted.select(entries)
            return
        keys = [entry.key for entry in entries]
        limits = [*keys[1:], limit]
        end = len(keys) if wanted.before is None else bisect.bisect_left(keys, wanted.before)
        places = range(max(bisect.bisect_right(keys, wanted.first) - 1, 0), end)
        for place in places[:: -1 if wanted.backwards else 1]:
            yield from self._walk_below(entries[place].start, keys[place], limits[place], wanted, depth + 1)

    def _read_page(self, number: int) -> tuple[int, list[BoltEntry]]:
        """The flags and the entries. The `start` of a branch's entry is the number of a page."""
        offset = number * self.page_size
        if offset + self.page_size > self.size:
            raise ValueError("lies past the end of the file")
        content = read_at(self._file, offset, self.page_size)
        stored_number, flags, count, overflow = PAGE_HEADER.unpack_from(content.ljust(PAGE_HEADER.size))
        if stored_number != number or flags not in (BRANCH, LEAF):
            raise ValueError("is blank" if is_blank(content) else "has a wrong header")
        end = offset + (overflow + 1) * self.page_size
        if end > self.size:
            raise ValueError("reaches past the end of the file")
        entries, used = self._read_entries(offset, content, flags, count, end)
        if used < end - self.page_size or (flags == BRANCH and not entries):
            raise ValueError("has a wrong header")
        self.pages_seen = max(self.pages_seen, number + overflow + 1)
        self.bytes_read += end - offset
        return flags, entries

    def _inline_entries(self, bucket: BoltEntry) -> list[BoltEntry]:
        offset = bucket.start + BUCKET_HEADER.size
        content = read_at(self._file, offset, min(bucket.end - offset, self.page_size))
        dummy, flags, count, dummy = PAGE_HEADER.unpack_from(content.ljust(PAGE_HEADER.size))
        entries, used = self._read_entries(offset, content, LEAF, count, bucket.end)
        if flags != LEAF or used != bucket.end:
            raise ValueError("holds a broken bucket")
        return entries

    def _read_entries(
        self, offset: int, content: bytes, flags: int, count: int, end: int
    ) -> tuple[list[BoltEntry], int]:
        """The entries of the page that begins with `content`, and the offset at which the last one ends."""
        table_end = PAGE_HEADER.size + count * ELEMENT_SIZE
        if len(content) < table_end:
            content = read_at(self._file, offset, min(table_end, end - offset))
        if len(content) < table_end:
            raise ValueError("has a wrong header")
        entries: list[BoltEntry] = []
        at = table_end
        for element in range(PAGE_HEADER.size, table_end, ELEMENT_SIZE):
            if flags == LEAF:
                entry_flags, distance, key_size, value_size = LEAF_ELEMENT.unpack_from(content, element)
                start = offset + at + key_size
            else:
                distance, key_size, start = BRANCH_ELEMENT.unpack_from(content, element)
                entry_flags = value_size = 0
            key_end = at + key_size
            if element + distance != at or not 0 < key_size <= _LONGEST_KEY or offset + key_end + value_size > end:
                raise ValueError("has entries that do not fit together")
            key = content[at:key_end] if key_end <= len(content) else read_at(self._file, offset + at, key_size)
            if entries and key <= entries[-1].key:
                raise ValueError("has keys that are out of order")
            entries.append(BoltEntry(key, start, start + value_size, entry_flags))
            at = key_end + value_size
        return entries, offset + at


def checksum_of_meta(data: bytes) -> bytes:
    """It is FNV-1a, with 64 bits."""
    value = 0xCBF29CE484222325
    for byte in data:
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return struct.pack("=Q", value)
