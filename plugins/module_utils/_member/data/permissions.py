"""Keys, data, snapshots and settings that every user of this host can read or change, and closing them."""

from __future__ import annotations

import glob
import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from ..._model.node import Data
from ..._model.permissions import OpenFile
from ..._model.settings.own_settings import paths_in
from ..._model.settings.tls_files import CA_KEYS, CERT_KEYS, KEY_KEYS, REPLACED, ca_key_files
from ..._model.setup import Setup, with_client_files
from ..._storage import wal
from ..host.ownership import set_owner, unusable_files
from .datadir import log_folder

_SECRET = stat.S_IROTH | stat.S_IWOTH
_PUBLIC = stat.S_IWOTH
_UNUSED = 0


class _File(NamedTuple):
    path: str
    # The bits of its mode that must be off. Access that a group has is taken to be meant.
    forbidden: int
    # How etcd uses it, as for `os.access`.
    use: int


def find_open_files(setup: Setup, data: Data, backup_folder: str) -> tuple[OpenFile, ...]:
    files = _open_files(setup, data, backup_folder)
    return tuple(OpenFile(file.path, bool(os.stat(file.path).st_mode & stat.S_IWOTH)) for file in files)


def close_open_files(setup: Setup, data: Data, backup_folder: str) -> list[str]:
    """Close the files, and return their paths. If etcd's user would lose its access, it becomes the owner."""
    files = _open_files(setup, data, backup_folder)
    for file in files:
        mode = stat.S_IMODE(os.stat(file.path).st_mode)
        os.chmod(file.path, mode & ~file.forbidden)
        if file.use and unusable_files(setup, {file.path: file.use}):
            set_owner(file.path, setup.user)
    return [file.path for file in files]


def _open_files(setup: Setup, data: Data, backup_folder: str) -> list[_File]:
    """A file that has two roles, such as a certificate with its key, counts with the first."""
    found: dict[str, _File] = {}
    for file in (*_of_tls(setup), *_of_data(data), *_of_backups(backup_folder), *_of_settings(setup)):
        if _is_open(file):
            found.setdefault(os.path.realpath(file.path), file)
    return list(found.values())


def _of_tls(setup: Setup) -> Iterator[_File]:
    settings = with_client_files(setup)
    keys = [_File(settings[key], _SECRET, _use_of(key)) for key in KEY_KEYS if key in settings]
    for key in CA_KEYS:
        if key in settings:
            keys += (_File(path, _SECRET, _UNUSED) for path in ca_key_files(settings[key]))
    for option in settings.get("ETCD_AUTH_TOKEN", "").split(","):
        if option.startswith("priv-key="):
            keys += (_File(path, _SECRET, os.R_OK) for path in paths_in(option))
    for file in keys:
        yield file
        yield from (_File(path, _SECRET, _UNUSED) for path in glob.glob(f"{glob.escape(file.path)}{REPLACED}*"))
    for key in (*CA_KEYS, *CERT_KEYS):
        if key in settings:
            yield _File(settings[key], _PUBLIC, _use_of(key))
            yield _File(os.path.dirname(settings[key]), _PUBLIC, _UNUSED)


def _use_of(key: str) -> int:
    return _UNUSED if key.startswith("ETCDCTL_") else os.R_OK


def _of_data(data: Data) -> Iterator[_File]:
    if not data.exists:
        return
    log = log_folder(data)
    snap = f"{data.path}/member/snap"
    for folder in (data.path, f"{data.path}/member", snap, log):
        yield _File(folder, _PUBLIC, os.R_OK | os.W_OK)
    for path in (*sorted(glob.glob(f"{glob.escape(snap)}/*")), *wal.segments(log)):
        yield _File(path, _SECRET, os.R_OK | os.W_OK)


def _of_backups(folder: str) -> Iterator[_File]:
    yield _File(folder, _PUBLIC, _UNUSED)
    yield from (_File(path, _SECRET, _UNUSED) for path in sorted(glob.glob(f"{glob.escape(folder)}/*.db")))


def _of_settings(setup: Setup) -> Iterator[_File]:
    """Whoever can change these decides what runs with etcd's rights."""
    return (_File(path, _PUBLIC, _UNUSED) for path in (*setup.files, setup.static_pod) if path)


def _is_open(file: _File) -> bool:
    if not os.path.isabs(file.path):
        return False
    try:
        mode = os.stat(file.path).st_mode
    except OSError:
        # It does not exist, or etcd has just purged it.
        return False
    # In a folder with the sticky bit, such as /tmp, nobody can replace another's file.
    return bool(mode & file.forbidden) and not mode & stat.S_ISVTX and _can_be_reached(file.path)


def _can_be_reached(path: str) -> bool:
    folder = os.path.realpath(path)
    while folder != "/":
        folder = os.path.dirname(folder)
        if not os.stat(folder).st_mode & stat.S_IXOTH:
            return False
    return True
