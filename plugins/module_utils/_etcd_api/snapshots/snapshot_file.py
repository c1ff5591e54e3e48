"""Checking a snapshot file: a database in whole 512-byte blocks, followed by its SHA-256."""

from __future__ import annotations

import hashlib
import os
import stat

from ..._base.digest import sha256_of
from ..._base.errors import QuorateError

_DIGEST_SIZE = 32
# bbolt's magic number in either byte order, after the first page's header.
_MAGIC = (bytes.fromhex("edda0ced"), bytes.fromhex("ed0cdaed"))


def verified_sha256(path: str | os.PathLike[str], shown: str = "") -> str:
    """What sha256sum prints for the file. Raises unless it is a whole, unaltered etcd snapshot.

    `shown` is the name that the operator knows it by, if that is not its path.
    """
    shown = shown or str(path)
    digest = hashlib.sha256()
    try:
        details = os.stat(path)
        if not stat.S_ISREG(details.st_mode):
            raise QuorateError(f"{shown} is not a file. Give the path of one snapshot.")
        with open(path, "rb") as file:
            _check_shape(shown, file.read(20), details.st_size)
            file.seek(0)
            for left in range(details.st_size - _DIGEST_SIZE, 0, -(2**20)):
                digest.update(file.read(min(left, 2**20)))
            stored = file.read()
    except OSError as error:
        raise QuorateError(f"The snapshot {shown} cannot be read: {error.strerror}. Check the path.") from None
    if stored != digest.digest():
        raise QuorateError(f"The snapshot {shown} is damaged: it does not match its checksum. Use another snapshot.")
    digest.update(stored)
    return digest.hexdigest()


def add_checksum(database: str) -> None:
    """Turn a database into a snapshot. Bytes after its last whole block are in no page, and are dropped."""
    with open(database, "r+b") as file:
        file.truncate(os.path.getsize(database) // 512 * 512)
        file.write(bytes.fromhex(sha256_of(file)))


def is_database(start: bytes) -> bool:
    return start[16:20] in _MAGIC


def _check_shape(shown: str, start: bytes, size: int) -> None:
    if not is_database(start):
        raise QuorateError(f"{shown} is not an etcd snapshot. If it is compressed or encrypted, unpack it first.")
    if size % 512 != _DIGEST_SIZE:
        raise QuorateError(
            f"{shown} does not end in a checksum: it is truncated, or it is a copy of a member's database file. "
            "Use a whole snapshot."
        )
