"""The ways to rebuild a cluster's data from what is left, and which of them loses least.

Each begins with a base, which holds the data as it was at some log entry, and has etcd apply the entries after that.
The planner ranks them to choose a host, and that host ranks them again when it has the files.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from ..backups.backups import Backup
from .lineage import HostPiece, Lineage
from .member_files import OPEN_END, Revisions, TreeReport


class BaseKind(Enum):
    """Of bases that lose the same, an earlier one is better. Only the first two have checksums over all values."""

    BACKUP = "backup"
    EMPTY = "empty"
    DATABASE = "database"
    # A damaged database, cut back to before its damage.
    REWOUND = "rewound"
    # What can be read of a damaged database.
    MENDED = "mended"


@dataclass(frozen=True)
class Recipe:
    kind: BaseKind
    # The last log entry that the base includes, and the entries that are applied to it.
    index: int = 0
    entries: tuple[HostPiece, ...] = ()
    tree: TreeReport | None = None
    backup: Backup | None = None
    # At most this many revisions are lost from the base itself.
    holes: int = 0

    @property
    def reach(self) -> int:
        return self.entries[-1].piece.last if self.entries else self.index

    @property
    def worth(self) -> int:
        """Each revision takes a log entry, so the two can be set against each other."""
        return max(self.reach - self.holes, 0)

    @property
    def rank(self) -> tuple[int, int]:
        """The best is the lowest."""
        return -self.worth, list(BaseKind).index(self.kind)


def recipes_for(trees: Sequence[TreeReport], backups: Sequence[Backup], lineage: Lineage) -> list[Recipe]:
    """The best comes first. How far a database can be rewound shows only in its files, so that is not among them."""
    recipes = [recipe_from_tree(tree, backups, lineage) for tree in trees]
    recipes += (recipe_from_backup(backup, lineage) for backup in backups)
    if lineage.starts_empty and lineage.after(0):
        recipes.append(Recipe(BaseKind.EMPTY, 0, tuple(lineage.after(0))))
    return sorted(recipes, key=lambda recipe: recipe.rank)


def recipe_from_backup(backup: Backup, lineage: Lineage) -> Recipe:
    if not backup.marks:
        return Recipe(BaseKind.BACKUP, backup=backup)
    entries = lineage.after(backup.marks.index, backup.marks.term)
    return Recipe(BaseKind.BACKUP, backup.marks.index, tuple(entries), backup=backup)


def recipe_from_tree(tree: TreeReport, backups: Sequence[Backup], lineage: Lineage) -> Recipe:
    # Where the newest writes are lost, later entries would be applied to the wrong revision.
    has_end = all(lost.last != OPEN_END for lost in tree.lost)
    entries = tuple(lineage.after(tree.index, tree.term)) if has_end and tree.index else ()
    if tree.is_whole:
        return Recipe(BaseKind.DATABASE, tree.index, entries, tree)
    # A backup fills the holes up to its revision.
    filled = max((backup.revision for backup in backups), default=0)
    holes = len(tree.lost_buckets) + sum(_size_above(lost, filled, tree) for lost in tree.lost)
    return Recipe(BaseKind.MENDED, tree.index, entries, tree, holes=holes)


def _size_above(lost: Revisions, revision: int, tree: TreeReport) -> int:
    """An open range is counted as if every log entry had made a revision."""
    last = max(tree.index, lost.first) if lost.last == OPEN_END else lost.last
    return max(last - max(lost.first - 1, revision), 1)
