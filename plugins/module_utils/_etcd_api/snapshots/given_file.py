"""Making a snapshot of a file as operators keep it: compressed, in an archive, or as a copy of a member's database."""

from __future__ import annotations

import gzip
import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple, cast

from ..._base.errors import QuorateError
from ..._storage.bolt import META, PAGE_HEADER, BoltFile
from ..._storage.bolt_writer import write_metas
from ..._storage.database_check import check_database
from ..._storage.disk import BLOCK
from ..._storage.key_counts import printable
from ..._storage.wal_records import SECTOR
from .snapshot_file import add_checksum, is_database, verified_sha256

# It is twice the largest database that etcd recommends.
LARGEST_UNPACKED = 16 << 30
# bbolt makes its file longer in advance, by at most this much.
_MOST_UNUSED = 1 << 30
_MOST_ARCHIVE_ENTRIES = 10_000
_GZIP_START = b"\x1f\x8b"
_ZIP_START = b"PK\x03\x04"
_TAR_MARK = slice(257, 262)
# zipfile raises RuntimeError for a file that needs a password, or a method that it lacks.
_UNPACKING_ERRORS = (
    EOFError,
    RuntimeError,
    gzip.BadGzipFile,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


class GivenSnapshot(NamedTuple):
    path: str
    sha256: str
    # It was a copy of a member's database, which has no checksum.
    was_bare: bool = False


def as_snapshot(given: str, scratch: str) -> GivenSnapshot:
    """The given file is only read. Unless it is a snapshot already, one is written to the path `scratch`."""
    try:
        with open(given, "rb") as file:
            start = file.read(SECTOR)
        is_bare = is_database(start) and os.path.getsize(given) % SECTOR == 0
        if not is_bare and not start.startswith((_GZIP_START, _ZIP_START)) and start[_TAR_MARK] != b"ustar":
            return GivenSnapshot(given, verified_sha256(given))
        _unpack(given, start, scratch)
    except _UNPACKING_ERRORS as error:
        cause = str(error).rstrip(".")
        raise QuorateError(f"{given} cannot be unpacked: {cause}. Use another copy, or unpack it yourself.") from None
    except OSError as error:
        raise QuorateError(f"The snapshot {given} cannot be read: {error.strerror or error}. Check the path.") from None
    was_bare = os.path.getsize(scratch) % SECTOR == 0
    if was_bare:
        _make_snapshot_of_bare(given, scratch)
    return GivenSnapshot(scratch, verified_sha256(scratch, shown=given), was_bare)


def _unpack(given: str, start: bytes, target: str) -> None:
    """What a file holds is told by its content, whatever its name."""
    found: list[str] = []
    for count, (name, content) in enumerate(_files_in(given, start)):
        if count == _MOST_ARCHIVE_ENTRIES:
            raise _too_large(given, f"more than {_MOST_ARCHIVE_ENTRIES} files")
        first = content.read(SECTOR)
        if not is_database(first):
            continue
        found.append(printable(os.fsencode(name)))
        if len(found) > 1:
            raise QuorateError(
                f"{given} holds several databases, such as {' and '.join(found)}. Unpack it, and give one of them."
            )
        _write(given, first, content, target)
    if not found:
        raise QuorateError(
            f"{given} holds no etcd snapshot and no member's database. If it is encrypted, decrypt it first."
        )


def _files_in(given: str, start: bytes) -> Iterator[tuple[str, IO[bytes]]]:
    if start.startswith(_ZIP_START):
        with zipfile.ZipFile(given) as archive:
            for name in archive.infolist():
                with archive.open(name) as content:
                    yield name.filename, content
        return
    with _opened(given, start) as file:
        is_tar = file.read(SECTOR)[_TAR_MARK] == b"ustar"
        file.seek(0)
        if is_tar:
            yield from _files_in_tar(given, file)
        else:
            yield given, file


def _files_in_tar(given: str, file: IO[bytes]) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(fileobj=file, mode="r|", bufsize=BLOCK) as archive:
        for entry in archive:
            if entry.offset_data + entry.size > LARGEST_UNPACKED:
                raise _too_large(given)
            if entry.isreg():
                yield entry.name, cast("IO[bytes]", archive.extractfile(entry))
    # gzip verifies its checksum at the end, which lies behind a few blocks of padding.
    file.read(BLOCK)


@contextmanager
def _opened(given: str, start: bytes) -> Iterator[IO[bytes]]:
    with gzip.open(given) if start.startswith(_GZIP_START) else open(given, "rb") as file:
        yield cast("IO[bytes]", file)


def _write(given: str, first: bytes, rest: IO[bytes], target: str) -> None:
    """A database's first page says how large it is, so one that is too large is refused at once."""
    meta = META.unpack_from(first.ljust(SECTOR), PAGE_HEADER.size)
    size = meta[2] * meta[7]
    if size > LARGEST_UNPACKED:
        raise _too_large(given)
    folder = os.path.dirname(target)
    if shutil.disk_usage(folder).free < size:
        raise QuorateError(
            f"{given} needs {size >> 20} MiB in {folder} on the controller. Make room there, or set ANSIBLE_LOCAL_TEMP "
            "to a folder on another disk."
        )
    with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(first)
        for block in iter(lambda: rest.read(BLOCK), b""):
            if file.tell() > size + _MOST_UNUSED:
                raise _too_large(given, "far more than its database takes")
            file.write(block)


def _make_snapshot_of_bare(given: str, copy: str) -> None:
    trees, cause = check_database(copy)
    if cause:
        raise QuorateError(
            f"{given} has no checksum, and is damaged or cut off: {cause}. Use another copy. To salvage this one, put "
            "the database into an empty data directory on one of the hosts, as member/snap/db, and run "
            "quorate.etcd.status."
        )
    if not trees or trees[0].revision <= 1:
        raise QuorateError(f"{given} is a database to which no key was ever written. Use another copy.")
    with open(copy, "r+b") as file:
        write_metas(file, BoltFile(file).page_size, trees[0].root, trees[0].pages)
    add_checksum(copy)


def _too_large(given: str, what: str = f"more than {LARGEST_UNPACKED >> 30} GiB") -> QuorateError:
    return QuorateError(f"{given} unpacks to {what}, which is past the limit. Give a snapshot that is not packed.")
