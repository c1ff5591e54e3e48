"""Work that goes on in a thread."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T]) -> Future[T]:
    """Run the work in a daemon thread, so that the process can exit without waiting for the result."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


@contextmanager
def repeating(work: Callable[[], None], interval: float, patience: float | None = None) -> Iterator[threading.Event]:
    """Do the work after each interval for as long as the block lasts. The event is set when the block has ended.

    Work that is under way at the end is waited for, at most for `patience` seconds if that is given.
    """
    ended = threading.Event()

    def run() -> None:
        while not ended.wait(interval):
            work()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield ended
    finally:
        ended.set()
        thread.join(patience)
