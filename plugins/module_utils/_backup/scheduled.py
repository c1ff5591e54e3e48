"""The program that the timer runs on every member. It needs nothing but Python's standard library."""

# This is a program of its own and no Ansible module, so it prints and exits by itself.
# pylint: disable=ansible-bad-function

from __future__ import annotations

import sys
import time
from contextlib import suppress
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.folders import schedule_folder
from .._base.poll import attempts
from .._base.startup.zip_import import compile_once
from .._etcd_api.client.leases import Leases
from .._etcd_api.health.compare import with_data_hashes
from .._member.observe import observe
from .._member.service.local_member import LocalMember
from .._model.backups.backups import Schedule, ScheduledRun, order_of_turns
from .._model.backups.retention import Retention
from .._model.connection import Connection
from .._model.members.cluster import Cluster, Member, client_endpoints
from .._model.members.data_hashes import disputed, trusted_source
from .._model.node import Node
from .schedule_files import Access, read_access, read_schedule, write_last_run
from .take import BackupOrder, take_backup
from .timer import next_due
from .turns import Taken, take_in_turn

# The only member makes up for a missed backup as soon as its host has booted, when etcd may still be starting.
_START_SECONDS = 60
# The journal takes these for priorities.
_ERROR = "<3>"
_WARNING = "<4>"


def main() -> None:
    compile_once()
    service = sys.argv[1]
    run = ScheduledRun(started=time.time())
    schedule = read_schedule(service)
    access = read_access(service)
    if not schedule or not access:
        sys.exit(f"{_ERROR}A file in {schedule_folder(service)} is missing or damaged. Run quorate.etcd.backup.")
    try:
        run = _take_turn(run, schedule, access)
    except (QuorateError, OSError) as error:
        run = replace(run, error=str(error))
    # A full disk must not hide the cause.
    with suppress(QuorateError, OSError):
        write_last_run(service, replace(run, next_due=next_due(schedule.calendar)))
    sys.exit(f"{_ERROR}{run.error}" if run.error else 0)


def _take_turn(run: ScheduledRun, schedule: Schedule, access: Access) -> ScheduledRun:
    started = time.monotonic()
    node = _observed(access.local, _START_SECONDS if len(schedule.takers) == 1 else 0)
    cluster, own = _membership(node)
    order = order_of_turns(schedule, cluster)
    if not order:
        raise QuorateError("No member that has the schedule answers. Run quorate.etcd.status.")
    connection = access.local.connection(node.setup, client_endpoints(cluster, healthy_first=True))
    connection = connection.for_members(cluster.id, cluster.member_ids)

    def back_up() -> None:
        _back_up(schedule, access, connection, node, cluster)

    if own.name == order[0] and (len(schedule.takers) == 1 or not cluster.has_quorum):
        back_up()
        return run
    taken = Taken.UNKNOWN
    if own.name in order and cluster.has_quorum:
        taken = take_in_turn(Leases(connection), order.index(own.name), started, back_up)
    if taken is Taken.HERE:
        return run
    if taken is Taken.ELSEWHERE:
        print("Another member has taken this backup.")
    else:
        print(f"This backup is left to the member {order[0]}.")
    return replace(run, left_to=order[0], is_confirmed=taken is Taken.ELSEWHERE)


def _back_up(schedule: Schedule, access: Access, connection: Connection, node: Node, cluster: Cluster) -> None:
    if schedule.verify_data:
        cluster = with_data_hashes(connection, cluster)
    if disputed(cluster):
        raise QuorateError(
            "The members' data differs, and no majority shows which is right. A snapshot of wrong data could replace "
            "a good backup, so none is taken. Run quorate.etcd.status."
        )
    source = trusted_source(cluster, cluster.member(node.data.member_id) or cluster.voters[0])
    retention = Retention(schedule.keep)
    order = BackupOrder(
        schedule.folder, retention, cluster.id, source.id, schedule.allow_v2_loss, access.repository, retention
    )
    outcome = take_backup(connection, order, node.setup)
    print(*outcome.notes, *(f"{_WARNING}{warning}" for warning in outcome.warnings), sep="\n")


def _observed(local: LocalMember, wait: float) -> Node:
    for dummy in attempts(wait, 2):
        node = observe(local, local.setup())
        if node.cluster and node.cluster.has_quorum:
            break
    return node


def _membership(node: Node) -> tuple[Cluster, Member]:
    if node.record.unfinished_restore:
        raise QuorateError("A restore is unfinished, so no backup is taken. Finish it with quorate.etcd.restore.")
    if not node.cluster:
        raise QuorateError(f"No member answers ({node.cluster_error.rstrip('.')}). Run quorate.etcd.status.")
    if node.cluster.denied:
        raise QuorateError(
            f"etcd rejects the schedule's login ({node.cluster.denied.rstrip('.')}). Run quorate.etcd.backup with "
            "today's etcd_auth_user and etcd_auth_password."
        )
    own = node.cluster.member(node.data.member_id) if node.cluster.id == node.data.cluster_id else None
    if not own:
        raise QuorateError(f"This host is not a member of the cluster {node.cluster.id}. Run quorate.etcd.status.")
    return node.cluster, own
