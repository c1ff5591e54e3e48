"""Reading a file on a disk that may be failing."""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from typing import IO

_PAGE = 4096
BLOCK = 1 << 20


def read_at(file: IO[bytes], offset: int, size: int) -> bytes:
    """A page that the disk cannot read comes as zeros, which the callers recognise as damage."""
    try:
        return os.pread(file.fileno(), size, offset)
    except OSError as error:
        if error.errno != errno.EIO:
            raise
    end = min(offset + size, size_of_file(file))
    starts = [offset, *range(offset - offset % _PAGE + _PAGE, end, _PAGE)]
    if len(starts) == 1:
        return bytes(max(end - offset, 0))
    return b"".join(read_at(file, start, min(start - start % _PAGE + _PAGE, end) - start) for start in starts)


def blocks_of(file: IO[bytes], start: int = 0, end: int | None = None) -> Iterator[bytes]:
    end = size_of_file(file) if end is None else end
    for offset in range(start, end, BLOCK):
        yield read_at(file, offset, min(BLOCK, end - offset))


def size_of_file(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def is_blank(data: bytes) -> bool:
    return data == bytes(len(data))
