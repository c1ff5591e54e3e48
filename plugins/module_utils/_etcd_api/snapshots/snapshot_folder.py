"""The folder that snapshots are kept in: the room for one more, and files that appear whole or not at all."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterator

from ..._base.errors import QuorateError

_PARTIAL = ".etcd-snapshot-partial-"
# The folder often shares a disk with etcd, which allocates its log 64 MB at a time.
_RESERVE = 128 * 2**20


def check_space(folder: str, size: int, needer: str = "The snapshot") -> None:
    nearest = folder
    while not os.path.lexists(nearest):
        nearest = os.path.dirname(nearest)
    if not os.path.isdir(nearest):
        raise QuorateError(f"{nearest} is not a folder. Give a folder for the snapshots.")
    free = shutil.disk_usage(nearest).free
    if free < size + _RESERVE:
        raise QuorateError(
            f"{folder} has {free >> 20} MiB free. {needer} needs {(size >> 20) + 1} MiB, and {_RESERVE >> 20} MiB "
            "must stay free for etcd. Make room, or give a folder on another disk."
        )


@contextlib.contextmanager
def partial_file(folder: str) -> Iterator[str]:
    """A path to write to, in a private subfolder that is locked for as long as this process uses it."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    private = tempfile.mkdtemp(prefix=_PARTIAL, dir=folder)
    try:
        with open(os.path.join(private, "lock"), "w") as lock:
            with contextlib.suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield os.path.join(private, "snapshot")
    finally:
        shutil.rmtree(private, ignore_errors=True)


def publish(partial: str, path: str) -> None:
    """Give the file its name, so that it survives a power loss before older ones are deleted."""
    os.chmod(partial, 0o600)
    _sync(partial)
    os.rename(partial, path)
    _sync(os.path.dirname(path))


def clear_leftovers(folder: str) -> None:
    """Delete what killed runs left behind, and nothing of a run that is still writing."""
    if not os.path.isdir(folder):
        return
    for name in os.listdir(folder):
        private = os.path.join(folder, name)
        if name.startswith(_PARTIAL) and not os.path.islink(private) and _is_left_over(private):
            shutil.rmtree(private, ignore_errors=True)


def _is_left_over(private: str) -> bool:
    try:
        if not os.path.exists(os.path.join(private, "lock")):
            return time.time() - os.stat(private).st_mtime > 60
        with open(os.path.join(private, "lock"), "r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
