"""The commands that finish or cancel an interrupted restore."""

from __future__ import annotations

from collections.abc import Iterable

from ...module_utils._model.backups.backups import BACKUP_SOURCE
from ...module_utils._model.record import Record, RestoreStart
from .advice.advice import Advice, command, run
from .backups.histories import known_backups
from .core.wording import listed
from .hosts.placement import Placement
from .hosts.recovery import can_regain_quorum, has_lost_its_majority
from .hosts.world import Host, World

_AND_REPOSITORY = ", and your variables for the backup repository"


def to_end_restore(world: World, placement: Placement, record: Record) -> Advice:
    """Only finishing a restore whose cluster serves, or can be started, needs no decision."""
    new = [host for host in world.seen if host.node.data.cluster_id == record.cluster_id]
    if placement.cluster.id == record.cluster_id and has_lost_its_majority(placement):
        can_cancel = not record.old_cluster_ids or holders_of_old_data(world, record)
        cancel = to_cancel_restore(world, record) if can_cancel else ""
        return Advice(f"{to_begin_again(world, record)} {cancel}".strip())
    if new and record.restore and any(host.name == record.restore.founder for host in new):
        start = record.restore_start or RestoreStart()
        variables = {name: value for name, value in start.variables.items() if not name.startswith("etcd_restore_")}
        finish = command("restore", world, **variables)
        # A cancellation disables etcd first, and a stopped member does not show who else belongs to its cluster.
        can_start = can_regain_quorum(placement) and all(host.node.setup.enabled for host in new)
        if placement.cluster.quorum == "no" and not can_start:
            return Advice(
                f"The new cluster exists, and has no quorum. {to_cancel_restore(world, record)} If its other members "
                f"come back, you can instead finish it with {finish}."
            )
        if start.needs_repository and "etcd_backup_schedule" in variables:
            return Advice(f"The new cluster exists. Finish it with {finish}{_AND_REPOSITORY}.")
        return run("restore", world, "The new cluster exists. Finish it with {command}.", **variables)
    if not new and _is_backup_gone(world, record):
        return Advice(f"No reachable host has its backup any more. {to_cancel_restore(world, record)}")
    return Advice(f"{to_finish_restore(world, record)} {to_cancel_restore(world, record)}")


def to_finish_restore(world: World, record: Record) -> str:
    if not record.restore_start:
        return "To finish it, run quorate.etcd.restore again with the same variables."
    return f"To finish it, run {_same_restore(world, record.restore_start)}."


def to_begin_again(world: World, record: Record) -> str:
    how = "quorate.etcd.restore with the same variables and etcd_restore_allow_loss=true"
    if record.restore_start:
        how = _same_restore(world, record.restore_start, etcd_restore_allow_loss="true")
    return (
        "Too many members of the new cluster have lost their data, so it cannot get its quorum back. To set it aside, "
        f"with any writes that it has taken, and restore again, run {how}."
    )


def _same_restore(world: World, start: RestoreStart, **more: str) -> str:
    repository = _AND_REPOSITORY if start.needs_repository else ""
    return command("restore", world, **{**start.variables, **more}) + repository


def to_cancel_restore(world: World, record: Record) -> str:
    founder = unseen_founder(world, record)
    exists = bool(founder or new_members(world.seen, record))
    consent = {"etcd_restore_allow_loss": "true"} if exists else {}
    stop = f"make sure that etcd on {founder} is stopped and stays so, and " if founder else ""
    sentences = [f"To cancel it, {stop}run {command('restore', world, etcd_abandon='true', **consent)}."]
    places = [f"{host.node.set_aside.path} on {host.name}" for host in world.seen if has_set_aside(host, record)]
    if places:
        sentences.append(f"That brings the old data back from {listed(places)}.")
    if exists:
        sentences.append("It sets the new cluster's data aside, with any writes that it has taken.")
    return " ".join(sentences)


def new_members(hosts: Iterable[Host], record: Record) -> list[Host]:
    """Data whose log is unreadable names no cluster. It is the new one's where the restore has written its token."""

    def is_new(host: Host) -> bool:
        data = host.node.data
        if data.exists and not data.disposable and not data.cluster_id:
            return has_restores_token(host, record)
        return data.cluster_id in record.new_cluster_ids

    return list(filter(is_new, hosts))


def has_restores_token(host: Host, record: Record) -> bool:
    return host.node.setup.settings.get("ETCD_INITIAL_CLUSTER_TOKEN") in record.new_tokens


def holders_of_old_data(world: World, record: Record) -> list[Host]:
    old_ids = record.old_cluster_ids
    return [host for host in world.seen if has_set_aside(host, record) or host.node.data.cluster_id in old_ids]


def unseen_founder(world: World, record: Record) -> str:
    """The host that may run the new cluster out of sight. That starts only once all old data is set aside."""
    founder = record.restore.founder if record.restore else ""
    noted = (host for host in world.seen if host.node.record.restore == record.restore)
    has_old_data = any(host.node.data.cluster_id in record.old_cluster_ids for host in noted)
    return "" if has_old_data or any(host.name == founder for host in world.seen) else founder


def missed_the_cancellation(world: World, placement: Placement) -> list[Host]:
    """The hosts that still have the record of a restore which was cancelled on the others."""

    def has_missed(own: Record) -> bool:
        is_unfinished = bool(own.unfinished_restore)
        return is_unfinished and own.cluster_id != placement.record.cluster_id and own.serial < placement.record.serial

    return [host for host in world.seen if has_missed(host.node.record)]


def has_set_aside(host: Host, record: Record) -> bool:
    """Whether this restore has set the host's member aside. Older folders may hold former members."""
    aside = host.node.set_aside
    if not aside.exists or host.node.data.cluster_id in record.old_cluster_ids:
        return False
    if not record.restore_start:
        return True
    is_old_member = any((old.host, old.id) == (host.name, aside.member_id) for old in record.old_members)
    return is_old_member and not has_lost_its_configuration(host, record)


def has_lost_its_configuration(host: Host, record: Record) -> bool:
    """Whether an old member's host was installed anew during the restore. Its disk may still have the old data."""
    # Only a lone member does without this setting. The record has its old value if the restore was to change it.
    key = "ETCD_LISTEN_PEER_URLS"
    had_it = any(old.host == host.name and key not in old.settings for old in record.old_members)
    return had_it and len(record.old_members) > 1 and key not in host.node.setup.settings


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
