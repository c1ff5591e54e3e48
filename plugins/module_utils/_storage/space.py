"""What fills a database. The file is only read, and etcd may be running on it.

A snapshot would need as much disk again, and makes a full database grow while it is streamed. So this walks the live
file, from the newest write to the oldest. A stored write never changes, so the walk can go on in a newer tree whenever
etcd has reused a page of the old one.
"""

from __future__ import annotations

import collections
import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from .._base.errors import QuorateError
from .._model.inspection.space import LargeKey, RewrittenKey, Space
from .bolt import ELEMENT_SIZE, BoltFile, BoltGap
from .key_counts import printable
from .prefix_sizes import PrefixSizes
from .writes import WRITES, WriteHead, read_head

_LISTED_KEYS = 10
# So many bytes are spent on the keys that have old revisions. With more, each walk counts a share of the keys.
_MEMORY = 70_000_000
_MEMORY_OF_A_KEY = 150
# A key's old revisions are kept as one number, which has their count above their size.
_ONE_REVISION = 1 << 40
# A walk that finds its next page reused so often in a row takes it for damaged.
_ATTEMPTS = 20


class _OutOfMemory(Exception):
    pass


class NewestFirst:
    """One walk through the writes. It also counts what it has read."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._database = BoltFile(file)
        self._read_in_earlier_trees = 0
        self.unreadable = 0

    @property
    def bytes_of_pages(self) -> int:
        return self._read_in_earlier_trees + self._database.bytes_read

    def __iter__(self) -> Iterator[WriteHead]:
        before = None
        attempts = 0
        while True:
            for item in self._database.walk(WRITES, backwards=True, before=before):
                if not isinstance(item, BoltGap):
                    head = read_head(self._database, item)
                    if head:
                        before = item.key
                        attempts = 0
                        yield head
                        continue
                if attempts < _ATTEMPTS and self._database.has_changed:
                    attempts += 1
                    break
                self.unreadable += 1
            else:
                return
            self._read_in_earlier_trees = self.bytes_of_pages
            self._database = BoltFile(self._file)


@dataclass
class Tally:
    prefixes: PrefixSizes = field(default_factory=PrefixSizes)
    # Both have a figure and the key.
    largest: list[tuple[int, bytes]] = field(default_factory=list)
    rewritten: list[tuple[int, bytes]] = field(default_factory=list)

    def add(self, other: Tally) -> None:
        self.prefixes.add(other.prefixes)
        self.largest = heapq.nlargest(_LISTED_KEYS, self.largest + other.largest)
        self.rewritten = heapq.nlargest(_LISTED_KEYS, self.rewritten + other.rewritten)


def measure_space(file: IO[bytes]) -> Space:
    size, compacted, of_other_buckets = _outline(file)
    shares = 1
    while True:
        tally = Tally()
        try:
            for share in range(shares):
                walk = NewestFirst(file)
                tally.add(_count(walk, compacted, share, shares))
            break
        except _OutOfMemory:
            # The rest of the file is likely to be like the part that was read.
            shares *= min(max(math.ceil(1.1 * size / walk.bytes_of_pages), 2), 8)
    everything = tally.prefixes.of_all
    # A page is never quite full, so the keys share all that their pages take.
    of_writes = min(walk.bytes_of_pages, max(size - of_other_buckets, 0))
    scale = of_writes / everything.total if everything.total else 1
    old_revisions = int(everything.old * scale)
    in_use = min(of_writes + of_other_buckets, size)
    return Space(
        free_pages=size - in_use,
        old_revisions=old_revisions,
        live_values=in_use - old_revisions,
        keys=everything.keys,
        prefixes=tally.prefixes.largest_prefixes(scale),
        resources=tally.prefixes.largest_resources(scale),
        namespaces=tally.prefixes.largest_namespaces(scale),
        largest_keys=tuple(LargeKey(printable(key), value_size) for value_size, key in tally.largest),
        rewritten_keys=tuple(
            RewrittenKey(printable(key), old // _ONE_REVISION, int(old % _ONE_REVISION * scale))
            for old, key in tally.rewritten
        ),
        unreadable=walk.unreadable,
    )


def _outline(file: IO[bytes]) -> tuple[int, int, int]:
    """The database's size, the revision of its last compaction, and what its leases, accounts and the like take."""
    for dummy in range(_ATTEMPTS):
        database = BoltFile(file)
        if not database.metas:
            raise QuorateError("It is empty, or both of its meta pages are damaged.")
        try:
            of_other_buckets = _size_of_other_buckets(database)
            compacted = int.from_bytes(database.bucket(b"meta").get(b"finishedCompactRev", b"")[:8], "big")
        except ValueError as error:
            if database.has_changed:
                continue
            raise QuorateError(f"It is damaged: {error}.") from None
        return database.metas[0].pages * database.page_size, compacted, of_other_buckets
    raise QuorateError("It changes too fast to be read.")


def _size_of_other_buckets(database: BoltFile) -> int:
    """With the two meta pages. Every walk reads the root anew, which counts with the writes."""
    others = set(database.buckets()) - {WRITES}
    of_root = database.bytes_read
    for bucket in others:
        collections.deque(database.walk(bucket), maxlen=0)
    return 2 * database.page_size + database.bytes_read - (1 + len(others)) * of_root


def _count(walk: NewestFirst, compacted: int, share: int, shares: int) -> Tally:
    """The first write that is met of a key is its present state, and all further ones are old revisions."""
    tally = Tally(largest=[(-1, b"")] * _LISTED_KEYS)
    old_of_key: dict[bytes, int] = {}
    memory = 0
    for key, revision, version, value_size, stored_size in walk:
        if not key or (shares > 1 and hash(key) % shares != share):
            continue
        size = stored_size + ELEMENT_SIZE
        sizes = tally.prefixes.of_key(key)
        if key in old_of_key:
            sizes.old += size
            old_of_key[key] += _ONE_REVISION + size
            continue
        is_deletion = not version
        if is_deletion:
            sizes.old += size
        else:
            sizes.keys += 1
            sizes.live += size
            if value_size > tally.largest[0][0]:
                heapq.heapreplace(tally.largest, (value_size, key))
        # A key's first put follows no other put, and a compaction leaves one write of each key. Those need no memory.
        if is_deletion or (version > 1 and revision > compacted):
            old_of_key[key] = 0
            memory += _MEMORY_OF_A_KEY + len(key)
            if memory > _MEMORY:
                raise _OutOfMemory
    tally.largest = [(value_size, key) for value_size, key in tally.largest if key]
    tally.rewritten = heapq.nlargest(_LISTED_KEYS, ((old, key) for key, old in old_of_key.items() if old))
    return tally
