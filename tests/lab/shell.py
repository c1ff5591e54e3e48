"""Running commands, waiting and doing things at once."""

from __future__ import annotations

import shlex
import subprocess
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class LabError(Exception):
    """The lab could not do what a test asked for."""


def run(*command: object, check: bool = True, **options: Any) -> subprocess.CompletedProcess[str]:
    """Run a command and capture its text. A failure carries the output."""
    words = [str(word) for word in command]
    if options.get("input") is None:
        options["stdin"] = subprocess.DEVNULL
    try:
        done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="surrogateescape", **options)
    except FileNotFoundError as error:
        raise LabError(f"{error.filename} is missing: run `make setup`") from error
    if check and done.returncode:
        raise LabError(f"`{shlex.join(words)}` exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done


def wait_until(probe: Callable[[], T | None], what: str, timeout: float = 60, interval: float = 0.05) -> T:
    """Return the first true value of ``probe``, or fail at the deadline."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise LabError(f"Waited {timeout:g} s in vain for {what}")
        time.sleep(interval)
    return value


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    with ThreadPoolExecutor(max_workers=16) as pool:
        return list(pool.map(work, items))
