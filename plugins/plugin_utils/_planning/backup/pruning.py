"""Which older backups a run of `backup` deletes. It deletes none unless a number to keep was given or stored."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.backups.backups import DEFAULT_KEEP, NONE, RepositoryListing, Schedule, backup_named
from ....module_utils._model.backups.retention import Retention
from ....module_utils._model.operations.backup import InstallRestic
from ..._analysis.backups.backups import newest_schedule
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import Host, NeedListing
from ..core.steps import Draft
from .backup_search import has_given_repository, listings_of


def retention_in_folder(draft: Draft, host: Host, schedule: Schedule) -> Retention:
    keep = _number_to_keep(host, schedule, is_schedules_place=host.options.backup_dir in ("", schedule.folder))
    return _retention(draft, keep, host.node.backups.displaceable)


def retention_in_repository(draft: Draft, host: Host, schedule: Schedule, repository: str) -> Retention:
    """If the repository cannot be listed now, this run deletes nothing from it."""
    keep = _number_to_keep(host, schedule, is_schedules_place=repository == schedule.repository)
    if not keep:
        return Retention()
    listing = draft.world.listings.get(host.name)
    if not listing:
        raise NeedListing(host.name)
    return _retention(draft, keep, listing.displaceable)


def deletions_of(retention: Retention, place: str) -> list[str]:
    """The lines of the plan that name the backups to be deleted."""
    if not retention.only:
        return []
    return [
        f"Then delete these from {place}, which keeps the newest {retention.keep}:",
        *map("  {}".format, retention.only),
    ]


def install_restic_for_new_schedule(draft: Draft, placement: Placement) -> bool:
    """Return whether restic gets installed. That ends the round, and the next one counts the repository's backups."""
    listings = _listings_for_new_schedule(draft, placement)
    lacking = [host for host, listing in listings if listing.lacks_restic and not draft.world.check_mode]
    draft.add("Install restic on {hosts}", [(host, [InstallRestic()]) for host in lacking])
    return bool(lacking)


def keep_of_new_schedule(draft: Draft, placement: Placement) -> int:
    """Return the default number to keep. Refuse if that would delete backups which somebody has kept."""
    world = draft.world
    for host in world.seen:
        _require_no_pruning(host, host.node.backups.displaceable, "")
    repository = world.options.backup_repository
    for host, listing in _listings_for_new_schedule(draft, placement):
        failure = "restic is not installed." if listing.lacks_restic else listing.error or listing.unreadable
        if listing.lacks_restic and world.check_mode:
            draft.warn(
                f"{host.name}: Without restic, check mode cannot count the backups in {repository}. The real run is "
                f"refused if this cluster has more than {DEFAULT_KEEP} there, unless you set etcd_backup_keep."
            )
        elif failure and not listing.is_missing:
            raise Refusal(
                f"{host.name}: A new schedule would keep only {DEFAULT_KEEP} backups, and those in {repository} "
                f"cannot be counted. Correct that, or set etcd_backup_keep. {failure}",
                code=RefusalCode.DATA_AT_RISK,
                consent="etcd_backup_keep",
            )
        _require_no_pruning(host, listing.displaceable, f" in {repository}")
    return DEFAULT_KEEP


def _listings_for_new_schedule(draft: Draft, placement: Placement) -> list[tuple[Host, RepositoryListing]]:
    """Empty unless this run begins a schedule that has a repository and no number."""
    world = draft.world
    options = world.options
    is_new = options.backup_schedule not in ("", NONE) and not newest_schedule(placement).calendar
    # The cluster that a restore creates has no backups, and a store that is down must not hold the restore up.
    is_restoring = bool(placement.record.unfinished_restore)
    needs_counting = is_new and not options.backup_keep and has_given_repository(world)
    if not needs_counting or is_restoring:
        return []
    # Only a member's data tells which backups are of the present history.
    members = sorted(placement.members, key=lambda placed: not placed.member.healthy)
    hosts = [placed.host for placed in members if placed.host.options.backup_repository == options.backup_repository]
    return listings_of(world, options.backup_repository, hosts)


def _require_no_pruning(host: Host, displaceable: Sequence[str], where: str) -> None:
    count = len(_of_kind(displaceable, with_quorum=True))
    if count > DEFAULT_KEEP:
        raise Refusal(
            f"{host.name}: There are {count} backups of this cluster{where}, and a new schedule would keep only "
            f"{DEFAULT_KEEP}. Set etcd_backup_keep to the number that it is to keep.",
            code=RefusalCode.DATA_AT_RISK,
            consent="etcd_backup_keep",
        )


def _number_to_keep(host: Host, schedule: Schedule, is_schedules_place: bool) -> int:
    """The schedule's number is for the schedule's own folder and repository."""
    options = host.options
    if options.backup_keep:
        return options.backup_keep
    if schedule.calendar and is_schedules_place and options.backup_schedule != NONE:
        return schedule.keep
    return 0


def _retention(draft: Draft, keep: int, displaceable: Sequence[str]) -> Retention:
    cluster = draft.cluster
    same_kind = _of_kind(displaceable, with_quorum=cluster.has_quorum and not cluster.has_alarm("CORRUPT"))
    return Retention(keep, only=tuple(Retention(keep).outdated(same_kind)))


def _of_kind(names: Sequence[str], *, with_quorum: bool) -> list[str]:
    named = filter(None, map(backup_named, names))
    return [backup.name for backup in named if backup.with_quorum == with_quorum]
