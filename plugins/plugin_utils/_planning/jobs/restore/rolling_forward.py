"""The part of a restore that etcd_restore_revision adds: the backup is rolled forward through the members' logs."""

from __future__ import annotations

from dataclasses import replace

from .....module_utils._model.backups.backups import newest_first
from .....module_utils._model.operations.controller import BorrowLog
from .....module_utils._model.operations.restore import StageRestore, TryRollForward
from .....module_utils._model.record import Restore
from .....module_utils._model.salvage.old_files import LATEST_REVISION, OldFiles
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import Host, SnapshotFile, World
from ...._analysis.salvage.losses import keys_by_prefix
from ...backup.backup_choice import LATEST, choose_backup, wanted_backup
from ...core.borrowed_logs import add_with_logs
from ...core.steps import Draft
from .revision import listed_backups
from .survivor_copy import set_aside_of


def revision_to_reach(world: World) -> int | None:
    """None if the backup is restored as it is."""
    wanted = world.options.restore_revision
    if not wanted:
        return None
    return LATEST_REVISION if wanted == LATEST else int(wanted)


def backup_to_restore(world: World, placement: Placement) -> SnapshotFile:
    """With a revision, `latest` means the newest backup that is not past it."""
    wanted = wanted_backup(world.options)
    chosen = choose_backup(world, placement, wanted)
    revision = revision_to_reach(world)
    if not revision or chosen.revision <= revision or wanted.endswith(".db"):
        return chosen
    own = (one for one in listed_backups(world) if one.cluster_id == chosen.cluster_id and one.with_quorum)
    older = newest_first(one for one in own if 0 < one.revision <= revision)
    return choose_backup(world, placement, older[0].name) if older else chosen


def require_logs(world: World, restore: Restore) -> None:
    """What can be told without reading a log."""
    revision = revision_to_reach(world)
    snapshot = world.snapshot
    group = world.options.group
    if revision and revision < snapshot.revision:
        raise Refusal(
            f"{group}: The backup has the revision {snapshot.revision}, which is past {revision}. Choose an older one.",
            code=RefusalCode.BAD_INPUT,
        )
    if not _hosts_with_logs(world, restore):
        whose = f"the backup's cluster {snapshot.cluster_id}" if snapshot.cluster_id else "a cluster"
        raise Refusal(
            f"{group}: No reachable host has a log of {whose}, so only the backup's own revision {snapshot.revision} "
            "can be reached. To restore that, leave out etcd_restore_revision.",
            code=RefusalCode.DATA_AT_RISK,
        )


def add_roll_forward_trial(draft: Draft, founder: Host, restore: Restore, data_dir: str) -> None:
    world = draft.world
    snapshot = world.snapshot
    source = "" if snapshot.backup else snapshot.path
    old_files = _old_files(world, founder, restore)
    trying = TryRollForward(source, snapshot.backup, data_dir, old_files, revision_to_reach(world) or LATEST_REVISION)
    add_with_logs(draft, "Roll a copy of the backup forward on {hosts}", founder, trying, _borrowing(world, restore))


def add_roll_forward(draft: Draft, founder: Host, restore: Restore, staging: StageRestore) -> None:
    world = draft.world
    staging = replace(staging, old_files=_old_files(world, founder, restore), roll_to=revision_to_reach(world))
    add_with_logs(
        draft, "Roll the backup forward and unpack it on {hosts}", founder, staging, _borrowing(world, restore)
    )


def as_rolled_forward(world: World, founder: str) -> World:
    """The world in which the snapshot has the authentication that the trial has shown. A failed trial is refused."""
    rebuilt = world.rebuilt.get(founder)
    if not rebuilt or rebuilt.was_staged:
        # The log may turn authentication on or off, so the backup does not tell.
        return replace(world, snapshot=replace(world.snapshot, auth_enabled=None, accounts=""))
    if not rebuilt.kind:
        raise Refusal(
            *(f"{founder}: {failure}" for failure in rebuilt.failures),
            "Set etcd_restore_revision to a revision that can be reached, or choose another backup.",
            code=RefusalCode.DATA_AT_RISK,
        )
    return replace(world, snapshot=replace(world.snapshot, auth_enabled=rebuilt.auth_enabled, accounts=""))


def what_is_rolled_forward(world: World, founder: str) -> str:
    rebuilt = world.rebuilt.get(founder)
    is_latest = revision_to_reach(world) == LATEST_REVISION
    later = "Later writes are not in the restored cluster."
    if is_latest:
        later = "The writes that the reachable members take until they are stopped are added."
    if not rebuilt or not rebuilt.kind:
        goal = "the end of the members' logs" if is_latest else f"the revision {revision_to_reach(world)}"
        return f"It has the revision {world.snapshot.revision}, and is rolled forward to {goal}. {later}"
    through = f" through the log of {listed(rebuilt.log_hosts)}" if rebuilt.log_hosts else ""
    return (
        f"It is rolled forward{through}, from the revision {world.snapshot.revision} to {rebuilt.revision}. It has "
        f"{keys_by_prefix(rebuilt.keys, rebuilt.largest_prefixes)}, and the leases and users of that moment. {later}"
    )


def _hosts_with_logs(world: World, restore: Restore) -> list[Host]:
    """An unfinished restore may have set the logs aside."""
    cluster_ids = {world.snapshot.cluster_id or one for one in restore.replaced_ids}
    cluster_ids &= set(restore.replaced_ids)
    return [host for host in world.seen if {host.node.data.cluster_id, host.node.set_aside.cluster_id} & cluster_ids]


def _old_files(world: World, founder: Host, restore: Restore) -> OldFiles:
    has_log = any(host.name == founder.name for host in _hosts_with_logs(world, restore))
    return OldFiles(founder.name if has_log else "", set_aside_of(founder, restore))


def _borrowing(world: World, restore: Restore) -> dict[str, BorrowLog]:
    """Any one log may have a gap, where its member has caught up by a snapshot."""
    others = (host for host in _hosts_with_logs(world, restore) if host.name != restore.founder)
    return {host.name: BorrowLog(world.snapshot.index, set_aside_of(host, restore)) for host in others}
