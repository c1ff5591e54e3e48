"""The later rounds of a restore, once one host runs the new cluster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .....module_utils._model.members.quorum import no_quorum
from .....module_utils._model.operations.apiserver import StartApiServer
from .....module_utils._model.operations.maintenance import (
    CompactHistory,
    DefragmentMember,
    DisarmCorrupt,
    DisarmNoSpace,
)
from .....module_utils._model.record import Restore, RestoreStart
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.steps_taken import StepKind, was_taken
from ...._analysis.hosts.abilities import abilities_of
from ...._analysis.hosts.kubeadm import place_beside, would_mix
from ...._analysis.hosts.placement import PlacedMember, Placement, StaleData
from ...._analysis.hosts.setups import quota_of
from ...._analysis.hosts.world import Host, World
from ...backup.backup_schedule import has_schedule, keep_schedule
from ...clients import apiservers, control_plane
from ...core.settings import needs_restart
from ...core.steps import Draft, Plan
from ...joiner.member_list import sync_member_list
from ...membership import growth, repair
from ...membership.converge import converge
from ...roll import rolling
from .first_round import servers_of

# Less room than this would be used up by the first writes.
_HEADROOM = 64 << 10


def after_the_end(world: World, placement: Placement, cluster_id: str, restore: Restore) -> Plan:
    """Do what a finished restore may have left: start an API server that it could not reach, and update files."""
    draft = Draft(world, placement.cluster, placement.record)
    if placement.cluster.id == cluster_id and placement.cluster.has_quorum:
        if restore.apiservers:
            ours = [server for server in world.servers if server.name in restore.apiservers]
            _start_servers(draft, placement, [server for server in ours if server.apiserver.kept_stopped])
        # The last step may have reached some hosts only.
        sync_member_list(draft, placement.members)
        keep_schedule(draft, placement)
    if not world.taken:
        draft.warn(
            f"{world.options.group}: This restore is finished, and the cluster {cluster_id} keeps its newer writes."
        )
    return draft.plan()


def complete(world: World, placement: Placement, restore: Restore) -> Plan:
    """The later rounds: the others join, and then the API servers start."""
    draft = Draft(world, placement.cluster, placement.record, clientless=True)
    repair.revive(draft, placement)
    if draft.steps:
        return draft.plan(more=True)
    if not placement.cluster.has_quorum:
        raise Refusal(f"{world.options.group}: {no_quorum(placement.cluster)}", code=RefusalCode.UNHEALTHY)
    _clear_alarms(draft, placement)
    if draft.steps:
        return draft.plan(more=True)
    # A host that was away when the restore began keeps its data until somebody gives that up.
    places = [place for place in growth.joiner_places(placement) if place.stale_data is not StaleData.FOREIGN]
    places = [place for place in places if not would_mix(world, place.host)]
    # The round that started the founder has checked the ports and network paths of all hosts.
    is_checked = was_taken(world.taken, StepKind.START_RESTORED, restore.founder)
    converge(draft, placement, places, is_checked=is_checked)
    if draft.steps and _needs_new_observation(world, placement, restore):
        return draft.plan(more=True)
    _start_servers(draft, placement, servers_of(draft, restore))
    control_plane.correct_restored_config_map(draft, placement, servers_of(draft, restore))
    control_plane.restart_controllers(draft, placement)
    start = draft.record.restore_start
    draft.change_record(
        restore=replace(restore, finished=True), replaced=None, restore_start=start and RestoreStart(start.revision)
    )
    hosts = [*(placed.host for placed in placement.members), *(place.host for place in places)]
    draft.add("Note on {hosts} that the restore is finished", [(host, draft.recording(host)) for host in hosts])
    if len(draft.steps) > 1 and draft.steps[-2].kind is StepKind.WRITE_MEMBER_LIST:
        draft.merge_last_two("Note on {hosts} that the restore is finished, and bring the member list up to date")
    # This comes last, so that a store which is down keeps no API server waiting.
    keep_schedule(draft, placement)
    return draft.plan()


def _needs_new_observation(world: World, placement: Placement, restore: Restore) -> bool:
    """The steps for API servers and for the backup schedule are planned from members that have been seen to join."""
    if restore.apiservers or has_schedule(world, placement):
        return True
    return any(abilities_of(place.host).has_own_apiserver for place in placement.places if place.member)


def _clear_alarms(draft: Draft, placement: Placement) -> None:
    """A snapshot brings the old members' alarms along, under which the new cluster would take no write."""
    healthy = [placed for placed in placement.members if placed.member.healthy and not placed.member.is_learner]
    if not healthy:
        return
    first = healthy[0]
    if draft.cluster.has_alarm("CORRUPT"):
        draft.add("Disarm the snapshot's CORRUPT alarm", [(first.host, [DisarmCorrupt()])])
    if not draft.steps and draft.cluster.has_alarm("NOSPACE"):
        _make_room(draft, placement, first)


def _make_room(draft: Draft, placement: Placement, placed: PlacedMember) -> None:
    """Take one step in each round: apply a new quota, then reclaim space, and then disarm the alarm."""
    host = placed.host
    member = placed.member
    if needs_restart(host):
        rolling.restart(draft, placement, [placed], " with the new settings")
    elif not was_taken(draft.world.taken, StepKind.RECLAIM_SPACE):
        reclaiming = [CompactHistory(), DefragmentMember(member.id, allow_downtime=True)]
        draft.add("Compact and defragment the restored database", [(host, reclaiming)], kind=StepKind.RECLAIM_SPACE)
    elif 0 < quota_of(host) <= member.db_size + _HEADROOM:
        raise Refusal(
            f"{host.name}: The restored database has {member.db_size} bytes and a quota of {quota_of(host)}, so it "
            "takes no writes. Run again with a higher ETCD_QUOTA_BACKEND_BYTES in etcd_settings.",
            code=RefusalCode.HOST_NOT_READY,
        )
    else:
        draft.add("Disarm the snapshot's NOSPACE alarm", [(host, [DisarmNoSpace()])])


def _start_servers(draft: Draft, placement: Placement, servers: Sequence[Host]) -> None:
    for server in servers:
        place = place_beside(server, placement)
        if place and not place.member:
            # It would never get ready, and so the restore would never end.
            draft.warn(f"{server.name}: The API server here stays stopped, as the etcd on its host is no member.")
            continue
        apiservers.follow(draft, placement, [server], with_tls=True, stopped=True)
        starting = StartApiServer(path=server.options.apiserver_config_file, wait=server.options.apiserver_timeout)
        draft.add("Start the API server on {hosts}", [(server, [starting])], on_apiserver=True)
