"""A lab's folder and cgroup, and the removal of those whose owner has died."""

from __future__ import annotations

import fcntl
import itertools
import os
import secrets
import shutil
from pathlib import Path

from . import cache
from .cgroups import Cgroup

ROOT = Path("/var/tmp/quorate-lab")


class Workspace:
    """The owner holds a lock on the folder, which the kernel releases however the owner ends."""

    def __init__(self) -> None:
        self.name = f"{os.getpid()}-{secrets.token_hex(2)}"
        self.cgroup = Cgroup.of_lab(self.name)
        self.disk = ROOT / self.name
        self.memory = self.disk / "memory"
        self._numbers = itertools.count(1)
        with cache.locked(ROOT / "lock"):
            self.disk.mkdir(mode=0o700)
            self._lock = os.open(self.disk, os.O_RDONLY)
            fcntl.flock(self._lock, fcntl.LOCK_EX)
        self.memory.mkdir()

    def scratch(self, purpose: str) -> Path:
        """A new empty folder that goes with the lab."""
        folder = self.memory / f"{purpose}-{next(self._numbers)}"
        folder.mkdir()
        return folder

    def remove(self) -> None:
        with cache.locked(ROOT / "lock"):
            _remove(self.name)
            os.close(self._lock)


def clean() -> list[str]:
    """Remove abandoned labs and return their names. Live ones are left alone."""
    with cache.locked(ROOT / "lock"):
        names = [folder.name for folder in ROOT.iterdir() if folder.is_dir() and _is_abandoned(folder)]
        for name in names:
            _remove(name)
    return names


def _is_abandoned(folder: Path) -> bool:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    finally:
        os.close(descriptor)
    return True


def _remove(name: str) -> None:
    Cgroup.of_lab(name).destroy()
    shutil.rmtree(ROOT / name)
