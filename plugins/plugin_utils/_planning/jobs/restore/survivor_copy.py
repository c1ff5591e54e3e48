"""The steps that rebuild the data from a copy of the survivors' files, and the operator's consent to the result."""

from __future__ import annotations

from .....module_utils._model.operations.controller import BorrowLog
from .....module_utils._model.operations.restore import StageRestore, TrySurvivorCopy
from .....module_utils._model.record import Restore
from .....module_utils._model.salvage.old_files import OldFiles
from .....module_utils._model.salvage.rebuilt import Rebuilt
from .....module_utils._model.salvage.recipes import BaseKind
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.hosts.world import Host, World
from ...._analysis.salvage.losses import what_came_back, what_would_come_back, witnesses_of_every_write
from ...core.borrowed_logs import add_with_logs
from ...core.steps import Draft
from .carry_over import had_authentication
from .survivor import Survivor, nothing_came_back, require_no_lag, restore_command, troubles


def old_files_of(survivor: Survivor, restore: Restore) -> OldFiles:
    return OldFiles(survivor.host.name, set_aside_of(survivor.host, restore), survivor.forecast.holder.backups)


def add_trial(draft: Draft, survivor: Survivor, restore: Restore, data_dir: str) -> None:
    options = draft.world.options
    forecast = survivor.forecast
    is_agreed = ",".join(sorted(options.restore_confirm)) == restore.replaces
    is_agreed = is_agreed and (options.restore_allow_loss or not survivor.is_salvage)
    # Another host's log may still grow, which this host could not see.
    worth_to_keep = forecast.recipe.worth if is_agreed and not forecast.lenders else None
    trying = TrySurvivorCopy(data_dir, old_files_of(survivor, restore), worth_to_keep)
    add_rebuild(draft, "Try a copy of the data on {hosts}", survivor, restore, trying)


def add_rebuild(
    draft: Draft, title: str, survivor: Survivor, restore: Restore, operation: StageRestore | TrySurvivorCopy
) -> None:
    forecast = survivor.forecast
    # A damaged database may be rewound to any entry.
    first_index = 0 if forecast.recipe.kind is BaseKind.MENDED else forecast.recipe.index
    lenders = {host.name: host for host in draft.world.seen}
    borrowing = {name: BorrowLog(first_index, set_aside_of(lenders[name], restore)) for name in forecast.lenders}
    add_with_logs(draft, title, survivor.host, operation, borrowing)


def report_of(world: World, survivor: Survivor) -> list[str]:
    """Each line begins with the group, or with the host that it is about."""
    rebuilt = survivor.rebuilt
    if rebuilt and rebuilt.kind:
        sentences = what_came_back(rebuilt, survivor.forecast.holder, survivor.holders)
    elif survivor.is_salvage:
        sentences = [what_would_come_back(survivor.forecast, survivor.holders)]
    else:
        sentences = ["The restored cluster has the survivor's data. Writes that only the lost members have are lost."]
    return [*troubles(world, survivor.holders), *(f"{world.options.group}: {sentence}" for sentence in sentences)]


def require_usable(world: World, survivor: Survivor) -> None:
    """An empty database is no rescue, unless the logs prove that the cluster was empty."""
    rebuilt = survivor.rebuilt
    if not rebuilt or rebuilt.was_staged:
        return
    is_empty = survivor.is_salvage and not rebuilt.keys and not witnesses_of_every_write(rebuilt, survivor.holders)
    if not rebuilt.kind or is_empty:
        raise nothing_came_back(world, survivor.holders)


def require_consent(world: World, survivor: Survivor, restore: Restore) -> None:
    require_usable(world, survivor)
    rebuilt = survivor.rebuilt or Rebuilt()
    if rebuilt.was_staged:
        return
    if not survivor.is_salvage:
        require_no_lag(world, survivor)
        return
    report = report_of(world, survivor)
    how = to_accept_salvage(world, survivor, restore)
    if not world.options.restore_allow_loss:
        raise Refusal(*report, how, code=RefusalCode.DATA_AT_RISK, consent="etcd_restore_allow_loss")
    if _loses_authentication(world, rebuilt) and not world.options.restore_allow_no_auth:
        raise Refusal(*report, how, code=RefusalCode.ACCESS_AT_RISK, consent="etcd_restore_allow_no_auth")


def to_accept_salvage(world: World, survivor: Survivor, restore: Restore) -> str:
    sentences = ["This is a salvage of damaged data. The files stay as they are, and are set aside."]
    more = {}
    if survivor.rebuilt and _loses_authentication(world, survivor.rebuilt):
        sentences.append("It has authentication off, so anybody who reaches the cluster can read and write all keys.")
        more["etcd_restore_allow_no_auth"] = "true"
    named = world.options.restore_survivor
    accepting = restore_command(world, with_loss=True, survivor=named, confirm=restore.replaces, **more)
    return f"{survivor.host.name}: {' '.join(sentences)} To accept it, run {accepting}."


def _loses_authentication(world: World, rebuilt: Rebuilt) -> bool:
    return rebuilt.has_lost_accounts or bool(rebuilt.kind and not rebuilt.auth_enabled and had_authentication(world))


def set_aside_of(host: Host, restore: Restore) -> tuple[str, ...]:
    """A host that takes over from a dead founder may have had its data set aside by this same restore."""
    noted = host.node.record.restore
    return tuple(restore.replaced_ids) if noted and not noted.finished else ()
