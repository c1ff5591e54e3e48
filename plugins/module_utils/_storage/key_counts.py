"""Counting the keys of a database by their prefixes, in a bounded amount of memory."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from .._base.masking import without_control_characters
from .._model.salvage.rebuilt import Prefix
from .bolt import BoltFile
from .writes import WRITES, StoredWrite, readable_writes

# Up to the second slash that is not the first character, as in /registry/pods/.
_PREFIX = re.compile(rb"/?(?:[^/]{0,100}/){0,2}")
_MOST_PREFIXES = 10_000
# A database with more writes is read several times, each time for a share of its keys.
_WRITES_AT_ONCE = 300_000
LONGEST_NAME = 200
_NAMED_PREFIXES = 8
_NAMED_KEYS = 10


class KeyCounts(NamedTuple):
    keys: int
    largest_prefixes: tuple[Prefix, ...]
    # Of the keys whose last write is marked: their number, and the first few.
    marked: int
    first_marked: tuple[str, ...]


def count_by_prefix(database: BoltFile, is_marked: Callable[[StoredWrite], bool] = lambda write: False) -> KeyCounts:
    by_prefix: Counter[bytes] = Counter()
    marked = 0
    first_marked: list[bytes] = []
    for share in _shares(database):
        # A key is known by its hash. The value is its prefix, of which one object serves all its keys.
        present: dict[int, bytes] = {}
        prefixes: dict[bytes, bytes] = {}
        # The place of each marked key's last write.
        places: dict[int, bytes] = {}
        for write in share:
            key = hash(write.key)
            places.pop(key, None)
            if not write.is_put:
                present.pop(key, None)
                continue
            prefix = _prefix_of(write.key)
            if len(prefixes) < _MOST_PREFIXES:
                prefixes.setdefault(prefix, prefix)
            present[key] = prefixes.get(prefix, b"")
            if is_marked(write):
                places[key] = write.place
        by_prefix.update(present.values())
        marked += len(places)
        first_places = sorted(places.values())[:_NAMED_KEYS]
        first_marked += (next(readable_writes(database, place)).key for place in first_places)
    largest = tuple(Prefix(printable(text), keys) for text, keys in by_prefix.most_common(_NAMED_PREFIXES))
    named = tuple(map(printable, sorted(first_marked)[:_NAMED_KEYS]))
    return KeyCounts(sum(by_prefix.values()), largest, marked, named)


def printable(key: bytes) -> str:
    """A key is any bytes, and must not move a terminal's cursor or begin a line of its own."""
    text = key[:LONGEST_NAME].decode("utf-8", "backslashreplace")
    return without_control_characters(text).replace("\t", "\\t")


def _prefix_of(key: bytes) -> bytes:
    found = _PREFIX.match(key)
    return found.group() if found else b""


def _shares(database: BoltFile) -> Iterator[Iterator[StoredWrite]]:
    count = 1 + sum(1 for dummy in database.walk(WRITES)) // _WRITES_AT_ONCE
    for number in range(count):
        yield (write for write in readable_writes(database) if hash(write.key) % count == number)
