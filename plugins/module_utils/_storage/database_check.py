"""Reading a whole database: which of its states can be trusted, and where it is damaged."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import IO

from .._base import protobuf
from .._model.salvage.member_files import OPEN_END, Revisions, TreeReport
from .bolt import IS_BUCKET, BoltFile, BoltGap
from .meta import COMPACTION_KEYS, INDEX_KEY, META_BUCKET, stored_number
from .writes import WRITES, StoredWrite, ends_in_blank_page, is_place, walk_writes

LEASES = b"lease"
ALARMS = b"alarm"
AUTH = b"auth"
ACCOUNT_BUCKETS = (AUTH, b"authRoles", b"authUsers")
MEMBER_BUCKETS = (b"cluster", b"members", b"members_removed")
BUCKETS = (WRITES, META_BUCKET, LEASES, ALARMS, *ACCOUNT_BUCKETS, *MEMBER_BUCKETS)
# An empty database has the revision 1.
FIRST_WRITE = 2
# Beyond this many, the last range of lost revisions takes in all that follow.
_MOST_RANGES = 1000


def check_database(path: str) -> tuple[list[TreeReport], str]:
    """The states that hold anything, the newest first, and how the newest is damaged, as the end of a sentence."""
    with open(path, "rb") as file:
        return check_open_database(file)


def check_open_database(file: IO[bytes]) -> tuple[list[TreeReport], str]:
    database = BoltFile(file)
    if not database.size:
        return [], "it is empty"
    causes = [] if database.metas else ["both of its meta pages are unreadable"]
    trees = []
    for root in dict.fromkeys(meta.root for meta in database.metas):
        tree, cause = _check_tree(file, root)
        causes.append(cause)
        if tree:
            trees.append(tree)
            if tree.is_whole:
                break
    if not trees:
        trees = list(_trees_without_meta(file, database))
    elif trees[0].root != database.root and not trees[0].is_whole:
        trees = [_with_open_end(trees[0])]
    # Of two damaged states, the older has nothing that the newer and its free pages lack.
    trees = [tree for tree in trees if tree is trees[0] or tree.is_whole]
    return [tree for tree in trees if tree.revision > 1 or tree.index or not tree.is_whole], causes[0]


def compaction_of(database: BoltFile) -> int:
    """The revision of the last compaction that has begun."""
    meta = database.bucket(META_BUCKET)
    return max(stored_number(meta.get(key, b"")) for key in COMPACTION_KEYS)


def revision_of(database: BoltFile) -> int:
    """A compaction may have dropped the newest write, if that was a deletion."""
    newest = next(database.entries(WRITES, backwards=True), None)
    return max(FIRST_WRITE - 1, stored_number(newest.key) if newest else 0, compaction_of(database))


def _checked_writes(database: BoltFile, compacted: int) -> Iterator[StoredWrite | BoltGap]:
    """The writes in order, with a gap wherever some are missing or wrong. Since the compaction, none may be missing."""
    revision = 0
    sub_revision = 0
    for item in walk_writes(database):
        if isinstance(item, StoredWrite):
            page = item.offset // database.page_size
            if item.revision == revision:
                follows = item.sub_revision <= sub_revision + 1
            else:
                follows = item.revision == max(revision, compacted, 1) + 1 and not item.sub_revision
            if not follows and item.revision > compacted:
                yield BoltGap(page, f"does not follow the revision {revision}")
            revision = item.revision
            sub_revision = item.sub_revision
        yield item


def _check_tree(file: IO[bytes], root: int) -> tuple[TreeReport | None, str]:
    """No report if the root itself is lost."""
    database = BoltFile(file, root)
    try:
        names = list(database.buckets())
        # A defragmentation writes the bucket `meta` last, so its unfinished states lack it.
        if WRITES not in names or META_BUCKET not in names:
            raise ValueError("lacks etcd's buckets")
        meta = database.bucket(META_BUCKET)
    except ValueError as error:
        return None, f"its root page {root} {error}"
    tree = TreeReport(
        file.name, root, 0, stored_number(meta.get(INDEX_KEY, b"")), stored_number(meta.get(b"term", b""))
    )
    tree, gaps = _with_writes(replace(tree, compacted=compaction_of(database)), database)
    # A flipped bit in its name would make etcd begin a bucket anew, with no lease or with authentication off.
    lost_buckets = [name for name in (LEASES, *ACCOUNT_BUCKETS) if name not in names and set(names) - set(BUCKETS)]
    causes = [f"its page {gap.page} {gap.cause}" for gap in gaps[:1]]
    causes += (f"its bucket {name.decode()} is missing" for name in lost_buckets)
    for name in names:
        gap = None if name == WRITES else _first_gap(database, name)
        if gap:
            lost_buckets.append(name)
            causes.append(f"its page {gap.page} {gap.cause}")
    known = tuple(name.decode() if name in BUCKETS else "unknown" for name in lost_buckets)
    return replace(tree, pages=database.pages_seen, lost_buckets=known), next(iter(causes), "")


def _with_writes(tree: TreeReport, database: BoltFile) -> tuple[TreeReport, list[BoltGap]]:
    """Also gives the first gap of each range that is lost."""
    lost: list[Revisions] = []
    gaps: list[BoltGap] = []
    digest = 0
    revision = FIRST_WRITE - 1
    is_in_gap = False
    for item in _checked_writes(database, tree.compacted):
        if isinstance(item, BoltGap):
            if not is_in_gap and len(lost) < _MOST_RANGES:
                # A transaction's writes can lie on both sides of a page's edge.
                lost.append(Revisions(max(revision, FIRST_WRITE)))
                gaps.append(item)
            is_in_gap = True
            continue
        if is_in_gap:
            last = item.revision if item.sub_revision or item.revision <= tree.compacted else item.revision - 1
            lost[-1] = Revisions(lost[-1].first, max(last, lost[-1].first))
            is_in_gap = False
        revision = item.revision
        digest = zlib.crc32(item.stored, digest)
        if ends_in_blank_page(item, database.page_size):
            tree = replace(tree, has_blank_ends=True)
    if is_in_gap:
        lost[-1] = Revisions(lost[-1].first, OPEN_END)
    return replace(tree, revision=max(revision, tree.compacted), lost=tuple(lost), digest=digest), gaps


def _first_gap(database: BoltFile, bucket: bytes) -> BoltGap | None:
    for item in database.walk(bucket):
        if isinstance(item, BoltGap):
            return item
        if item.flags or not _is_well_formed(bucket, item.key, database.value(item)):
            return BoltGap(item.start // database.page_size, "holds a broken entry")
    return None


def _is_well_formed(bucket: bytes, key: bytes, value: bytes) -> bool:
    """The record of a lease, a user or a role begins with what it is stored under."""
    if bucket == LEASES:
        return value.startswith(protobuf.encoded(1, stored_number(key)))
    if bucket == AUTH:
        return key == b"authRevision" or (key == b"authEnabled" and value in (b"\0", b"\1"))
    return bucket not in ACCOUNT_BUCKETS or value.startswith(protobuf.encoded(1, key))


def _trees_without_meta(file: IO[bytes], database: BoltFile) -> Iterator[TreeReport]:
    """Search all pages for the newest root. With none, any page that holds writes is worth a report."""
    newest = (-1, 0)
    has_writes = False
    for number, entries in database.leaves():
        has_writes |= is_place(entries[0].key)
        if entries[0].flags == IS_BUCKET:
            with suppress(ValueError, KeyError):
                newest = max(newest, (stored_number(BoltFile(file, number).bucket(META_BUCKET)[INDEX_KEY]), number))
    tree = _check_tree(file, newest[1])[0] if newest[1] else None
    if tree:
        yield tree if tree.is_whole else _with_open_end(tree)
    if not tree and has_writes:
        yield TreeReport(file.name, lost=(Revisions(FIRST_WRITE),), lost_buckets=(LEASES.decode(), AUTH.decode()))


def _with_open_end(tree: TreeReport) -> TreeReport:
    """For a state that is not the file's newest."""
    if tree.lost and tree.lost[-1].last == OPEN_END:
        return tree
    return replace(tree, lost=(*tree.lost, Revisions(max(tree.revision, FIRST_WRITE))))
