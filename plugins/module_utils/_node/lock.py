"""The lock that keeps two runs from changing one cluster at once.

It is a file on each host, so it works without quorum and under an alarm. It lies in /run and counts in monotonic
time, so neither a reboot nor a clock change can leave it stuck.
"""

from __future__ import annotations

import fcntl
import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from .._errors import QuorateError

FOLDER = "/run/quorate-etcd"


@dataclass(frozen=True)
class Lock:
    """Who took the lock last. It is free once `seconds_left` is 0."""

    token: str = ""
    holder: str = ""
    seconds_left: float = 0


@dataclass(frozen=True)
class Claim:
    """One run's identity."""

    token: str
    holder: str
    ttl: float


def read_lock(name: str) -> Lock:
    try:
        with open(f"{FOLDER}/{name}.lock", encoding="utf-8") as file:
            stored = json.load(file)
        return Lock(stored["token"], stored["holder"], round(max(stored["expires"] - time.monotonic(), 0), 3))
    except (OSError, ValueError, KeyError):
        return Lock()


def take(name: str, claim: Claim) -> bool:
    with _exclusive():
        lock = read_lock(name)
        if lock.seconds_left and lock.token != claim.token:
            return False
        _write(name, claim, claim.ttl)
        return True


def renew(name: str, claim: Claim) -> None:
    """A lapsed lock may be renewed as long as nobody else has taken it: then nobody else has changed anything."""
    with _exclusive():
        lock = read_lock(name)
        if lock.token != claim.token:
            cause = f"{lock.holder} has taken it" if lock.token else "the host has restarted"
            raise QuorateError(f"This run has lost its lock: {cause}. Run it again, and it will observe afresh.")
        _write(name, claim, claim.ttl)


def release(name: str, claim: Claim) -> None:
    with _exclusive():
        if read_lock(name).token == claim.token:
            _write(name, claim, 0)


@contextmanager
def held(name: str, claim: Claim) -> Iterator[None]:
    """Check that the lock is still this run's, and keep it fresh for as long as the work lasts."""
    renew(name, claim)
    done = threading.Event()

    def keep_fresh() -> None:
        while not done.wait(claim.ttl / 4):
            with suppress(QuorateError, OSError):
                renew(name, claim)

    thread = threading.Thread(target=keep_fresh, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        with suppress(QuorateError, OSError):
            renew(name, claim)


@contextmanager
def _exclusive() -> Iterator[None]:
    os.makedirs(FOLDER, 0o700, exist_ok=True)
    folder = os.open(FOLDER, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _write(name: str, claim: Claim, seconds: float) -> None:
    path = f"{FOLDER}/{name}.lock"
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        json.dump({"token": claim.token, "holder": claim.holder, "expires": time.monotonic() + seconds}, file)
    os.replace(f"{path}.new", path)
