"""Telling what a rebuilt database holds, and what it may lack."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ..._model.salvage.member_files import Revisions, TreeReport
from ..._model.salvage.rebuilt import Rebuilt
from ..._storage.bolt import BoltFile
from ..._storage.database_check import LEASES, revision_of
from ..._storage.key_counts import KeyCounts, count_by_prefix
from ..._storage.writes import StoredWrite, ends_in_blank_page
from .history_fit import write_at
from .materials import Attempt, Materials
from .mend import has_lost_accounts, lost_before


def describe(materials: Materials, attempt: Attempt, result: str) -> Rebuilt:
    recipe = attempt.recipe
    tree = recipe.tree
    holes = lost_before(tree, attempt.last_revision) if tree else ()

    def is_doubtful(write: StoredWrite) -> bool:
        if not tree or not any(hole.overlaps(write.revision, write.revision) for hole in holes):
            return False
        return not write_at(materials.database(tree), write.place)

    with open(result, "rb") as file:
        database = BoltFile(file)
        revision = revision_of(database)
        counts = count_by_prefix(database, is_doubtful)
    committed = max(materials.lineage.commit, tree.index if tree else recipe.index)
    rebuilt = Rebuilt(
        kind=recipe.kind,
        base=recipe.backup.name if recipe.backup else "",
        reach=recipe.reach,
        worth=recipe.worth,
        log_hosts=tuple(dict.fromkeys(one.host for one in recipe.entries)),
        uncommitted=max(recipe.reach - committed, 0),
        is_apart_from_logs=attempt.is_apart_from_logs,
        revision=revision,
        keys=counts.keys,
        largest_prefixes=counts.largest_prefixes,
        auth_enabled=snapshot_facts(result).auth_enabled,
        doubtful_keys=counts.marked,
        first_doubtful_keys=counts.first_marked,
    )
    if not tree:
        return rebuilt
    rebuilt = _with_blanked_keys(materials.database(tree), tree, result, rebuilt)
    rebuilt = _with_changed_keys(materials, attempt, tree, result, rebuilt)
    return _with_losses_of(tree, attempt, replace(rebuilt, base=materials.original_of(tree)))


def _with_blanked_keys(database: BoltFile, tree: TreeReport, result: str, rebuilt: Rebuilt) -> Rebuilt:
    """The result may have its values on other pages, so they are judged where they lie in the database."""
    if not tree.has_blank_ends:
        return rebuilt

    def is_blanked(write: StoredWrite) -> bool:
        original = write_at(database, write.place) if write.stored.endswith(b"\0") else None
        return bool(original and ends_in_blank_page(original, database.page_size))

    counts = _count_marked(result, is_blanked)
    return replace(rebuilt, blanked_keys=counts.marked, first_blanked_keys=counts.first_marked)


def _with_changed_keys(
    materials: Materials, attempt: Attempt, tree: TreeReport, result: str, rebuilt: Rebuilt
) -> Rebuilt:
    """Those that were written after the point of a rewind have come from the log."""
    changed = materials.correct_changed_puts(tree)
    kept = {place for place, revision in changed.items() if not attempt.rewind or revision <= attempt.rewind.revision}
    rebuilt = replace(rebuilt, corrected_writes=materials.corrected[tree.path])
    if not kept:
        return rebuilt
    counts = _count_marked(result, lambda write: write.place in kept)
    return replace(rebuilt, changed_keys=counts.marked, first_changed_keys=counts.first_marked)


def _count_marked(path: str, is_marked: Callable[[StoredWrite], bool]) -> KeyCounts:
    with open(path, "rb") as file:
        return count_by_prefix(BoltFile(file), is_marked)


def _with_losses_of(tree: TreeReport, attempt: Attempt, rebuilt: Rebuilt) -> Rebuilt:
    lost = list(lost_before(tree, attempt.last_revision))
    has_lost_leases = LEASES.decode() in tree.lost_buckets
    # A later transaction that compared a lost key may have gone the other way, and so may a put with a lost lease.
    if (lost or has_lost_leases or has_lost_accounts(tree)) and attempt.recipe.reach > tree.index:
        lost.append(Revisions(tree.revision + 1))
    return replace(
        rebuilt,
        unchecked_revision=attempt.last_revision or (tree.revision if attempt.recipe.entries else rebuilt.revision),
        lost=tuple(lost),
        has_lost_leases=has_lost_leases,
        has_lost_accounts=has_lost_accounts(tree),
    )
