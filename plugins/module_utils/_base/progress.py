"""Figures on long work, in a file that the controller reads while it waits for the step."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from .background import repeating
from .errors import QuorateError
from .files import write_file

# Empty where nobody reads, as in a public module.
PROGRESS_FILE: ContextVar[str] = ContextVar("progress_file", default="")
_INTERVAL = 2


@contextmanager
def measuring(what: str, done: Callable[[], int], total: int) -> Iterator[None]:
    """`what` begins the sentence, as in "The snapshot has". The figures are bytes."""
    path = PROGRESS_FILE.get()
    if not path:
        yield
        return

    def write() -> None:
        with suppress(OSError, QuorateError):
            write_file(path, f"{what} {min(done(), total) / 1e6:.0f} of about {total / 1e6:.0f} MB.")

    try:
        with repeating(write, _INTERVAL):
            yield
    finally:
        with suppress(OSError):
            os.unlink(path)
