"""Writing a new bbolt file from entries that come in order, and pointing a copy of one to another of its trees."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import IO

from .bolt import (
    BRANCH,
    BRANCH_ELEMENT,
    BUCKET_HEADER,
    ELEMENT_SIZE,
    IS_BUCKET,
    LEAF,
    LEAF_ELEMENT,
    META,
    PAGE_HEADER,
    checksum_of_meta,
)

_PAGE_SIZE = 4096
_MAGIC = 0xED0CDAED
_FORMAT = 2
_META_FLAG = 4
# With this in the place of its free list, bbolt finds the free pages itself.
_NO_FREE_LIST = 2**64 - 1
_CHILDREN = 100
# bbolt panics when it rebalances below a branch that has fewer children.
_FEWEST_CHILDREN = 2


def write_database(path: str, buckets: Mapping[bytes, Iterable[tuple[bytes, bytes]]]) -> None:
    """Each bucket has keys and values, in the order of the keys. The buckets are read in the order given."""
    with open(path, "wb") as file:
        file.seek(2 * _PAGE_SIZE)
        roots = {name: BUCKET_HEADER.pack(_write_tree(file, entries), 0) for name, entries in buckets.items()}
        root = _write_leaf(file, sorted(roots.items()), IS_BUCKET)
        write_metas(file, _PAGE_SIZE, root, file.tell() // _PAGE_SIZE)


def write_metas(file: IO[bytes], page_size: int, root: int, pages: int) -> None:
    for number in (0, 1):
        meta = META.pack(_MAGIC, _FORMAT, page_size, 0, root, 0, _NO_FREE_LIST, pages, number)
        page = PAGE_HEADER.pack(number, _META_FLAG, 0, 0) + meta + checksum_of_meta(meta)
        file.seek(number * page_size)
        file.write(page.ljust(page_size, b"\0"))


def _write_tree(file: IO[bytes], entries: Iterable[tuple[bytes, bytes]]) -> int:
    """Return the root page. Only the pages that have no parent yet are kept in memory."""
    # For each height in the tree, the first key and the number of each such page.
    levels: list[list[tuple[bytes, int]]] = [[]]
    leaf: list[tuple[bytes, bytes]] = []
    used = PAGE_HEADER.size
    for key, value in entries:
        size = ELEMENT_SIZE + len(key) + len(value)
        if leaf and used + size > _PAGE_SIZE:
            _add_child(file, levels, 0, (leaf[0][0], _write_leaf(file, leaf)))
            leaf = []
            used = PAGE_HEADER.size
        leaf.append((key, value))
        used += size
    top = (leaf[0][0] if leaf else b"", _write_leaf(file, leaf))
    for waiting in levels:
        if waiting:
            top = _write_branch(file, [*waiting, top])
    return top[1]


def _add_child(file: IO[bytes], levels: list[list[tuple[bytes, int]]], height: int, child: tuple[bytes, int]) -> None:
    if height == len(levels):
        levels.append([])
    levels[height].append(child)
    if len(levels[height]) == _CHILDREN + _FEWEST_CHILDREN:
        branch = _write_branch(file, levels[height][:_CHILDREN])
        del levels[height][:_CHILDREN]
        _add_child(file, levels, height + 1, branch)


def _write_leaf(file: IO[bytes], entries: Sequence[tuple[bytes, bytes]], flags: int = 0) -> int:
    elements = []
    distance = len(entries) * ELEMENT_SIZE
    for key, value in entries:
        elements.append(LEAF_ELEMENT.pack(flags, distance, len(key), len(value)))
        distance += len(key) + len(value) - ELEMENT_SIZE
    return _write_page(file, LEAF, elements, (key + value for key, value in entries))


def _write_branch(file: IO[bytes], children: Sequence[tuple[bytes, int]]) -> tuple[bytes, int]:
    elements = []
    distance = len(children) * ELEMENT_SIZE
    for key, page in children:
        elements.append(BRANCH_ELEMENT.pack(distance, len(key), page))
        distance += len(key) - ELEMENT_SIZE
    return children[0][0], _write_page(file, BRANCH, elements, (key for key, dummy in children))


def _write_page(file: IO[bytes], flags: int, elements: Sequence[bytes], contents: Iterable[bytes]) -> int:
    number = file.tell() // _PAGE_SIZE
    body = b"".join((*elements, *contents))
    size = PAGE_HEADER.size + len(body)
    file.write(PAGE_HEADER.pack(number, flags, len(elements), (size - 1) // _PAGE_SIZE))
    file.write(body + bytes(-size % _PAGE_SIZE))
    return number
