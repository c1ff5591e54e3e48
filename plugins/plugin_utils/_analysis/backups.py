"""What the members' hosts, taken together, show of the cluster's backups."""

from __future__ import annotations

from ...module_utils._model.backups import Backup, Schedule, backup_named
from . import pki, trust
from .placement import Placement
from .world import Host, World

# A timer gets this long to start its backup.
_GRACE_SECONDS = 60


def newest_schedule(placement: Placement) -> Schedule:
    """It has no calendar where the cluster has no schedule."""
    copies = (place.host.node.backups.schedule for place in placement.places if place.member)
    return max(filter(None, copies), key=lambda schedule: schedule.serial, default=Schedule())


def are_folders_listed(placement: Placement) -> bool:
    return any(place.host.node.backups.in_folder is not None for place in placement.places)


def newest_in_folders(placement: Placement) -> tuple[Host, Backup] | None:
    """The cluster's newest good backup, and the host that has it."""
    found = (
        (place.host, backup)
        for place in placement.places
        for backup in place.host.node.backups.in_folder or ()
        if backup.cluster_id == placement.cluster.id and backup.with_quorum
    )
    return max(found, key=lambda pair: pair[1].taken, default=None)


def newest_uploaded(placement: Placement) -> Backup | None:
    """The newest good one that a host has put into the schedule's repository. Only its name is known."""
    named = (backup_named(place.host.node.backups.uploaded) for place in placement.places)
    own = (backup for backup in named if backup and backup.cluster_id == placement.cluster.id)
    return max(own, key=lambda backup: backup.taken, default=None)


def has_ca_key(host: Host) -> bool:
    halves = host.node.certificates.public_keys.values()
    return any(ca.public_key in halves for text in trust.trusted_files(host).values() for ca in pki.read_all(text))


def is_overdue(world: World, host: Host) -> bool:
    """Whether a backup was due that this host's timer has not seen to. Each timer goes by its own host's clock."""
    if any(other.node.backups.is_backing_up for other in world.seen):
        return False
    return 0 < host.node.backups.last_run.next_due < world.clocks[host.name] - _GRACE_SECONDS


def has_failed_backup(world: World, host: Host) -> bool:
    return bool(host.node.backups.last_run.error) or is_overdue(world, host)
