"""The code of the roles' steps, which a host keeps in memory until its next reboot.

Ansible would send all of it with every call, and the host would compile it every time. None of it runs between calls.
"""

from __future__ import annotations

import atexit
import io
import os
import shutil
import stat
import tempfile
import time
import zipfile
from contextlib import suppress

from ..folders import CODE_FOLDER

# The name under which the code is imported.
PACKAGE = "quorate_etcd"
# Another release's code is deleted once no call has used it for so long.
_UNUSED_SECONDS = 24 * 3600


def find_code(digest: str) -> str:
    """The folder to import the code from, or an empty string if this host lacks it."""
    folder = os.path.join(CODE_FOLDER, digest)
    with suppress(OSError):
        if _is_private(CODE_FOLDER):
            os.utime(folder)
            return folder
    return ""


def store_code(digest: str, archive: bytes) -> str:
    """Return the folder to import the code from. If it cannot be kept, as when /run is full, it serves one call."""
    with suppress(OSError):
        os.makedirs(CODE_FOLDER, 0o700, exist_ok=True)
        if _is_private(CODE_FOLDER):
            _delete_unused()
            _unpack(archive, CODE_FOLDER, digest)
    folder = find_code(digest)
    if folder:
        return folder
    temporary = tempfile.mkdtemp(prefix="quorate-etcd-")
    atexit.register(shutil.rmtree, temporary, ignore_errors=True)
    return _unpack(archive, temporary, digest)


def _is_private(folder: str) -> bool:
    """Whoever could write there could run code as this user."""
    found = os.lstat(folder)
    return stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077


def _unpack(archive: bytes, parent: str, name: str) -> str:
    """The folder appears whole or not at all. If another run has made it meanwhile, this raises OSError."""
    partial = tempfile.mkdtemp(dir=parent)
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as opened:
            opened.extractall(partial)
        os.rename(partial, os.path.join(parent, name))
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return os.path.join(parent, name)


def _delete_unused() -> None:
    for entry in os.scandir(CODE_FOLDER):
        if time.time() - entry.stat().st_mtime > _UNUSED_SECONDS:
            # It loses its name first, so that no call finds half of it.
            doomed = f"{entry.path}.unused"
            os.rename(entry.path, doomed)
            shutil.rmtree(doomed)
