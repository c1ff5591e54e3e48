"""The histories that a cluster's backups belong to, and which of them the cluster's data no longer continues."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ....module_utils._model.backups.backups import Backup
from ....module_utils._model.backups.history import HistoryMarks, continues, stamps_contradict
from ....module_utils._model.backups.retention import newest_of_each_history
from ..advice.advice import command
from ..hosts.placement import Placement
from ..hosts.world import Host, World


def known_backups(world: World) -> list[Backup]:
    """The backups in the hosts' folders, and those that a host has last seen in the schedule's repository."""
    found: dict[str, Backup] = {}
    for host in world.seen:
        found.update({backup.name: backup for backup in host.node.backups.last_seen_in_repository})
    for host in world.seen:
        found.update({backup.name: backup for backup in host.node.backups.in_folder or ()})
    return list(found.values())


def ended_histories(world: World, cluster_id: str, members: Sequence[Host]) -> list[Backup]:
    """The newest backup of each history that the data on these hosts has not grown out of."""
    databases = _databases(members)
    if not databases:
        return []
    newest = newest_of_each_history(known_backups(world), cluster_id)
    # An empty cluster's backup is no loss.
    return [backup for backup in newest if backup.revision > 1 and not _is_continued(backup, databases)]


def other_histories(placement: Placement, backups: Iterable[Backup]) -> list[Backup]:
    """The newest backup of each history but the present one, which is the most advanced that the data continues."""
    databases = _databases(serving_hosts(placement))
    if not databases:
        return []
    newest = newest_of_each_history(backups, placement.cluster.id)
    present = next((backup for backup in newest if _is_continued(backup, databases)), None)
    return [backup for backup in newest if backup is not present]


def folder_variable(world: World) -> dict[str, str]:
    """What a printed command needs to find the backups that this run has found."""
    return {"etcd_backup_dir": world.options.backup_dir} if world.options.backup_dir else {}


def accept_command(world: World, backups: Iterable[Backup]) -> str:
    names = ",".join(backup.name for backup in backups)
    return command("cluster", world, etcd_accept_history_reset=names, **folder_variable(world))


def serving_hosts(placement: Placement) -> list[Host]:
    """The hosts of the healthy voters. Only their databases are sure to be as new as every backup."""
    return [placed.host for placed in placement.members if placed.member.healthy and not placed.member.is_learner]


def not_accepted(world: World, backups: Iterable[Backup]) -> list[Backup]:
    accepted = {name for host in world.seen for name in host.node.record.accepted_resets}
    return [backup for backup in backups if backup.name not in accepted]


def _databases(members: Iterable[Host]) -> list[HistoryMarks]:
    return [host.node.backups.database.marks for host in members if host.node.backups.database.marks]


def _is_continued(backup: Backup, databases: Sequence[HistoryMarks]) -> bool:
    """Whether the members' data has grown out of this backup.

    One database is enough to show that, as the others may lag behind. But the stamp of the member that took the backup
    overrules it.
    """
    marks = backup.marks
    if not marks:
        return any(backup.revision <= database.revision for database in databases)
    if any(stamps_contradict(marks, database) for database in databases):
        return False
    return any(continues(marks, database) for database in databases)
