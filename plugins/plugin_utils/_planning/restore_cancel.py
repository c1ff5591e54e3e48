"""Cancelling a restore that has not created its cluster yet."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._model.cluster import quorum
from ...module_utils._model.operations.apiserver import StartApiServer
from ...module_utils._model.operations.member import StartMember
from ...module_utils._model.operations.restore import DiscardStagedRestore
from ...module_utils._model.record import Record
from .._analysis.advice import command
from .._analysis.placement import Placement
from .._analysis.recovery import can_regain_quorum, stopped_voters, unfinished_restore
from .._analysis.setups import forces_new_cluster, start_obstacle
from .._analysis.world import Host, Refusal, World
from . import repair
from .guards import require_observable
from .rebuild import next_serial, servers_of
from .steps import Draft, Plan


def is_born(world: World, cluster_id: str) -> bool:
    return any(host.node.data.cluster_id == cluster_id for host in world.seen)


def abandon(world: World, placement: Placement, record: Record | None) -> Plan:
    require_observable(world)
    group = world.options.group
    if not record or not record.restore:
        # An interrupted run may have cancelled it on some hosts only.
        draft = Draft(world, placement.cluster, placement.record)
        missed = [host for host in world.seen if _has_missed_the_cancellation(host, placement)]
        _note_cancelled(draft, missed)
        if missed:
            return draft.plan()
        return Plan(
            warnings=() if world.done else (f"{group}: No restore is under way, so there is nothing to cancel.",)
        )
    had_data = record.restore.replaces != "empty"
    if is_born(world, record.cluster_id):
        raise Refusal(
            f"{group}: The restore can no longer be cancelled, as the new cluster {record.cluster_id} exists and the "
            f"old data is set aside. Finish it with {command('restore', world)}."
        )
    if had_data and not placement.members:
        raise Refusal(
            f"{group}: The restore can no longer be cancelled, as the old data is set aside. Run quorate.etcd.restore "
            "again with the same variables."
        )
    return cancel(world, placement, "The restore is cancelled, and the hosts keep what they held before it.")


def cancel(world: World, placement: Placement, why: str) -> Plan:
    """The old cluster gets its record back, and the members and API servers that the restore stopped are started."""
    noted = unfinished_restore(world, placement)
    earlier = (noted and noted.replaced) or Record(placement.cluster.id)
    draft = Draft(world, placement.cluster, replace(earlier, serial=next_serial(world)))
    draft.warn(f"{world.options.group}: {why}")
    voters = len(draft.cluster.voters)
    if can_regain_quorum(placement) and voters >= quorum(voters + draft.cluster.unlisted):
        repair.revive(draft, placement)
    elif not draft.cluster.has_quorum:
        # They may not be enough for a quorum, so nothing waits for one.
        hosts = (placed.host for placed in stopped_voters(placement))
        startable = [host for host in hosts if not start_obstacle(host) and not forces_new_cluster(host)]
        draft.add("Start etcd on {hosts}", [(host, [StartMember()]) for host in startable])
    stopped = servers_of(draft, noted.restore) if noted and noted.restore else []
    for server in (server for server in stopped if server.apiserver.kept_stopped):
        # Without quorum it cannot get ready, and is only let go.
        wait = server.options.apiserver_timeout if draft.cluster.quorum == "yes" else 0
        starting = StartApiServer(server.options.apiserver_config_file, wait)
        draft.add("Start the API server on {hosts}", [(server, [starting])], on_apiserver=True)
    _note_cancelled(draft, world.seen)
    return draft.plan()


def _note_cancelled(draft: Draft, hosts: Sequence[Host]) -> None:
    work = [(host, [DiscardStagedRestore(), *draft.recording(host)]) for host in hosts]
    draft.add("Note on {hosts} that the restore is cancelled", work)


def _has_missed_the_cancellation(host: Host, placement: Placement) -> bool:
    own, newest = host.node.record, placement.record
    unfinished = own.restore and not own.restore.finished
    return bool(unfinished) and own.cluster_id != newest.cluster_id and own.serial < newest.serial
