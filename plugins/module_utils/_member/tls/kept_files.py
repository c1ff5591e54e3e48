"""Replacing certificates and keys without losing the old ones."""

from __future__ import annotations

import os
import re
import shutil
import stat
import time

from ..._base.files import read_optional, write_file
from ..._model.settings.tls_files import REPLACED

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.+?-----END [A-Z ]*PRIVATE KEY-----", re.DOTALL)


def replace_file(path: str, content: bytes, mode: int) -> bool:
    """Write a file, and keep the one that it replaces. `mode` is for a new file.

    A new private key is closed to other users, even where the old file was open to them.
    """
    old = b""
    if os.path.exists(path):
        with open(path, "rb") as file:
            old = file.read()
        if old == content:
            return False
        kept = kept_path(path)
        write_file(kept, old, mode=0o600)
        shutil.copymode(path, kept)
    brings_key = bool(set(_keys_in(content)) - set(_keys_in(old)))
    return write_file(path, content, mode=mode, forbidden=stat.S_IRWXO if brings_key else 0)


def _keys_in(content: bytes) -> list[str]:
    return _PRIVATE_KEY.findall(content.decode("utf-8", "surrogateescape"))


def write_certificate(path: str, text: str) -> bool:
    """A key that somebody keeps in the same file stays there."""
    keys_there = "".join(f"{block}\n" for block in _PRIVATE_KEY.findall(read_optional(path) or ""))
    return replace_file(path, (text + keys_there).encode("utf-8", "surrogateescape"), 0o644)


def kept_path(path: str) -> str:
    """A name that no file has yet. A file that is replaced twice within a second keeps both of its old texts."""
    dated = path + REPLACED + time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    kept = dated
    number = 1
    while os.path.lexists(kept):
        number += 1
        kept = f"{dated}-{number}"
    return kept
