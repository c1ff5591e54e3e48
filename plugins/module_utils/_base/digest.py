"""Checksums of files of any size."""

from __future__ import annotations

import hashlib
from typing import IO


def sha256_of(file: IO[bytes]) -> str:
    """Return the SHA-256 of the rest of the file, in hexadecimal."""
    digest = hashlib.sha256()
    for block in iter(lambda: file.read(1 << 20), b""):
        digest.update(block)
    return digest.hexdigest()
