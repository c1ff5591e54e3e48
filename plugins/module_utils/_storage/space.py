"""What fills a database. The file is only read, and etcd may be running on it.

A snapshot would need as much disk again, and makes a full database grow while it is streamed. So this walks the live
file, from the newest write to the oldest. A stored write never changes, so the walk can go on in a newer tree whenever
etcd has reused a page of the old one.
"""

from __future__ import annotations

import collections
import heapq
from collections.abc import Iterator, Mapping
from typing import IO, NamedTuple

from .._base.errors import QuorateError
from .._model.inspection.space import LargeKey, RewrittenKey, Space
from .bolt import ELEMENT_SIZE, BoltFile, BoltGap
from .key_counts import printable
from .meta import FINISHED_COMPACTION_KEY, META_BUCKET, stored_number
from .prefix_sizes import PrefixSizes
from .writes import WRITES, WriteHead, read_head

_LISTED_KEYS = 10
# The old revisions of so many keys are counted. Beyond that, the keys with the fewest are forgotten.
_MOST_REWRITTEN = 50_000
# A key's old revisions are kept as one number, which has their count above their size.
_ONE_REVISION = 1 << 40
# A walk that finds its next page reused so often in a row takes it for damaged.
_ATTEMPTS = 20


class SeenKeys:
    """A set of keys that takes six bytes for each, where Python's own would take over a hundred."""

    def __init__(self) -> None:
        self._shelves = [bytearray() for dummy in range(1 << 16)]

    def has_met(self, key: bytes, remember: bool) -> bool:
        """Whether the key has been remembered before."""
        digest = hash(key).to_bytes(8, "little", signed=True)
        shelf = self._shelves[digest[0] << 8 | digest[1]]
        if digest[2:] in shelf:
            return True
        if remember:
            shelf += digest[2:]
        return False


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
        """A running member may reuse a page during the walk. Then the walk goes on in the member's newest tree."""
        before = None
        attempts = 0
        while True:
            for key, head in self._heads_before(before):
                if head:
                    before = key
                    attempts = 0
                    yield head
                elif attempts < _ATTEMPTS and self._database.has_changed:
                    break
                else:
                    self.unreadable += 1
            else:
                return
            attempts += 1
            self._read_in_earlier_trees = self.bytes_of_pages
            self._database = BoltFile(self._file)

    def _heads_before(self, before: bytes | None) -> Iterator[tuple[bytes, WriteHead | None]]:
        """What cannot be read has no head."""
        for item in self._database.walk(WRITES, backwards=True, before=before):
            if isinstance(item, BoltGap):
                yield b"", None
            else:
                yield item.key, read_head(self._database, item)


class Tally(NamedTuple):
    prefixes: PrefixSizes
    # Both have a figure and the key, the highest first.
    largest: list[tuple[int, bytes]]
    rewritten: list[tuple[int, bytes]]


def measure_space(file: IO[bytes]) -> Space:
    size, compacted, of_other_buckets = _outline(file)
    walk = NewestFirst(file)
    tally = _count(walk, compacted)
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
            compacted = stored_number(database.bucket(META_BUCKET).get(FINISHED_COMPACTION_KEY, b""))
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


def _count(walk: NewestFirst, compacted: int) -> Tally:
    """The first write that is met of a key is its present state, and all further ones are old revisions."""
    prefixes = PrefixSizes()
    largest = [(-1, b"")] * _LISTED_KEYS
    seen = SeenKeys()
    old_of_key: dict[bytes, int] = {}
    for key, revision, version, value_size, stored_size in walk:
        if not key:
            continue
        size = stored_size + ELEMENT_SIZE
        sizes = prefixes.of_key(key)
        is_deletion = not version
        # A key's first put follows no other put, and a compaction leaves one write of each key.
        may_have_older = is_deletion or (version > 1 and revision > compacted)
        if seen.has_met(key, may_have_older):
            sizes.old += size
            old_of_key[key] = old_of_key.get(key, 0) + _ONE_REVISION + size
            if len(old_of_key) > _MOST_REWRITTEN:
                old_of_key = {key: old for old, key in _most_rewritten(old_of_key, _MOST_REWRITTEN // 10)}
        elif is_deletion:
            sizes.old += size
        else:
            sizes.keys += 1
            sizes.live += size
            if value_size > largest[0][0]:
                heapq.heapreplace(largest, (value_size, key))
    largest = [(value_size, key) for value_size, key in sorted(largest, reverse=True) if key]
    return Tally(prefixes, largest, _most_rewritten(old_of_key, _LISTED_KEYS))


def _most_rewritten(old_of_key: Mapping[bytes, int], count: int) -> list[tuple[int, bytes]]:
    return [(old_of_key[key], key) for key in sorted(old_of_key, key=old_of_key.__getitem__, reverse=True)[:count]]
