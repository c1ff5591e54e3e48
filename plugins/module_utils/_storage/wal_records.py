"""The records of one segment of etcd's write-ahead log, with their checksums.

A segment is a row of frames: a 64-bit little-endian length (its top byte gives the padding), then a protobuf record
with the fields type (1), crc (2) and data (3). The CRC is that of all data so far, so each record continues the last.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, NamedTuple

from .._base.protobuf import NUMBER, as_varint, encoded, encoded_head, number_in
from . import crc32c
from .disk import BLOCK, blocks_of, is_blank, read_at

# These are the types of record.
METADATA = 1
ENTRY = 2
STATE = 3
CRC = 4
SNAPSHOT = 5

SECTOR = 512
_FRAME_HEADER = 8
_LARGEST_RECORD = 64 << 20
_LONGEST_RECORD_HEAD = 24
_RECORD = re.compile(rb"\x08([\x01-\x05])\x10([\x80-\xff]{0,4}[\x00-\x7f])(?:\x1a" + NUMBER + rb")?")
_RECORD_START = re.compile(rb"\x08[\x01-\x05]\x10")
_ENTRY = re.compile(rb"\x08([\x00-\x02])\x10" + NUMBER + rb"\x18" + NUMBER + rb"(?:\x22" + NUMBER + rb")?")
_RECORD_AND_ENTRY = re.compile(_RECORD.pattern + b"(?:" + _ENTRY.pattern + b")?")
# No cluster has held this many elections. A member's ID in the place of a term shows a record of the wrong type.
HIGHEST_TERM = 1 << 32
# The checksums of this much are verified at once.
_BATCH_BYTES = 4 << 20
# A log has few different sizes and terms, so what follows from one is worked out once.
_CACHED = 4096


class WalRecord(NamedTuple):
    kind: int
    data: bytes
    crc_before: int
    crc: int
    # The offsets in the segment at which its frame starts and ends.
    start: int
    end: int


class WalBreak(NamedTuple):
    """A place in a segment at which records are lost."""

    offset: int
    cause: str
    # A write that a crash has interrupted looks like this. etcd drops it, if it is the log's last.
    may_be_torn: bool = False


class RaftEntry(NamedTuple):
    number: int
    term: int
    changes_members: bool
    # A request, or a change of the member list.
    content: bytes
    # What stands before the content in its record, and the CRCs around the two.
    crc_before: int
    start: bytes
    crc: int


def unchecked_records(file: IO[bytes], offset: int = 0, crc: int = 0) -> Iterator[WalRecord]:
    """The records from this offset on, up to the first frame that holds none."""
    for found, end in _frames(file, offset, _RECORD):
        kind, stored_crc, data_size = found.groups(b"\0")
        data = found.string[found.end() : found.endpos]
        after = number_in(stored_crc)
        if len(data) != usual_number(data_size) or after >> 32:
            return
        # A segment's first record tells where the CRC of the segment before it has ended.
        before = after if not offset and kind[0] == CRC else crc
        yield WalRecord(kind[0], data, before, after, offset, end)
        offset = end
        crc = after


def checked_records(file: IO[bytes]) -> Iterator[WalRecord | WalBreak]:
    """Every record that matches its checksum, also after damage, and a break for each place where others are lost."""
    offset = 0
    crc = 0
    while True:
        for batch in _batches(unchecked_records(file, offset, crc)):
            yield from _verified(batch)
            offset = batch[-1].end
            crc = batch[-1].crc
        if all(map(is_blank, blocks_of(file, offset))):
            return
        if next(unchecked_records(file, offset, crc), None):
            # etcd has added it meanwhile.
            continue
        # The record at which the reading goes on cannot be verified, as the CRC before it is lost.
        following = _next_record(file, offset + _FRAME_HEADER)
        yield WalBreak(offset, "a record cannot be read", may_be_torn=not following)
        if not following:
            return
        offset = following.end
        crc = following.crc


def entry_head(data: bytes) -> tuple[int, int, bytes] | None:
    """An entry's index and term, and its content if it changes the member list. None if the data is no entry."""
    found = _ENTRY.match(data)
    if not found:
        return None
    kind, term_digits, index_digits, size = found.groups(b"\0")
    term = usual_number(term_digits)
    index = number_in(index_digits)
    if len(data) - found.end() != usual_number(size) or not index or not 0 < term < HIGHEST_TERM:
        return None
    return index, term, b"" if kind == b"\0" else data[found.end() :]


def entries_from(file: IO[bytes], offset: int, crc: int) -> Iterator[RaftEntry]:
    """The entries in records that have been checked before."""
    for found, dummy in _frames(file, offset, _RECORD_AND_ENTRY):
        record_kind, stored_crc, kind, term, index = found.group(1, 2, 4, 5, 6)
        after = number_in(stored_crc)
        if index and record_kind[0] == ENTRY:
            content_start = found.end()
            start = found.string[found.end(3) : content_start]
            content = found.string[content_start : found.endpos]
            yield RaftEntry(number_in(index), usual_number(term), kind != b"\0", content, crc, start, after)
        crc = after


def frame_of(kind: int, data: bytes, crc: int) -> bytes:
    stored_crc = as_varint(crc)
    before, after, padding = _frame_parts(kind, len(stored_crc), len(data))
    return b"".join((before, stored_crc, after, data, padding))


def _frames(file: IO[bytes], offset: int, pattern: re.Pattern[bytes]) -> Iterator[tuple[re.Match[bytes], int]]:
    """For each frame, the pattern's match in its record, which ends at `endpos`, and the offset of the next frame."""
    # Some callers want one record alone, so the reads start small.
    read_size = SECTOR
    while True:
        head = read_at(file, offset, _FRAME_HEADER + _LONGEST_RECORD_HEAD)
        length, frame_size = _sizes_in(head[:_FRAME_HEADER])
        # A damaged length must not have much memory allocated.
        if length != _length_of_record(head[_FRAME_HEADER:], length):
            return
        block = read_at(file, offset, max(read_size, frame_size))
        at = 0
        while at + frame_size <= len(block) and length:
            found = pattern.match(block, at + _FRAME_HEADER, at + _FRAME_HEADER + length)
            if not found:
                return
            at += frame_size
            yield found, offset + at
            length, frame_size = _sizes_in(block[at : at + _FRAME_HEADER])
        if not at:
            return
        offset += at
        read_size = min(8 * read_size, BLOCK)


def _length_of_record(head: bytes, limit: int) -> int:
    """As the record itself gives it, within its first `limit` bytes."""
    found = _RECORD.match(head, 0, limit)
    return found.end() + number_in(found.group(3) or b"\0") if found else 0


@lru_cache(maxsize=_CACHED)
def _frame_parts(kind: int, crc_size: int, data_size: int) -> tuple[bytes, bytes, bytes]:
    """What stands before the CRC, between that and the data, and after the data."""
    start = encoded(1, kind) + b"\x10"
    middle = encoded_head(3, data_size)
    length = len(start) + crc_size + len(middle) + data_size
    return _header_of(length) + start, middle, bytes(-length % 8)


def _header_of(length: int) -> bytes:
    padding = -length % 8
    return length.to_bytes(7, "little") + bytes([0x80 | padding if padding else 0])


@lru_cache(maxsize=_CACHED)
def _sizes_in(header: bytes) -> tuple[int, int]:
    """The record's length, and the size of its whole frame. Both are 0 if this is no frame's header."""
    length = int.from_bytes(header[:7], "little")
    if not 0 < length <= _LARGEST_RECORD or header != _header_of(length):
        return 0, 0
    return length, _FRAME_HEADER + length + -length % 8


@lru_cache(maxsize=_CACHED)
def usual_number(digits: bytes) -> int:
    return number_in(digits)


def _batches(records: Iterator[WalRecord]) -> Iterator[list[WalRecord]]:
    for first in records:
        batch = [first]
        end = first.start + _BATCH_BYTES
        for record in records:
            batch.append(record)
            if record.end > end:
                break
        yield batch


def _verified(batch: list[WalRecord]) -> Iterator[WalRecord | WalBreak]:
    if crc32c.are_all_right((record.crc_before, record.data, record.crc) for record in batch):
        yield from batch
    elif len(batch) > 1:
        yield from _verified(batch[: len(batch) // 2])
        yield from _verified(batch[len(batch) // 2 :])
    else:
        yield WalBreak(batch[0].start, "a record does not match its CRC", _ends_in_blank_sector(batch[0]))


def _ends_in_blank_sector(record: WalRecord) -> bool:
    in_last_sector = (record.end - 1) % SECTOR + 1
    padding = 7
    return is_blank(record.data[-max(in_last_sector - padding, 1) :])


def _next_record(file: IO[bytes], start: int) -> WalRecord | None:
    """Frames start at multiples of eight bytes, and so does each block that is searched here."""
    for number, block in enumerate(blocks_of(file, start + _FRAME_HEADER)):
        for found in _RECORD_START.finditer(block):
            if found.start() % 8:
                continue
            record = next(unchecked_records(file, start + number * BLOCK + found.start()), None)
            if record:
                return record
    return None
