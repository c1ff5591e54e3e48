"""The lock that keeps two runs from changing one cluster at once.

It is a file on each host, so it works without quorum and under an alarm. It lies in /run and counts in monotonic
time, so neither a reboot nor a clock change can leave it stuck. Only an extended lock has a copy on disk, because the
work for which it is extended may reboot the host.

The copy of an extended lock, `/var/lib/quorate-etcd/SERVICE.lock`, is read only after a reboot. It is JSON with
`token`, `holder`, `expires` and `process`.
"""

from __future__ import annotations

import fcntl
import json
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ..._base.background import repeating
from ..._base.errors import QuorateError
from ..._base.files import write_file
from ..._base.folders import RUN_FOLDER, STATE_FOLDER
from ..._model.lock import LONGEST_STEP, Lock, LockClaim, LockExtension


class _LockFile(NamedTuple):
    token: str = ""
    holder: str = ""
    # The moment at which the lock ends or has ended, by the monotonic clock.
    expires: float = 0
    # Only an extended lock names its run's process.
    process: str = ""


def read_lock(name: str) -> Lock:
    stored = _read(name)
    seconds_left = round(max(stored.expires - time.monotonic(), 0), 3)
    extension = LockExtension(stored.process, (_path(name), _copy_path(name))) if stored.process else None
    return Lock(stored.token, stored.holder, seconds_left, extension)


def take(name: str, claim: LockClaim, free_since: float = math.inf) -> bool:
    """With `free_since`, it is taken only if no other run has held it at any moment since then."""
    with _exclusive():
        stored = _read(name)
        if stored.token != claim.token and stored.expires > min(free_since, time.monotonic()):
            return False
        _write(name, claim, claim.ttl)
        return True


def renew(name: str, claim: LockClaim) -> None:
    """A lapsed lock may be renewed as long as nobody else has taken it: then nobody else has changed anything."""
    with _exclusive():
        lock = read_lock(name)
        if lock.token != claim.token:
            cause = f"{lock.holder} has taken it" if lock.token else "the host has restarted"
            raise QuorateError(f"This run has lost its lock: {cause}. Run the same command again.")
        _write(name, claim, claim.ttl)


def extend(name: str, claim: LockClaim, process: str) -> None:
    """The extension ends when the run takes, renews or releases the lock."""
    with _exclusive():
        lock = read_lock(name)
        if lock.token != claim.token and lock.seconds_left:
            raise QuorateError(f"This host is locked by {lock.holder}.")
        _write(name, claim, LONGEST_STEP, process)
        # The copy is read only after a reboot, when the monotonic clock has started at 0 again.
        copy = _LockFile(claim.token, claim.holder, LONGEST_STEP, process)
        write_file(_copy_path(name), json.dumps(copy._asdict()), mode=0o600)


def release(name: str, claim: LockClaim) -> None:
    with _exclusive():
        if read_lock(name).token == claim.token:
            _write(name, claim, 0)


@contextmanager
def held(name: str, claim: LockClaim) -> Iterator[None]:
    """Check that the lock is still this run's, and keep it fresh for as long as the work lasts."""
    renew(name, claim)

    def keep_fresh() -> None:
        with suppress(QuorateError, OSError):
            renew(name, claim)

    try:
        with repeating(keep_fresh, claim.ttl / 4):
            yield
    finally:
        keep_fresh()


@contextmanager
def _exclusive() -> Iterator[None]:
    os.makedirs(RUN_FOLDER, 0o700, exist_ok=True)
    folder = os.open(RUN_FOLDER, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _read(name: str) -> _LockFile:
    for path in (_path(name), _copy_path(name)):
        with suppress(OSError, ValueError, KeyError), open(path, encoding="utf-8") as file:
            stored = json.load(file)
            return _LockFile(stored["token"], stored["holder"], stored["expires"], stored.get("process", ""))
    return _LockFile()


def _write(name: str, claim: LockClaim, seconds: float, process: str = "") -> None:
    path = _path(name)
    stored = _LockFile(claim.token, claim.holder, time.monotonic() + seconds, process)
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        json.dump(stored._asdict(), file)
    os.replace(f"{path}.new", path)
    # The copy of an earlier extension would lock the host again after a reboot. A read-only disk must not stop a run.
    with suppress(OSError):
        os.unlink(_copy_path(name))


def _path(name: str) -> str:
    return f"{RUN_FOLDER}/{name}.lock"


def _copy_path(name: str) -> str:
    return f"{STATE_FOLDER}/{name}.lock"
