"""Adding entries from another log to the log of a cluster of one that has just been restored, and has never run."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from .._base.protobuf import as_varint, encoded, encoded_head
from . import crc32c
from .disk import BLOCK
from .wal import segments
from .wal_records import ENTRY, STATE, RaftEntry, entries_from, frame_of, unchecked_records

# A restore writes one entry for each member, in the first term.
_RESTORED_INDEX = 1
_TERM = 1
# An entry has its type, its term, its index and its content.
_BEFORE_THE_INDEX = encoded(1, 0) + encoded(2, _TERM) + b"\x18"


class LogEnd(NamedTuple):
    folder: str
    last_index: int
    # In the log's first segment.
    offset: int


def append_committed(folder: str, entries: Iterable[RaftEntry]) -> LogEnd:
    """Give the entries the next indexes, and mark them as committed.

    Each new CRC is derived from the entry's old one, so etcd itself verifies that no content has changed.
    """
    (segment,) = segments(folder)
    index = _RESTORED_INDEX
    with open(segment, "r+b", buffering=BLOCK) as file:
        (last,) = deque(unchecked_records(file), maxlen=1)
        crc = last.crc
        file.seek(last.end)
        for entry in entries:
            index += 1
            size = len(entry.content)
            start = _BEFORE_THE_INDEX + as_varint(index) + _before_the_content(size)
            crc = crc32c.with_other_start(entry.crc, size, (entry.crc_before, entry.start), (crc, start))
            file.write(frame_of(ENTRY, start + entry.content, crc))
        state = encoded(1, _TERM) + encoded(2, 0) + encoded(3, index)
        file.write(frame_of(STATE, state, crc32c.update(crc, state)))
        return LogEnd(folder, index, file.tell())


def entries_after(end: LogEnd) -> Iterator[RaftEntry]:
    """What etcd has added since, by itself."""
    for number, segment in enumerate(segments(end.folder)):
        with open(segment, "rb") as file:
            yield from entries_from(file, 0 if number else end.offset, 0)


@lru_cache(maxsize=4096)
def _before_the_content(size: int) -> bytes:
    return encoded_head(4, size)
