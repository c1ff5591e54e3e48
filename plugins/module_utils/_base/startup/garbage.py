"""Keeping Python's garbage collector out of work that builds many objects and frees none."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# New objects between two collections. Python's own 700 has it walk the heap again and again while code is compiled.
_THRESHOLD = 500_000


@contextmanager
def rare_collections() -> Iterator[None]:
    usual = gc.get_threshold()
    gc.set_threshold(_THRESHOLD)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
