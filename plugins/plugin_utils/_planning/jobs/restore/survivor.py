"""Which host rebuilds the data in a restore from survivors, and from whose files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .....module_utils._model.backups.backups import Backup
from .....module_utils._model.members.match import means
from .....module_utils._model.salvage.member_files import MemberFiles
from .....module_utils._model.salvage.rebuilt import Rebuilt
from .....module_utils._model.salvage.recipes import BaseKind, Recipe
from ...._analysis.advice.advice import command
from ...._analysis.backups.histories import folder_variable
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.recovery import unfinished_restore
from ...._analysis.hosts.world import Host, World
from ...._analysis.salvage.choice import Forecast, Holder, best_result, forecast_for, forecasts, next_to_try
from ...._analysis.salvage.holders import holders_of
from ...._analysis.salvage.losses import missing_entries
from ...backup.backup_search import Search, search_repository

# The source of a restore that has no snapshot.
SURVIVOR = "survivor"


@dataclass(frozen=True)
class Survivor:
    host: Host
    forecast: Forecast
    # All hosts that have files, this one among them.
    holders: tuple[Holder, ...]
    # None until this run has tried it.
    rebuilt: Rebuilt | None

    @property
    def is_salvage(self) -> bool:
        """Whether the data is not simply what a sound member has. That can also turn out at the trial."""
        rebuilt = self.rebuilt or Rebuilt()
        if rebuilt.was_staged:
            return False
        has_gone_wrong = rebuilt.kind is BaseKind.MENDED or rebuilt.is_apart_from_logs or rebuilt.has_holes
        return self.forecast.is_salvage or has_gone_wrong


def choose_survivor(world: World, placement: Placement) -> Survivor:
    """Choose the next host whose copy is worth a trial or, if there is none, the one whose trial has brought most."""
    holders = _holders(world, placement)
    ranked = _allowed(world, placement, holders)
    staged = (one for one in ranked if world.rebuilt.get(one.holder.name, Rebuilt()).was_staged)
    best = next(staged, None) or next_to_try(ranked, world.rebuilt) or best_result(ranked, world.rebuilt)
    if not best:
        raise nothing_came_back(world, holders)
    survivor = _survivor(world, best, holders)
    if not survivor.rebuilt and not survivor.is_salvage:
        require_no_lag(world, survivor)
    return survivor


def survivor_on(world: World, placement: Placement, name: str) -> Survivor:
    """For the founder of a restore that has begun. Where its old files cannot be found, it has built the new data."""
    holders = _holders(world, placement)
    holder = next((holder for holder in holders if holder.name == name), Holder(name, "", MemberFiles()))
    forecast = _forecast_of_named(holder, holders) if not is_automatic(world) else forecast_for(holder, holders)
    return _survivor(world, forecast or Forecast(holder, Recipe(BaseKind.DATABASE)), holders)


def is_automatic(world: World) -> bool:
    return world.options.restore_survivor.lower() in ("auto", "true")


def require_no_lag(world: World, survivor: Survivor) -> None:
    name = survivor.host.name
    reach = survivor.rebuilt.reach if survivor.rebuilt else survivor.forecast.recipe.reach
    if world.options.restore_allow_loss or not missing_entries(reach, survivor.holders):
        return
    ahead = max(survivor.holders, key=lambda holder: holder.files.highest_index)
    cause = (
        f"{name}: It has committed up to index {reach}, and {ahead.name} up to {ahead.files.highest_index}, so "
        "writes would be lost."
    )
    if is_automatic(world):
        restore = restore_command(world, with_loss=True)
        fix = f"The data on {ahead.name} cannot be used. To accept the loss, run {restore}."
    else:
        fix = f"Set etcd_restore_survivor={ahead.name} or `auto`, or accept the loss with etcd_restore_allow_loss=true."
    raise Refusal(
        *troubles(world, survivor.holders),
        f"{cause} {fix}",
        code=RefusalCode.DATA_AT_RISK,
        consent="etcd_restore_allow_loss",
    )


def troubles(world: World, holders: Sequence[Holder]) -> Iterator[str]:
    """A line for each damaged file, and for each way that a host has tried in vain."""
    for holder in holders:
        yield from (f"{holder.name}: {sentence}" for sentence in holder.files.damage)
    for name, rebuilt in world.rebuilt.items():
        yield from (f"{name}: {sentence}" for sentence in rebuilt.failures)


def nothing_came_back(world: World, holders: Sequence[Holder]) -> Refusal:
    untried = [one for one in forecasts(holders) if one.holder.name not in world.rebuilt]
    if untried and not is_automatic(world):
        best = untried[0]
        # Only its own trial says what a salvage loses, and then asks.
        needs_consent = not best.is_salvage and bool(missing_entries(best.recipe.reach, holders))
        restore = restore_command(world, with_loss=needs_consent or world.options.restore_allow_loss)
        fix = f"{best.holder.name}: More may come of the data on this host. Run {restore}."
    else:
        fix = (
            f"{world.options.group}: No data can be rebuilt from the members' files. Restore a snapshot, with "
            "etcd_restore_backup or etcd_restore_from."
        )
    return Refusal(*troubles(world, holders), fix, code=RefusalCode.DATA_AT_RISK)


def restore_command(world: World, *, with_loss: bool, survivor: str = "auto", confirm: str = "", **more: str) -> str:
    variables = {"etcd_restore_survivor": survivor}
    # Without it the command only asks for the confirmation, which nobody has seen yet.
    if confirm or world.options.restore_confirm:
        variables["etcd_restore_confirm"] = confirm or ",".join(world.options.restore_confirm)
    if with_loss:
        variables["etcd_restore_allow_loss"] = "true"
    variables.update(folder_variable(world))
    return command("restore", world, **variables, **more)


def _survivor(world: World, forecast: Forecast, holders: Sequence[Holder]) -> Survivor:
    host = next(host for host in world.seen if host.name == forecast.holder.name)
    return Survivor(host, forecast, tuple(holders), world.rebuilt.get(host.name))


def _holders(world: World, placement: Placement) -> list[Holder]:
    """A repository that is down would delay the restore, so it is searched only if the hosts' own files fall short."""
    unfinished = unfinished_restore(world, placement)
    is_going_on = unfinished and unfinished.restore and unfinished.restore.replaces == _confirmed(world)
    old_ids = unfinished.old_cluster_ids if unfinished and is_going_on else ()
    holders = holders_of(world, placement, old_ids)
    best = next(iter(forecasts(holders)), None)
    is_enough = best and best.recipe.kind is not BaseKind.MENDED and not missing_entries(best.recipe.reach, holders)
    if is_enough or not holders:
        return holders
    search = Search()
    search_repository(search, world)

    def in_repository(host: Host) -> list[Backup]:
        return [found.backup for found in search.found.values() if found.holder in ("", host.name)]

    return holders_of(world, placement, old_ids, in_repository)


def _confirmed(world: World) -> str:
    return ",".join(sorted(world.options.restore_confirm))


def _allowed(world: World, placement: Placement, holders: Sequence[Holder]) -> list[Forecast]:
    """The forecasts for the hosts that etcd_restore_survivor allows, the best first."""
    named = world.options.restore_survivor
    if not holders:
        raise Refusal(
            f"{named}: No reachable host holds a member's data. Restore from a snapshot.", code=RefusalCode.HOST_MISSING
        )
    if is_automatic(world):
        return forecasts(holders)
    names = {place.host.name for place in placement.places if place.member and means(named, place.member)}
    wanted = [holder for holder in holders if holder.name == named or holder.name in names]
    if not wanted:
        raise Refusal(
            f"{named}: This is not a reachable host that holds a member's data. The survivors are "
            f"{listed(holder.name for holder in holders)}.",
            code=RefusalCode.BAD_INPUT,
        )
    return list(filter(None, (_forecast_of_named(holder, holders) for holder in wanted)))


def _forecast_of_named(holder: Holder, holders: Sequence[Holder]) -> Forecast | None:
    """The operator may name a sound host in order to leave the others' writes behind."""
    return forecast_for(holder, [holder] if holder.is_sound else holders)
