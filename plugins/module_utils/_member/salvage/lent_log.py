"""A write-ahead log on its way to another host. It holds values and passwords, so it travels encrypted."""

from __future__ import annotations

import os
import shutil
import subprocess
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, cast

from ..._base.command import which
from ..._base.errors import QuorateError
from ..._storage.disk import BLOCK, is_blank, read_at, size_of_file
from ..._storage.wal import SEGMENT_NAME
from ..._storage.wal_check import segments_from
from ..data.datadir import require_space
from .history_fit import NEARBY_ENTRIES

# The password is random and long, so deriving the key needs no more than every version of openssl has.
_CIPHER = ("enc", "-aes-256-ctr", "-md", "sha256", "-pass", "env:PASSWORD")


def write_lent_log(folder: str, first_index: int, target: str, password: str) -> None:
    """Some earlier entries go along, which show whether the log continues a database."""
    paths = segments_from(folder, first_index - NEARBY_ENTRIES)
    # The login user fetches it, and owns this folder.
    owner = os.stat(os.path.dirname(target))
    with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as encrypted:
        os.fchown(encrypted.fileno(), owner.st_uid, owner.st_gid)
        with _openssl("-e", password, subprocess.PIPE, encrypted) as process:
            _write_archive(paths, cast("IO[bytes]", process.stdin))


def unpack_lent_logs(sources: Mapping[str, str], scratch: str, password: str) -> dict[str, str]:
    """The folder of each host's log."""
    folders = {host: f"{scratch}/lent-log-{number}" for number, host in enumerate(sources)}
    for host, folder in folders.items():
        require_space(scratch, os.path.getsize(sources[host]), f"the log of {host}")
        _unpack(sources[host], folder, password)
    return folders


def _unpack(source: str, folder: str, password: str) -> None:
    """Each record has its own checksum, so a transfer that has gone wrong shows as damage."""
    os.mkdir(folder, 0o700)
    with open(source, "rb") as encrypted, _openssl("-d", password, encrypted, subprocess.PIPE) as process:
        plain = cast("IO[bytes]", process.stdout)
        with tarfile.open(fileobj=plain, mode="r|", bufsize=BLOCK) as archive:
            for segment in archive:
                content = archive.extractfile(segment)
                if content and SEGMENT_NAME.fullmatch(segment.name):
                    with open(f"{folder}/{segment.name}", "wb") as file:
                        shutil.copyfileobj(content, file, BLOCK)
        plain.read()


class _SegmentReader:
    """It reads on where the disk cannot."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offset = 0

    def read(self, size: int) -> bytes:
        self._offset += size
        return read_at(self._file, self._offset - size, size)


def _write_archive(paths: Sequence[str], stream: IO[bytes]) -> None:
    with tarfile.open(fileobj=stream, mode="w|", bufsize=BLOCK) as archive:
        for path in paths:
            _add_segment(archive, path)


def _add_segment(archive: tarfile.TarFile, path: str) -> None:
    """Most of the zeros that etcd has written in advance stay behind."""
    with open(path, "rb") as file:
        header = tarfile.TarInfo(os.path.basename(path))
        header.size = size_of_file(file)
        while header.size > 2 * BLOCK and is_blank(read_at(file, header.size - 2 * BLOCK, 2 * BLOCK)):
            header.size -= BLOCK
        archive.addfile(header, cast("IO[bytes]", _SegmentReader(file)))


@contextmanager
def _openssl(
    direction: str, password: str, stdin: IO[bytes] | int, stdout: IO[bytes] | int
) -> Iterator[subprocess.Popen[bytes]]:
    command = [which("openssl") or "openssl", *_CIPHER, direction]
    failure = QuorateError("The log could not be passed on through openssl. Check the free space, and run again.")
    try:
        with subprocess.Popen(
            command, stdin=stdin, stdout=stdout, stderr=subprocess.DEVNULL, env={"PASSWORD": password}
        ) as process:
            yield process
    except (BrokenPipeError, tarfile.TarError):
        raise failure from None
    if process.returncode:
        raise failure
