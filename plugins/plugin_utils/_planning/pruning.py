"""Which older backups a run of `backup` deletes. Without a number that was given or stored, none."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._model.backups import DEFAULT_KEEP, NONE, Schedule, backup_named
from ...module_utils._model.retention import Retention
from .._analysis.world import Host, NeedListing, Refusal, World
from .steps import Draft


def retention_in_folder(draft: Draft, host: Host, schedule: Schedule) -> Retention:
    keep = _keep(host, schedule, is_its_place=host.options.backup_dir in ("", schedule.folder))
    return _retention(draft, keep, host.node.backups.displaceable)


def retention_in_repository(draft: Draft, host: Host, schedule: Schedule, repository: str) -> Retention:
    """A repository that cannot be listed now loses nothing in this run."""
    keep = _keep(host, schedule, is_its_place=repository == schedule.repository)
    if not keep:
        return Retention()
    listing = draft.world.listings.get(host.name)
    if not listing:
        raise NeedListing(host.name)
    return _retention(draft, keep, listing.displaceable)


def deletions_of(retention: Retention, place: str) -> list[str]:
    """The lines for the plan."""
    if not retention.only:
        return []
    return [
        f"Then delete these from {place}, which keeps the newest {retention.keep}:",
        *map("  {}".format, retention.only),
    ]


def keep_of_new_schedule(world: World) -> int:
    """The usual number, unless that would delete backups which somebody has kept."""
    for host in world.seen:
        listing = world.listings.get(host.name)
        places = (host.node.backups.displaceable, listing.displaceable if listing else ())
        count = max(len(_of_kind(names, with_quorum=True)) for names in places)
        if count > DEFAULT_KEEP:
            raise Refusal(
                f"{host.name}: There are {count} backups of this cluster, and a new schedule would keep only "
                f"{DEFAULT_KEEP}. Set etcd_backup_keep to the number that it is to keep."
            )
    return DEFAULT_KEEP


def _keep(host: Host, schedule: Schedule, is_its_place: bool) -> int:
    """The schedule's number is for the schedule's own folder and repository."""
    options = host.options
    if options.backup_keep:
        return options.backup_keep
    if schedule.calendar and is_its_place and options.backup_schedule != NONE:
        return schedule.keep
    return 0


def _retention(draft: Draft, keep: int, displaceable: Sequence[str]) -> Retention:
    cluster = draft.cluster
    rivals = _of_kind(displaceable, with_quorum=cluster.has_quorum and not cluster.has_alarm("CORRUPT"))
    return Retention(keep, only=tuple(Retention(keep).outdated(rivals)))


def _of_kind(names: Sequence[str], *, with_quorum: bool) -> list[str]:
    named = filter(None, map(backup_named, names))
    return [backup.name for backup in named if backup.with_quorum == with_quorum]
