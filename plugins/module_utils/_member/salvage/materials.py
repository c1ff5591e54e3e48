"""What a rebuild can work with, and the order in which it tries the ways to combine that."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from ..._base.errors import QuorateError
from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ..._etcd_api.snapshots.snapshot_file import verified_sha256
from ..._model.backups.backups import Backup
from ..._model.node import Data
from ..._model.salvage.lineage import Lineage, lineage_of
from ..._model.salvage.member_files import OPEN_END, Revisions, TreeReport
from ..._model.salvage.recipes import BaseKind, Recipe, recipe_from_backup, recipe_from_tree, recipes_for
from ..._storage.bolt import BoltFile
from ..._storage.bolt_writer import write_metas
from ..._storage.database_check import check_database
from ..._storage.disk import blocks_of
from ..._storage.wal_check import check_log
from ..data.datadir import require_space
from .changed_writes import correct_from_backup, puts_not_in_log
from .examine import database_paths
from .history_fit import Fit, fit_of_databases, fit_of_log
from .mend import lost_before
from .rewind import RewindPoint, find_rewind_point

# An etcd that fails at every start may still commit to its database each time.
_COPY_ATTEMPTS = 5


@dataclass(frozen=True)
class Attempt:
    recipe: Recipe
    rewind: RewindPoint | None = None
    is_apart_from_logs: bool = False

    @property
    def last_revision(self) -> int:
        """The last one that is taken from a damaged database."""
        return self.rewind.revision if self.rewind else OPEN_END


class Materials(ExitStack):
    """Copies of a member's databases in the folder `scratch`, the logs, and the backups. Use it in a `with` block."""

    def __init__(self, data: Data, log_folders: Mapping[str, str], backups: Sequence[Backup], scratch: str) -> None:
        """The logs are given by their hosts, the member's own first. The backups must lie on this host."""
        super().__init__()
        self.failures: list[str] = []
        self._data = data
        self._log_folders = log_folders
        self._given_backups = backups
        self._scratch = scratch
        self._originals: dict[str, str] = {}
        self._trees: list[TreeReport] = []
        self._backups: list[Backup] = []
        self._fits: dict[TreeReport, Fit] = {}
        self._databases: dict[tuple[str, int], BoltFile] = {}
        self._changed_puts: dict[TreeReport, dict[bytes, int]] = {}
        # For each copy of a database, the number of its writes that a backup has corrected.
        self.corrected: Counter[str] = Counter()
        self.lineage = Lineage()

    def gather(self) -> None:
        for path in filter(os.path.isfile, database_paths(self._data) if self._data.exists else ()):
            copy = self._copy_of(path)
            self._trees += check_database(copy)[0]
        logs = {host: check_log(folder)[0] for host, folder in self._log_folders.items()}
        own, *others = logs
        for host in others:
            theirs = lineage_of({host: logs[host]})
            # Only a database that continues the member's own log can speak against another's.
            witnesses = (tree for tree in self._trees if self._fit(tree, lineage_of({own: logs[own]})) is Fit.CONTINUES)
            if any(self._fit(tree, theirs) is Fit.CONTRADICTS for tree in witnesses):
                self.failures.append(f"The log of {host} is of another history, and is not used.")
                del logs[host]
        self.lineage = lineage_of(logs)
        self._fits = {tree: self._fit(tree, self.lineage) for tree in self._trees}
        for path in {tree.path for tree, fit in self._fits.items() if fit is Fit.CONTRADICTS}:
            self.failures.append(f"The log does not continue {self._originals[path]}: the two have different writes.")
        self._backups = list(filter(None, map(self._usable, self._given_backups)))

    def attempts(self) -> Iterator[Attempt]:
        """The best comes first."""
        attempts = [Attempt(recipe) for recipe in recipes_for((), (), self.lineage)]
        attempts += (self._with_backup(backup) for backup in self._backups)
        for tree in self._trees:
            attempts += self._with_tree(tree)
        tried = set()
        for attempt in sorted(attempts, key=lambda attempt: (attempt.is_apart_from_logs, attempt.recipe.rank)):
            # Comparing a database with the log takes time, so that waits until the database is needed.
            for variant in (self._before_changed_puts(attempt), attempt):
                if variant and variant not in tried:
                    tried.add(variant)
                    yield variant

    def correct_changed_puts(self, tree: TreeReport) -> Mapping[bytes, int]:
        """Correct the copy from a backup, once. Returns the places and revisions of the puts that still differ."""
        if tree not in self._changed_puts:
            backup = self.backup_beside(tree)
            if backup:
                self.corrected[tree.path] += correct_from_backup(self.database(tree), tree.path, backup)
            lineage = self.lineage if self._fits[tree] is not Fit.CONTRADICTS else Lineage()
            self._changed_puts[tree] = puts_not_in_log(self.database(tree), tree.index, lineage)
        return self._changed_puts[tree]

    @property
    def trees_in_the_logs(self) -> list[TreeReport]:
        return [tree for tree, fit in self._fits.items() if fit is Fit.CONTINUES]

    def database(self, tree: TreeReport) -> BoltFile:
        return self._open(tree.path, tree.root)

    def original_of(self, tree: TreeReport) -> str:
        return self._originals[tree.path]

    def backup_beside(self, tree: TreeReport) -> BoltFile | None:
        """The newest backup that is shown to be of this database's history, and not newer than it."""
        for backup in self._backups:
            opened = self._open(backup.path)
            if backup.revision <= tree.revision and fit_of_databases(self.database(tree), opened) is Fit.CONTINUES:
                return opened
        return None

    def point_copy_to(self, tree: TreeReport) -> None:
        """Make this state the one that etcd reads. The free list is dropped too, as nothing has checked it."""
        with open(tree.path, "r+b") as file:
            write_metas(file, self.database(tree).page_size, tree.root, tree.pages)

    def _with_tree(self, tree: TreeReport) -> Iterator[Attempt]:
        is_apart = self._fits[tree] is Fit.CONTRADICTS
        lineage = Lineage() if is_apart else self.lineage
        recipe = recipe_from_tree(tree, self._backups_for_holes(tree), lineage)
        yield Attempt(recipe, is_apart_from_logs=is_apart)
        if tree.is_whole:
            # etcd may fail on a part that a restore does not need, such as the member list.
            yield Attempt(replace(recipe, kind=BaseKind.MENDED), is_apart_from_logs=is_apart)
            return
        point = find_rewind_point(self.database(tree), tree, lineage)
        if point:
            yield self._rewound(tree, point)

    def _before_changed_puts(self, attempt: Attempt) -> Attempt | None:
        """An attempt that lets the log bring those of them again that were written since the compaction."""
        tree = attempt.recipe.tree
        if not tree:
            return None
        recent = [revision for revision in self.correct_changed_puts(tree).values() if revision > tree.compacted]
        if not recent or 0 < attempt.last_revision < min(recent):
            return None
        changed = Revisions(min(recent), min(recent))
        damage = tuple(sorted((*tree.lost, changed), key=lambda lost: lost.first))
        point = find_rewind_point(self.database(tree), replace(tree, lost=damage), self.lineage)
        return self._rewound(tree, point) if point else None

    def _rewound(self, tree: TreeReport, point: RewindPoint) -> Attempt:
        earlier = replace(tree, lost=tuple(lost_before(tree, point.revision)))
        holes = recipe_from_tree(earlier, self._backups_for_holes(tree), self.lineage).holes
        entries = tuple(self.lineage.after(point.index))
        return Attempt(Recipe(BaseKind.REWOUND, point.index, entries, tree, holes=holes), point)

    def _backups_for_holes(self, tree: TreeReport) -> list[Backup]:
        return self._backups if not tree.is_whole and self.backup_beside(tree) else []

    def _with_backup(self, backup: Backup) -> Attempt:
        """A backup of an earlier history may have a higher index than today's data, so it needs evidence."""
        recipe = recipe_from_backup(backup, self.lineage)
        opened = self._open(backup.path)
        fit = fit_of_log(opened, recipe.index, self.lineage)
        if fit is Fit.UNKNOWN:
            fits = {fit_of_databases(self.database(tree), opened) for tree in self._trees}
            fit = Fit.CONTINUES if Fit.CONTINUES in fits else Fit.UNKNOWN
        if fit is Fit.CONTINUES:
            return Attempt(recipe)
        return Attempt(recipe_from_backup(backup, Lineage()), is_apart_from_logs=True)

    def _usable(self, backup: Backup) -> Backup | None:
        try:
            verified_sha256(backup.path)
        except QuorateError as error:
            self.failures.append(str(error).partition(". ")[0] + ".")
            return None
        facts = snapshot_facts(backup.path)
        return replace(backup, marks=facts.marks, revision=facts.revision)

    def _fit(self, tree: TreeReport, lineage: Lineage) -> Fit:
        return fit_of_log(self.database(tree), tree.index, lineage)

    def _open(self, path: str, root: int = 0) -> BoltFile:
        if (path, root) not in self._databases:
            self._databases[path, root] = BoltFile(self.enter_context(open(path, "rb")), root)  # noqa: SIM115
        return self._databases[path, root]

    def _copy_of(self, path: str) -> str:
        copy = f"{self._scratch}/copy-of-{os.path.basename(path)}"
        self._originals[copy] = path
        require_space(self._scratch, os.path.getsize(path), "a copy of the database")
        self.callback(os.unlink, copy)
        with open(copy, "wb") as target, open(path, "rb") as source:
            for dummy in range(_COPY_ATTEMPTS):
                before = BoltFile(source)
                target.seek(0)
                target.writelines(blocks_of(source))
                if not before.has_changed:
                    return copy
        raise QuorateError(f"etcd keeps writing to {path}, so it cannot be copied. Stop etcd here, and run again.")
