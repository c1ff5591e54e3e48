"""The writes that etcd keeps in its database, in the order of their revisions."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._base.protobuf import NUMBER, number_in
from .bolt import BoltEntry, BoltFile, BoltGap
from .disk import is_blank

# In this bucket, a write's place is its revision, `_` and its sub-revision. A deletion has a `t` after that.
WRITES = b"key"
_PLACE = re.compile(rb"[\x00-\x7f].{7}_.{8}t?", re.DOTALL)
_PLACE_OF_PUT = 17
# A write is a protobuf that begins with the key. A put goes on with its create revision, its revision, its version,
# and the value and the lease if it has them.
_KEY = re.compile(rb"\x0a" + NUMBER)
_PUT = re.compile(rb"\x10" + NUMBER + rb"\x18" + NUMBER + rb"\x20" + NUMBER + rb"(?:\x2a" + NUMBER + rb")?")
_LEASE = re.compile(rb"(?:\x30" + NUMBER + rb")?")
_SUSPECT_ZEROS = 4
# Nearly every key ends within so many bytes, and the numbers after it take no more than so many.
_HEAD_SIZE = 512
_LONGEST_NUMBERS = 44


class StoredWrite(NamedTuple):
    place: bytes
    # As it lies in the file.
    stored: bytes
    revision: int
    sub_revision: int
    # It is empty in the write with which a restore has raised the revision.
    key: bytes = b""
    # The place in `stored` at which the value starts, and its size.
    value_start: int = 0
    value_size: int = 0
    lease: int = 0
    # The offset of `stored` in the file.
    offset: int = 0

    @property
    def is_put(self) -> bool:
        return len(self.place) == _PLACE_OF_PUT and bool(self.key)

    @property
    def value(self) -> bytes:
        return self.stored[self.value_start : self.value_start + self.value_size]


class WriteHead(NamedTuple):
    """A write without its value."""

    key: bytes
    revision: int
    # The number of puts since the key was created. It is 0 for a deletion.
    version: int
    value_size: int
    # With its place.
    stored_size: int


def place_of(revision: int) -> bytes:
    """It lies before every write of this revision, and after all earlier ones."""
    return revision.to_bytes(8, "big")


def is_place(key: bytes) -> bool:
    return bool(_PLACE.fullmatch(key))


def walk_writes(database: BoltFile, first: bytes = b"", *, backwards: bool = False) -> Iterator[StoredWrite | BoltGap]:
    for item in database.walk(WRITES, first, backwards=backwards):
        if isinstance(item, BoltGap):
            yield item
        else:
            yield read_write(database, item) or BoltGap(item.start // database.page_size, "holds a broken write")


def readable_writes(database: BoltFile, first: bytes = b"", *, backwards: bool = False) -> Iterator[StoredWrite]:
    return (item for item in walk_writes(database, first, backwards=backwards) if isinstance(item, StoredWrite))


def read_write(database: BoltFile, entry: BoltEntry) -> StoredWrite | None:
    """None unless it has the very form that etcd writes, and names the revision of its place."""
    place = entry.key
    if entry.flags or not _PLACE.fullmatch(place):
        return None
    stored = database.value(entry)
    revision = int.from_bytes(place[:8], "big")
    sub_revision = int.from_bytes(place[9:_PLACE_OF_PUT], "big")
    if not stored:
        return StoredWrite(place, stored, revision, sub_revision)
    found = _KEY.match(stored)
    if not found:
        return None
    key_end = min(found.end() + number_in(found.group(1)), len(stored) + 1)
    key = stored[found.end() : key_end]
    if len(place) > _PLACE_OF_PUT:
        deletion = StoredWrite(place, stored, revision, sub_revision, key, offset=entry.start)
        return deletion if key_end == len(stored) else None
    put = _PUT.match(stored, key_end)
    if not put or number_in(put.group(2)) != revision or number_in(put.group(1)) > revision:
        return None
    value_size = number_in(put.group(4) or b"\0")
    value_end = put.end() + value_size
    leased = _LEASE.fullmatch(stored, value_end) if value_end <= len(stored) else None
    if not leased:
        return None
    lease = number_in(leased.group(1) or b"\0")
    write = StoredWrite(place, stored, revision, sub_revision, key, put.end(), value_size, lease, entry.start)
    return None if _has_blanked_page(write, database.page_size) else write


def read_head(database: BoltFile, entry: BoltEntry) -> WriteHead | None:
    """This checks less than `read_write`, and is several times faster. None unless it begins as a write does."""
    place, start, end, dummy = entry
    size = end - start
    revision = int.from_bytes(place[:8], "big")
    head = database.value(entry, _HEAD_SIZE)
    found = _KEY.match(head)
    if not found:
        return None if size else WriteHead(b"", revision, 0, 0, len(place))
    key_end = found.end() + number_in(found.group(1))
    if key_end + _LONGEST_NUMBERS > len(head) < size:
        head = database.value(entry, key_end + _LONGEST_NUMBERS)
    key = head[found.end() : key_end]
    if len(place) > _PLACE_OF_PUT:
        return WriteHead(key, revision, 0, 0, len(place) + size) if key_end == size else None
    put = _PUT.match(head, key_end)
    if not put or number_in(put.group(2)) != revision:
        return None
    return WriteHead(key, revision, number_in(put.group(3)), number_in(put.group(4) or b"\0"), len(place) + size)


def ends_in_blank_page(write: StoredWrite, page_size: int) -> bool:
    """Whether the value is all zeros from the very start of a page on. Padding does that too, but seldom."""
    content = write.stored.rstrip(b"\0")
    is_long = len(write.stored) - len(content) >= _SUSPECT_ZEROS
    return is_long and (write.offset + len(content)) % page_size == 0


def _has_blanked_page(write: StoredWrite, page_size: int) -> bool:
    """Whether a run of zeros in the value starts and ends exactly with pages, which data hardly does by itself."""
    stored = write.stored
    if write.value_size <= page_size:
        return False
    run_starts_with_page = False
    for start in range(-write.offset % page_size or page_size, len(stored) - page_size, page_size):
        if stored[start] or not is_blank(stored[start : start + page_size]):
            run_starts_with_page = False
            continue
        run_starts_with_page |= bool(stored[start - 1])
        if run_starts_with_page and stored[start + page_size]:
            return True
    return False
