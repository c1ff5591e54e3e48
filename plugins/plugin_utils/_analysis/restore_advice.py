"""The commands that finish or cancel an interrupted restore."""

from __future__ import annotations

from ...module_utils._model.backups import BACKUP_SOURCE
from ...module_utils._model.record import Record
from .advice import Advice, command, run
from .histories import known_backups
from .wording import listed
from .world import Host, World


def to_end_restore(world: World, record: Record) -> Advice:
    """Only finishing a restore whose cluster serves needs no decision."""
    new = [host for host in world.seen if host.node.data.cluster_id == record.cluster_id]
    if new and record.restore and any(host.name == record.restore.founder for host in new):
        return run("restore", world, "The new cluster exists. Finish it with {command}.")
    if not new and _is_backup_gone(world, record):
        return Advice(f"No reachable host has its backup any more. {to_cancel_restore(world, record)}")
    return Advice(f"{to_finish_restore(world, record)} {to_cancel_restore(world, record)}")


def to_finish_restore(world: World, record: Record) -> str:
    start = record.restore_start
    if not start:
        return "To finish it, run quorate.etcd.restore again with the same variables."
    repository = ", and your variables for the backup repository" if start.needs_repository else ""
    return f"To finish it, run {command('restore', world, **start.variables)}{repository}."


def to_cancel_restore(world: World, record: Record) -> str:
    exists = any(host.node.data.cluster_id == record.cluster_id for host in world.seen)
    consent = {"etcd_restore_allow_loss": "true"} if exists else {}
    sentences = [f"To cancel it, run {command('restore', world, etcd_abandon='true', **consent)}."]
    places = [f"{host.node.set_aside.path} on {host.name}" for host in world.seen if has_set_aside(host, record)]
    if places:
        sentences.append(f"That brings the old data back from {listed(places)}.")
    if exists:
        sentences.append("It sets the new cluster's data aside, with any writes that it has taken.")
    return " ".join(sentences)


def has_set_aside(host: Host, record: Record) -> bool:
    """Whether this restore has set the host's member aside. Older folders may hold former members."""
    aside = host.node.set_aside
    if not aside.exists or host.node.data.cluster_id in record.old_cluster_ids:
        return False
    if not record.restore_start:
        return True
    return any((old.host, old.id) == (host.name, aside.member_id) for old in record.old_members)


def _is_backup_gone(world: World, record: Record) -> bool:
    start = record.restore_start
    name = record.restore.source.partition(BACKUP_SOURCE)[2] if record.restore else ""
    if not name or not start or start.needs_repository:
        return False
    if start.variables.get("etcd_backup_dir", "") != world.options.backup_dir:
        return False
    if any(host.node.backups.in_folder is None for host in world.seen):
        return False
    schedules = (host.node.backups.schedule for host in world.seen)
    if any(schedule and schedule.repository for schedule in schedules):
        return False
    return all(backup.name != name for backup in known_backups(world))
