"""Making a snapshot of the most that a member's files, other members' logs and the backups still hold.

The originals are only read. A sound survivor goes the same way as a damaged one.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._etcd_api.snapshots.snapshot_file import add_checksum
from ..._model.salvage.rebuilt import Rebuilt
from ..._model.salvage.recipes import BaseKind
from ..._storage.bolt import BoltFile
from ..._storage.wal_check import entries_of
from ..._storage.wal_records import RaftEntry
from ..restore.scratch_etcd import NoStartError
from ..restore.snapshot_restore import UnrestorableError
from .description import describe
from .history_fit import has_same_puts
from .materials import Attempt, Materials
from .mend import write_empty, write_mended
from .replay import replay
from .rewind import has_same_later_writes, not_yet_in_database


class WrongResultError(QuorateError):
    """etcd has made other writes from the log than the member's database has."""


def rebuild(materials: Materials, target: str, *, binary: str, wait: float) -> Rebuilt:
    """Write the snapshot `target` in the best way that works. A fault of the host, such as a full disk, is raised."""
    failures = []
    for attempt in materials.attempts():
        try:
            _make(materials, attempt, target, binary, wait)
        except (NoStartError, UnrestorableError, WrongResultError) as error:
            if isinstance(error, NoStartError) and error.is_fault_of_host:
                raise QuorateError(f"A copy of the data does not run here: {error}. Fix that and run again.") from None
            failures.append(f"{_title(materials, attempt)} cannot be used: {str(error).rstrip('.')}.")
            continue
        rebuilt = describe(materials, attempt, target)
        add_checksum(target)
        return replace(rebuilt, failures=(*materials.failures, *failures))
    return Rebuilt((*materials.failures, *failures))


def _make(materials: Materials, attempt: Attempt, target: str, binary: str, wait: float) -> None:
    recipe = attempt.recipe

    def entries() -> Iterator[RaftEntry]:
        found = entries_of(one.piece for one in recipe.entries)
        return not_yet_in_database(found, recipe.tree) if attempt.rewind and recipe.tree else found

    base = f"{target}.base"
    try:
        replay(_base_snapshot(materials, attempt, base), entries, target, binary, wait)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(base)
    with open(target, "rb") as file:
        _require_same_writes(materials, attempt, BoltFile(file))


def _base_snapshot(materials: Materials, attempt: Attempt, path: str) -> str:
    """Return the snapshot's path, which is `path` if a new file was needed."""
    recipe = attempt.recipe
    if recipe.backup:
        return recipe.backup.path
    if not recipe.tree:
        write_empty(path)
    elif recipe.kind is BaseKind.DATABASE:
        materials.point_copy_to(recipe.tree)
        path = recipe.tree.path
    else:
        write_mended(
            path,
            materials.database(recipe.tree),
            recipe.tree,
            materials.backup_beside(recipe.tree),
            last_revision=attempt.last_revision,
            more_leases=attempt.rewind.revoked_leases if attempt.rewind else (),
        )
    add_checksum(path)
    return path


def _require_same_writes(materials: Materials, attempt: Attempt, result: BoltFile) -> None:
    """Another version of etcd may treat an old entry differently. The member's database shows how it went."""
    recipe = attempt.recipe
    is_same = True
    if attempt.rewind and recipe.tree:
        changed = materials.correct_changed_puts(recipe.tree)
        is_same = has_same_later_writes(materials.database(recipe.tree), result, attempt.rewind.revision, changed)
    elif not recipe.tree:
        after = recipe.backup.revision if recipe.backup else 0
        is_same = all(has_same_puts(materials.database(tree), result, after) for tree in materials.trees_in_the_logs)
    if not is_same:
        raise WrongResultError("the log gives other writes than the member's database has")


def _title(materials: Materials, attempt: Attempt) -> str:
    recipe = attempt.recipe
    if recipe.backup:
        return f"The backup {recipe.backup.name}"
    if not recipe.tree:
        return "The log alone"
    path = materials.original_of(recipe.tree)
    if recipe.kind is BaseKind.DATABASE:
        return f"A copy of {path}"
    return f"The part of {path} before its damage" if attempt.rewind else f"What can be read of {path}"
