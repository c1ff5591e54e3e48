"""What the members' hosts, taken together, show of the cluster's backups."""

from __future__ import annotations

from typing import NamedTuple

from ....module_utils._model.backups.backups import Backup, Schedule, backup_named
from ..core import pki
from ..hosts.placement import Placement
from ..hosts.world import Host, World
from ..tls import trust

# A timer gets this long to start its backup.
_GRACE_SECONDS = 60


class BackupOnHost(NamedTuple):
    host: Host
    backup: Backup


def newest_schedule(placement: Placement) -> Schedule:
    """The newest copy of the schedule. Its calendar is empty if the cluster has no schedule."""
    copies = (place.host.node.backups.schedule for place in placement.places if place.member)
    return max(filter(None, copies), key=lambda schedule: schedule.serial, default=Schedule())


def are_folders_listed(placement: Placement) -> bool:
    return any(place.host.node.backups.in_folder is not None for place in placement.places)


def newest_in_folders(placement: Placement) -> BackupOnHost | None:
    """The cluster's newest good backup, and the host that has it."""
    newest = None
    for place in placement.places:
        for backup in place.host.node.backups.in_folder or ():
            if backup.cluster_id != placement.cluster.id or not backup.with_quorum:
                continue
            if newest is None or backup.taken > newest.backup.taken:
                newest = BackupOnHost(place.host, backup)
    return newest


def newest_uploaded(placement: Placement) -> Backup | None:
    """The newest good backup that a host has put into the schedule's repository. Only its name is known."""
    named = (backup_named(place.host.node.backups.uploaded) for place in placement.places)
    own = (backup for backup in named if backup and backup.cluster_id == placement.cluster.id)
    return max(own, key=lambda backup: backup.taken, default=None)


def has_ca_key(host: Host) -> bool:
    public_keys = host.node.certificates.public_keys.values()
    cas = (ca for text in trust.trusted_files(host).values() for ca in pki.read_all(text))
    return any(ca.public_key in public_keys for ca in cas)


def is_overdue(world: World, host: Host) -> bool:
    """Whether this host's timer has missed a backup that was due. Each timer goes by its own host's clock."""
    if any(other.node.backups.is_backing_up for other in world.seen):
        return False
    return 0 < host.node.backups.last_run.next_due < world.clocks[host.name] - _GRACE_SECONDS


def has_failed_backup(world: World, host: Host) -> bool:
    return bool(host.node.backups.last_run.error) or is_overdue(world, host)
