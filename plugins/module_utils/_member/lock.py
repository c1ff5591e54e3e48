"""The lock that keeps two runs from changing one cluster at once.

It is a file on each host, so it works without quorum and under an alarm. It lies in /run and counts in monotonic
time, so neither a reboot nor a clock change can leave it stuck.
"""

from __future__ import annotations

import fcntl
import json
import math
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .._base.background import repeating
from .._base.errors import QuorateError
from .._base.folders import RUN_FOLDER
from .._model.lock import Lock, LockClaim


def read_lock(name: str) -> Lock:
    token, holder, expires = _read(name)
    return Lock(token, holder, round(max(expires - time.monotonic(), 0), 3))


def take(name: str, claim: LockClaim, free_since: float = math.inf) -> bool:
    """With `free_since`, it is taken only if no other run has held it at any moment since then."""
    with _exclusive():
        token, _, expires = _read(name)
        if token != claim.token and expires > min(free_since, time.monotonic()):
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


def _read(name: str) -> tuple[str, str, float]:
    """The token, the holder, and the moment at which the lock ends or has ended."""
    try:
        with open(f"{RUN_FOLDER}/{name}.lock", encoding="utf-8") as file:
            stored = json.load(file)
        return stored["token"], stored["holder"], stored["expires"]
    except (OSError, ValueError, KeyError):
        return "", "", 0


def _write(name: str, claim: LockClaim, seconds: float) -> None:
    path = f"{RUN_FOLDER}/{name}.lock"
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        json.dump({"token": claim.token, "holder": claim.holder, "expires": time.monotonic() + seconds}, file)
    os.replace(f"{path}.new", path)
