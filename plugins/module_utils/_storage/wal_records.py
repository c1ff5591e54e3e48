"""The records of one segment of etcd's write-ahead log, with their checksums.

A segment is a row of frames: a 64-bit little-endian length (its top byte gives the padding), then a protobuf record
with the fields type (1), crc (2) and data (3). The CRC is that of all data so far, so each record continues the last.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from .._base.protobuf import NUMBER, encoded, encoded_head, varint
from . import crc32c
from .disk import BLOCK, blocks_of, is_blank, read_at, size_of_file

# These are the types of record.
METADATA = 1
ENTRY = 2
STATE = 3
CRC = 4
SNAPSHOT = 5

SECTOR = 512
_FRAME_HEADER = 8
_LARGEST_RECORD = 64 << 20
_RECORD = re.compile(rb"\x08([\x01-\x05])\x10([\x80-\xff]{0,4}[\x00-\x7f])(?:\x1a" + NUMBER + rb")?")
_RECORD_START = re.compile(rb"\x08[\x01-\x05]\x10")
_ENTRY = re.compile(rb"\x08([\x00-\x02])\x10" + NUMBER + rb"\x18" + NUMBER + rb"(?:\x22" + NUMBER + rb")?")
# No cluster has held this many elections. A member's ID in the place of a term shows a record of the wrong type.
HIGHEST_TERM = 1 << 32
# The checksums of this much are verified at once.
_BATCH_BYTES = 2 << 20
_BATCH_RECORDS = 10_000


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
    record: WalRecord


def unchecked_records(file: IO[bytes], offset: int = 0, crc: int = 0) -> Iterator[WalRecord]:
    """The records from this offset on, up to the first frame that holds none."""
    size = size_of_file(file)
    header = read_at(file, offset, _FRAME_HEADER)
    while True:
        length, padded = _lengths(header)
        end = offset + _FRAME_HEADER + padded
        if not length or end > size:
            return
        body = read_at(file, offset + _FRAME_HEADER, padded + _FRAME_HEADER)
        found = _RECORD.match(body)
        if not found:
            return
        kind, stored_crc, data_size = found.groups()
        after = varint(stored_crc)[0]
        if found.end() + varint(data_size or b"\0")[0] != length or after >> 32:
            return
        # A segment's first record tells where the CRC of the segment before it has ended.
        before = after if kind[0] == CRC and not offset else crc
        yield WalRecord(kind[0], body[found.end() : length], before, after, offset, end)
        header = body[padded:]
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
        if all(map(is_blank, blocks_of(file, offset))):
            return
        # The record at which the reading goes on cannot be verified, as the CRC before it is lost.
        following = _next_record(file, offset + _FRAME_HEADER)
        yield WalBreak(offset, "a record cannot be read", may_be_torn=not following)
        if not following:
            return
        offset = following.end
        crc = following.crc


def entry_in(record: WalRecord) -> RaftEntry | None:
    found = _ENTRY.match(record.data) if record.kind == ENTRY else None
    if not found:
        return None
    kind, term, index, size = found.groups()
    content = record.data[found.end() :]
    entry = RaftEntry(varint(index)[0], varint(term)[0], kind != b"\0", content, record)
    is_whole = len(content) == varint(size or b"\0")[0]
    return entry if is_whole and entry.number and 0 < entry.term < HIGHEST_TERM else None


def frame_of(kind: int, data: bytes, crc: int) -> bytes:
    head = encoded(1, kind) + encoded(2, crc) + encoded_head(3, len(data))
    length = len(head) + len(data)
    padding = -length % 8
    header = length | (0x80 | padding) << 56 if padding else length
    return b"".join((header.to_bytes(_FRAME_HEADER, "little"), head, data, bytes(padding)))


def _lengths(header: bytes) -> tuple[int, int]:
    """The record's length without its padding and with it. Both are 0 if this is no frame's header."""
    length = int.from_bytes(header[:7], "little")
    padding = -length % 8
    if length > _LARGEST_RECORD or header[7:] != (bytes([0x80 | padding]) if padding else b"\0"):
        return 0, 0
    return length, length + padding


def _batches(records: Iterator[WalRecord]) -> Iterator[list[WalRecord]]:
    batch: list[WalRecord] = []
    for record in records:
        batch.append(record)
        if record.end - batch[0].start > _BATCH_BYTES or len(batch) == _BATCH_RECORDS:
            yield batch
            batch = []
    if batch:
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
