"""What is slow to make is made once, outside the checkout."""

from __future__ import annotations

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from . import namespaces


def root() -> Path:
    return Path(os.environ.get("QUORATE_CACHE") or "~/.cache/quorate-etcd").expanduser().absolute()


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep out other processes and threads that lock the same path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def folder(name: str, build: Callable[[Path], object]) -> Path:
    """Return a cached folder, letting ``build`` fill it first if need be. It appears whole or not at all."""
    target = root() / name
    if target.exists():
        return target
    draft = root() / "drafts" / name.replace("/", "-")
    with locked(draft.with_name(draft.name + ".lock")):
        if not target.exists():
            if draft.exists():
                shutil.rmtree(draft)
            draft.mkdir()
            with namespaces.machine_network():
                build(draft)
            target.parent.mkdir(parents=True, exist_ok=True)
            # Ordinary users on the hosts read these, whatever the builder's umask.
            target.parent.chmod(0o755)
            draft.chmod(0o755)
            draft.rename(target)
    return target
