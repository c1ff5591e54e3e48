"""Finding the writes of damaged pages elsewhere: on pages that the tree no longer leads to, and in a backup.

Either may hold a write that a compaction has dropped since, together with the deletion of its key. A write is never
added between two others, so one that any page or backup passes over is known to be dropped. For the rest, it is open.
"""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator, Sequence

from ..._model.salvage.member_files import Revisions
from ..._storage.bolt import BoltFile
from ..._storage.writes import StoredWrite, is_place, place_of, read_write, readable_writes

_PAGE_NUMBER_SIZE = 8


def stray_writes(database: BoltFile, lost: Sequence[Revisions], backup: BoltFile | None) -> Iterator[StoredWrite]:
    """The writes in these ranges, in order. Only a few pages are in memory at a time."""
    if not lost:
        return
    waiting = _pages_in(database, lost)
    # For each source that spans the present place: its next write's place, a number to break ties, and the rest.
    sources: list[tuple[bytes, int, StoredWrite, Iterator[StoredWrite]]] = []
    numbers = itertools.count()

    def advance(writes: Iterator[StoredWrite]) -> None:
        write = next(writes, None)
        if write:
            heapq.heappush(sources, (write.place, next(numbers), write, writes))

    if backup:
        advance(readable_writes(backup, place_of(lost[0].first)))
    while sources or waiting:
        if waiting and (not sources or waiting[-1][:-_PAGE_NUMBER_SIZE] <= sources[0][0]):
            advance(_writes_on(database, int.from_bytes(waiting.pop()[-_PAGE_NUMBER_SIZE:], "big")))
            continue
        place = sources[0][0]
        holders = []
        while sources and sources[0][0] == place:
            holders.append(heapq.heappop(sources))
        is_passed_over = bool(sources)
        write = holders[0][2]
        if not is_passed_over and _overlaps(lost, write.revision, write.revision):
            yield write
        for holder in holders:
            advance(holder[3])


def _pages_in(database: BoltFile, lost: Sequence[Revisions]) -> list[bytes]:
    """Each page as the place of its first write and its number, which takes little memory. The last place is first."""
    pages = []
    for number, entries in database.leaves():
        first = entries[0].key
        last = entries[-1].key
        if is_place(first) and _overlaps(lost, int.from_bytes(first[:8], "big"), int.from_bytes(last[:8], "big")):
            pages.append(first + number.to_bytes(_PAGE_NUMBER_SIZE, "big"))
    return sorted(pages, reverse=True)


def _writes_on(database: BoltFile, page: int) -> Iterator[StoredWrite]:
    """None at all if one is broken, as the page would seem to pass over that one."""
    writes = [read_write(database, entry) for entry in database.leaf(page)]
    return filter(None, writes if all(writes) else ())


def _overlaps(lost: Sequence[Revisions], first: int, last: int) -> bool:
    return any(one.overlaps(first, last) for one in lost)
