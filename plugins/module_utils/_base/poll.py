"""Waiting by polling against a deadline."""

from __future__ import annotations

import time
from collections.abc import Iterator


def attempts(seconds: float, interval: float = 0.05) -> Iterator[float]:
    """Yield the time left, at least once, until it runs out. Code after the loop handles the time-out."""
    deadline = time.monotonic() + seconds
    while True:
        yield max(deadline - time.monotonic(), 0.0)
        if time.monotonic() >= deadline:
            return
        time.sleep(interval)
