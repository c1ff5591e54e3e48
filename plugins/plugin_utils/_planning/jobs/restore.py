"""The job `restore`: one host gets the data as a new cluster of one, and the others join it as they always do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._model.backups import BACKUP_SOURCE
from ....module_utils._model.cluster import quorum
from ....module_utils._model.operations.apiserver import StartApiServer
from ....module_utils._model.operations.maintenance import (
    CompactHistory,
    DefragmentMember,
    DisarmCorrupt,
    DisarmNoSpace,
)
from ....module_utils._model.operations.member import StartMember
from ....module_utils._model.operations.restore import DiscardStagedRestore
from ....module_utils._model.quorum import no_quorum
from ....module_utils._model.record import Record, Restore
from ..._analysis.advice import command
from ..._analysis.kubeadm import place_beside, stacked_members, would_mix
from ..._analysis.placement import Placement, StaleData
from ..._analysis.recovery import can_regain_quorum, held_clusters, stopped_voters, survivors, unfinished_restore
from ..._analysis.setups import forces_new_cluster, quota_of, start_obstacle
from ..._analysis.wording import listed
from ..._analysis.world import LEFT_OUT, Host, Refusal, World
from .. import apiservers, control_plane, growth, repair, rolling
from ..backup_choice import choose_backup, installing_restic, may_mean, wanted_backup
from ..backup_schedule import has_schedule, keep_schedule
from ..converge import converge
from ..guards import require_observable
from ..job import Job
from ..member_list import LISTING, sync_member_list
from ..newcomer_software import founder_among
from ..rebuild import STARTING, next_serial, rebuild, servers_of
from ..settings import needs_restart
from ..snapshot import require_no_v2_keys
from ..snapshot_origin import origin
from ..steps import Draft, Plan, require
from ..survivor import SURVIVOR, choose_survivor, is_automatic, require_no_majority

_RECLAIM = "Compact and defragment the restored database"
# Less room than this would be used up by the first writes.
_HEADROOM = 64 << 10


def plan(world: World, placement: Placement) -> Plan:
    options, unfinished = world.options, unfinished_restore(world, placement)
    if options.abandon:
        return _abandon(world, placement, unfinished)
    sources = list(filter(None, (options.restore_from, options.restore_backup, options.restore_survivor)))
    if not sources and unfinished and unfinished.restore and _is_born(world, unfinished.cluster_id):
        require_observable(world)
        # The data is in place, so the rest needs no source.
        if placement.cluster.id == unfinished.cluster_id:
            return _complete(world, placement, unfinished.restore)
    if len(sources) != 1:
        raise Refusal(
            f"{options.group}: Name one source: `latest` or a backup's name in etcd_restore_backup, a snapshot file on "
            "the controller in etcd_restore_from, or a host (or `auto`) in etcd_restore_survivor."
        )
    require_observable(world)
    installing, confirmed = installing_restic(world, placement), ",".join(sorted(options.restore_confirm))
    if installing:
        return installing
    for record in sorted((host.node.record for host in world.seen), key=lambda record: -record.serial):
        if record.restore and record.restore.replaces == confirmed and _is_from(world, record.restore.source):
            resumed = _resume(world, placement, record.cluster_id, record.restore)
            if resumed:
                return resumed
            break
    if options.restore_backup:
        world = replace(world, snapshot=choose_backup(world, placement, wanted_backup(world.options)))
    return rebuild(world, placement, _begin(world, placement, confirmed))


def _source(world: World) -> str:
    backup = world.snapshot.backup
    return BACKUP_SOURCE + backup.name if backup else world.snapshot.sha256 or SURVIVOR


def _is_from(world: World, source: str) -> bool:
    """`latest` goes on meaning the backup with which the restore began, whatever has been taken since."""
    if not world.options.restore_backup:
        return source == _source(world)
    name = source.partition(BACKUP_SOURCE)[2]
    return bool(name) and may_mean(wanted_backup(world.options), name)


def _resume(world: World, placement: Placement, cluster_id: str, restore: Restore) -> Plan | None:
    """Go on with the restore that was to create this cluster. None where nothing is left of it to go on with."""
    born, cluster = _is_born(world, cluster_id), placement.cluster
    if restore.finished:
        return _after_the_end(world, placement, cluster_id, restore) if born else None
    founder = next((host for host in world.seen if host.name == restore.founder), None)
    can_go_on = cluster.has_quorum or (len(cluster.members) > 1 and bool(founder or can_regain_quorum(placement)))
    if born and cluster.id == cluster_id and can_go_on:
        return _complete(world, placement, restore)
    if restore.source == SURVIVOR and not born and cluster.id in restore.replaces.split(","):
        if cluster.quorum == "yes":
            return _call_off(
                world, placement, "The cluster has its quorum back, so the interrupted restore is cancelled."
            )
        require_no_majority(world, placement)
        if founder and founder.node.data.exists:
            # The old cluster may have taken writes since the copy was made. A new token has it made again.
            restore = replace(restore, token=world.fresh_token, founder=choose_survivor(world, placement).name)
    if world.options.restore_backup:
        name = restore.source.partition(BACKUP_SOURCE)[2]
        world = replace(world, snapshot=choose_backup(world, placement, name, restore.founder))
    if not founder or world.snapshot.holder not in ("", restore.founder):
        # With a new token, whatever the lost founder has started cannot mix with this cluster.
        restore = replace(restore, token=world.fresh_token, founder=_another_founder(world, placement, restore).name)
    return rebuild(world, placement, restore)


def _is_born(world: World, cluster_id: str) -> bool:
    return any(host.node.data.cluster_id == cluster_id for host in world.seen)


def _another_founder(world: World, placement: Placement, restore: Restore) -> Host:
    for host in world.hosts:
        if host.presence == LEFT_OUT:
            require(host)
    if restore.source != SURVIVOR:
        return _founder_for_snapshot(world)
    if not world.options.restore_allow_loss:
        raise Refusal(
            f"{restore.founder}: The restore began from this host's data, and the host is gone. Bring it back and run "
            "again. To continue from another survivor, which may lack the newest writes, set "
            "etcd_restore_allow_loss=true."
        )
    if placement.cluster.id in restore.replaces.split(",") and survivors(placement):
        return choose_survivor(world, placement)
    noted = [host for host in world.seen if host.node.record.restore == restore]
    named = [host for host in noted if is_automatic(world) or host.name == world.options.restore_survivor]
    if not named:
        raise Refusal(
            f"{world.options.restore_survivor}: This is not a reachable host of the restore. Set "
            f"etcd_restore_survivor to one of {listed(host.name for host in noted)}."
        )
    return named[0]


def _founder_for_snapshot(world: World) -> Host:
    """A backup in a host's folder is restored where it lies."""
    holders = (host for host in world.seen if host.name == world.snapshot.holder)
    return next(holders, None) or founder_among(world.seen)


def _abandon(world: World, placement: Placement, record: Record | None) -> Plan:
    require_observable(world)
    group = world.options.group
    if not record or not record.restore:
        # An interrupted run may have called it off on some hosts only.
        draft = Draft(world, placement.cluster, placement.record)
        missed = [host for host in world.seen if _has_missed_the_call_off(host, placement)]
        _note_call_off(draft, missed)
        if missed:
            return draft.plan()
        return Plan(
            warnings=() if world.done else (f"{group}: No restore is under way, so there is nothing to cancel.",)
        )
    had_data = record.restore.replaces != "empty"
    if _is_born(world, record.cluster_id):
        raise Refusal(
            f"{group}: The restore can no longer be cancelled, as the new cluster {record.cluster_id} exists and the "
            f"old data is set aside. Finish it with {command('restore', world)}."
        )
    if had_data and not placement.members:
        raise Refusal(
            f"{group}: The restore can no longer be cancelled, as the old data is set aside. Run quorate.etcd.restore "
            "again with the same variables."
        )
    return _call_off(world, placement, "The restore is cancelled, and the hosts keep what they held before it.")


def _after_the_end(world: World, placement: Placement, cluster_id: str, restore: Restore) -> Plan:
    """An API server that the restore stopped, and could not reach at its end, is still waiting."""
    draft = Draft(world, placement.cluster, placement.record)
    if restore.apiservers and placement.cluster.id == cluster_id and placement.cluster.has_quorum:
        kept_stopped = [
            server for server in world.servers if server.name in restore.apiservers and server.apiserver.kept_stopped
        ]
        _start_servers(draft, placement, kept_stopped)
    if placement.cluster.id == cluster_id and placement.cluster.has_quorum:
        # The last step may have reached some hosts only.
        sync_member_list(draft, placement.members)
        keep_schedule(draft, placement)
    if not world.done:
        draft.warn(
            f"{world.options.group}: This restore is finished, and the cluster {cluster_id} keeps its newer writes."
        )
    return draft.plan()


def _call_off(world: World, placement: Placement, why: str) -> Plan:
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
    _note_call_off(draft, world.seen)
    return draft.plan()


def _note_call_off(draft: Draft, hosts: Sequence[Host]) -> None:
    work = [(host, [DiscardStagedRestore(), *draft.recording(host)]) for host in hosts]
    draft.add("Note on {hosts} that the restore is cancelled", work)


def _has_missed_the_call_off(host: Host, placement: Placement) -> bool:
    own, newest = host.node.record, placement.record
    unfinished = own.restore and not own.restore.finished
    return bool(unfinished) and own.cluster_id != newest.cluster_id and own.serial < newest.serial


def _begin(world: World, placement: Placement, confirmed: str) -> Restore:
    ids, source = held_clusters(world, placement), _source(world)
    expected = ids or "empty"
    for host in world.hosts:
        # A host that cannot be seen may hold anything, so `empty` cannot be shown.
        if host.presence == LEFT_OUT or not ids:
            require(host)
    founder = choose_survivor(world, placement) if source == SURVIVOR else _founder_for_snapshot(world)
    if confirmed != expected:
        what = "fills hosts that hold no cluster"
        if ids:
            what = f"replaces the cluster {expected}, whose data is set aside"
        away = [host.name for host in world.hosts if not host.seen]
        doubt = f"Make sure first that etcd on {listed(away)} is stopped, and not just unreachable. " if away else ""
        told = f"{origin(world, placement)} {doubt}".lstrip()
        raise Refusal(
            f"{listed(host.name for host in world.seen)}: This restore {what}, and stops the API servers meanwhile. "
            f"{told}To continue, set etcd_restore_confirm={expected}."
        )
    require_no_v2_keys(world, placement)
    servers = [server.name for server in world.servers if _concerns(server, placement)]
    return Restore(source, confirmed, world.fresh_token, founder.name, tuple(servers))


def _concerns(server: Host, placement: Placement) -> bool:
    """It uses the cluster that is replaced, or one that is gone. One that works with another is left alone."""
    if not server.seen or not server.apiserver.path:
        return False
    return bool(place_beside(server, placement)) or (
        apiservers.uses(server, placement) or not server.apiserver.cluster_id or server.options.apiserver_switch_cluster
    )


def _complete(world: World, placement: Placement, restore: Restore) -> Plan:
    """The later rounds: the others join, and then the API servers start."""
    draft = Draft(world, placement.cluster, placement.record, clientless=True)
    repair.revive(draft, placement)
    if draft.steps:
        return draft.plan(more=True)
    if not placement.cluster.has_quorum:
        raise Refusal(f"{world.options.group}: {no_quorum(placement.cluster)}")
    _clear_alarms(draft, placement)
    if draft.steps:
        return draft.plan(more=True)
    # A host that was away when the restore began keeps its data until somebody gives that up.
    places = [place for place in growth.newcomer_places(placement) if place.stale_data is not StaleData.FOREIGN]
    places = [place for place in places if not would_mix(world, place.host)]
    converge(draft, placement, places, is_checked=f"{STARTING} {restore.founder}" in world.done)
    if draft.steps and (restore.apiservers or has_schedule(world, placement) or stacked_members(placement)):
        return draft.plan(more=True)
    _start_servers(draft, placement, servers_of(draft, restore))
    control_plane.restart_controllers(draft, placement)
    draft.change_record(restore=replace(restore, finished=True), replaced=None)
    hosts = [*(placed.host for placed in placement.members), *(place.host for place in places)]
    draft.add("Note on {hosts} that the restore is finished", [(host, draft.recording(host)) for host in hosts])
    if len(draft.steps) > 1 and draft.steps[-2].title.startswith(LISTING):
        draft.merge_last_two("Note on {hosts} that the restore is finished, and bring the member list up to date")
    # This comes last, so that a store which is down keeps no API server waiting.
    keep_schedule(draft, placement)
    return draft.plan()


def _clear_alarms(draft: Draft, placement: Placement) -> None:
    """A snapshot brings the old members' alarms along, under which the new cluster would take no write."""
    healthy = [placed for placed in placement.members if placed.member.healthy and not placed.member.is_learner]
    for placed in healthy[:1] if draft.cluster.has_alarm("CORRUPT") else ():
        draft.add("Disarm the snapshot's CORRUPT alarm", [(placed.host, [DisarmCorrupt()])])
    if draft.steps or not healthy or not draft.cluster.has_alarm("NOSPACE"):
        return
    host, member = healthy[0].host, healthy[0].member
    if needs_restart(host):
        rolling.restart(draft, placement, healthy[:1], " with the new settings")
    elif _RECLAIM not in draft.world.done:
        draft.add(_RECLAIM, [(host, [CompactHistory(), DefragmentMember(member.id, allow_downtime=True)])])
    elif 0 < quota_of(host) <= member.db_size + _HEADROOM:
        raise Refusal(
            f"{host.name}: The restored database has {member.db_size} bytes and a quota of {quota_of(host)}, so it "
            "takes no writes. Run again with a higher ETCD_QUOTA_BACKEND_BYTES in etcd_settings."
        )
    else:
        draft.add("Disarm the snapshot's NOSPACE alarm", [(host, [DisarmNoSpace()])])


def _start_servers(draft: Draft, placement: Placement, servers: Sequence[Host]) -> None:
    for server in servers:
        apiservers.follow(draft, placement, [server], with_tls=True, stopped=True)
        starting = StartApiServer(path=server.options.apiserver_config_file, wait=server.options.apiserver_timeout)
        draft.add("Start the API server on {hosts}", [(server, [starting])], on_apiserver=True)


JOB = Job(plan, details=("commit", "v2"), keeps_schedule=True, reads_snapshot=True)
