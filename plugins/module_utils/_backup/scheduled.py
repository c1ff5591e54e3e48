"""The program that the timer runs on every member. It needs nothing but Python's standard library."""

from __future__ import annotations

import sys
import time
from contextlib import suppress

from .._base.errors import QuorateError
from .._base.folders import schedule_folder
from .._base.poll import attempts
from .._base.zip_import import compile_once
from .._etcd_api.compare import with_data_hashes
from .._member.local_member import LocalMember
from .._member.observe import observe
from .._model.backups import Schedule, ScheduledRun, whose_turn
from .._model.cluster import Cluster, Member
from .._model.data_hashes import disputed, trusted_source
from .._model.node import Node
from .schedule_files import Access, read_access, read_schedule, write_last_run
from .take import take_backup
from .timer import next_due

# The only member makes up for a missed backup as soon as its host has booted, when etcd may still be starting.
_START_SECONDS = 60
# The journal takes these for priorities.
_ERROR, _WARNING = "<3>", "<4>"


def main() -> None:
    compile_once()
    service, started, left_to, failure = sys.argv[1], time.time(), "", ""
    schedule, access = read_schedule(service), read_access(service)
    if not schedule or not access:
        sys.exit(f"{_ERROR}A file in {schedule_folder(service)} is missing or damaged. Run quorate.etcd.backup.")
    try:
        left_to = _back_up(schedule, access)
    except (QuorateError, OSError) as error:
        failure = str(error)
    # A full disk must not hide the cause.
    with suppress(QuorateError, OSError):
        write_last_run(service, ScheduledRun(started, next_due(schedule.calendar), left_to, failure))
    sys.exit(f"{_ERROR}{failure}" if failure else 0)


def _back_up(schedule: Schedule, access: Access) -> str:
    """Returns the name of the member that takes this backup, if it is another."""
    node = _observed(access.local, _START_SECONDS if len(schedule.takers) == 1 else 0)
    cluster, own = _membership(node)
    taker = whose_turn(schedule, cluster)
    if not taker:
        raise QuorateError("No member that has the schedule answers. Run quorate.etcd.status.")
    if taker != own.name:
        print(f"The member {taker} takes this backup.")
        return taker
    connection = access.local.connection(node.setup, cluster.endpoints)
    if schedule.verify_data:
        cluster = with_data_hashes(connection, cluster)
    if disputed(cluster):
        raise QuorateError(
            "The members' data differs, and no majority shows which is right. A snapshot of wrong data could replace "
            "a good backup, so none is taken. Run quorate.etcd.status."
        )
    outcome = take_backup(
        connection,
        node.setup,
        access.repository,
        folder=schedule.folder,
        keep=schedule.keep,
        cluster_id=cluster.id,
        member_id=trusted_source(cluster, cluster.member(own.id) or own).id,
        allow_v2_loss=schedule.allow_v2_loss,
    )
    print(*outcome.notes, *(f"{_WARNING}{warning}" for warning in outcome.warnings), sep="\n")
    return ""


def _observed(local: LocalMember, wait: float) -> Node:
    for _ in attempts(wait, 2):
        node = observe(local, local.setup())
        if node.cluster and node.cluster.has_quorum:
            break
    return node


def _membership(node: Node) -> tuple[Cluster, Member]:
    if node.record.restore and not node.record.restore.finished:
        raise QuorateError("A restore is unfinished, so no backup is taken. Finish it with quorate.etcd.restore.")
    if not node.cluster:
        raise QuorateError(f"No member answers ({node.cluster_error.rstrip('.')}). Run quorate.etcd.status.")
    own = node.cluster.member(node.data.member_id) if node.cluster.id == node.data.cluster_id else None
    if not own:
        raise QuorateError(f"This host is not a member of the cluster {node.cluster.id}. Run quorate.etcd.status.")
    return node.cluster, own
