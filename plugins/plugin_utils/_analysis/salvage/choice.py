"""On which host the data is rebuilt, and whose logs that host borrows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....module_utils._model.backups.backups import Backup
from ....module_utils._model.salvage.lineage import Lineage, lineage_of
from ....module_utils._model.salvage.member_files import MemberFiles, TreeReport
from ....module_utils._model.salvage.rebuilt import Rebuilt
from ....module_utils._model.salvage.recipes import BaseKind, Recipe, recipes_for


@dataclass(frozen=True)
class Holder:
    """A host that has a member's files."""

    name: str
    member_id: str
    files: MemberFiles
    # Those that it can read, the newest first.
    backups: tuple[Backup, ...] = ()
    # etcd has failed on its data, whether the files show why or not.
    has_failed: bool = False

    @property
    def is_sound(self) -> bool:
        return not self.files.damage and not self.has_failed


@dataclass(frozen=True)
class Forecast:
    """The best that a host can do, as far as the reports of the files tell. Only a rebuild shows what comes of it."""

    holder: Holder
    recipe: Recipe
    lenders: tuple[str, ...] = ()

    @property
    def is_salvage(self) -> bool:
        return not self.holder.is_sound or self.recipe.kind is BaseKind.MENDED


def forecasts(holders: Sequence[Holder]) -> list[Forecast]:
    """The best comes first, and equals keep their order. A host with nothing to begin from has none."""

    def rank(forecast: Forecast) -> tuple[int, ...]:
        worth, kind = forecast.recipe.rank
        tree = forecast.recipe.tree
        is_suspect = bool(tree and (tree.has_blank_ends or _is_outvoted(tree, holders)))
        is_mended = forecast.recipe.kind is BaseKind.MENDED
        return worth, is_mended, is_suspect, forecast.is_salvage, bool(forecast.lenders), kind

    return sorted(filter(None, (forecast_for(holder, holders) for holder in holders)), key=rank)


def forecast_for(holder: Holder, holders: Sequence[Holder]) -> Forecast | None:
    others = [other for other in holders if other is not holder and other.files.log.runs]
    joint = joint_lineage([holder, *others])
    own = joint_lineage([holder])
    best = next(iter(recipes_for(holder.files.trees, holder.backups, joint)), None)
    if not best:
        return None
    # A damaged database may be rewound, and its own log may end in entries that a later leader has replaced.
    if best.kind is BaseKind.MENDED or not set(own.pieces) <= set(joint.pieces):
        return Forecast(holder, best, tuple(other.name for other in others))
    alone = next(iter(recipes_for(holder.files.trees, holder.backups, own)), None)
    if alone and alone.worth >= best.worth and (holder.is_sound or alone.rank <= best.rank):
        return Forecast(holder, alone)
    return Forecast(holder, best, tuple(other.name for other in others))


def joint_lineage(holders: Sequence[Holder]) -> Lineage:
    return lineage_of({holder.name: holder.files.log for holder in holders})


def next_to_try(ranked: Sequence[Forecast], results: Mapping[str, Rebuilt]) -> Forecast | None:
    """The best host that has not tried, unless one that has tried has got as much as this one could."""
    best = best_result(ranked, results)
    waiting = next((forecast for forecast in ranked if forecast.holder.name not in results), None)
    if not best or not waiting:
        return waiting
    result = results[best.holder.name]
    if result.is_apart_from_logs or waiting.recipe.worth > result.worth:
        return waiting
    return waiting if result.changed_keys and waiting.recipe.worth == result.worth else None


def best_result(ranked: Sequence[Forecast], results: Mapping[str, Rebuilt]) -> Forecast | None:
    def rank(forecast: Forecast) -> tuple[int, ...]:
        result = results[forecast.holder.name]
        return result.is_apart_from_logs, -result.worth, result.has_holes, result.changed_keys

    succeeded = (one for one in ranked if results.get(one.holder.name, Rebuilt()).kind)
    return min(succeeded, key=rank, default=None)


def agreeing_with(tree: TreeReport, holders: Sequence[Holder]) -> list[str]:
    """The hosts that have a database with the very same writes."""
    return [holder.name for holder in holders if tree.digest in (one.digest for one in _comparable(tree, holder))]


def _is_outvoted(tree: TreeReport, holders: Sequence[Holder]) -> bool:
    rivals = (one for holder in holders for one in _comparable(tree, holder))
    return any(len(agreeing_with(one, holders)) > len(agreeing_with(tree, holders)) for one in rivals)


def _comparable(tree: TreeReport, holder: Holder) -> list[TreeReport]:
    whole = (one for one in holder.files.trees if one.is_whole)
    return [one for one in whole if (one.revision, one.compacted) == (tree.revision, tree.compacted)]
