"""Replacing certificates and keys without losing the old ones."""

from __future__ import annotations

import os
import shutil
import time

from .._base.files import write_file
from .._model.tls_files import REPLACED


def replace_file(path: str, content: bytes, mode: int) -> bool:
    """Write a file, and keep the one that it replaces. `mode` is for a new file."""
    if os.path.exists(path):
        with open(path, "rb") as file:
            old = file.read()
        if old == content:
            return False
        kept = kept_path(path)
        write_file(kept, old, mode=0o600)
        shutil.copymode(path, kept)
    return write_file(path, content, mode=mode)


def kept_path(path: str) -> str:
    return path + REPLACED + time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
