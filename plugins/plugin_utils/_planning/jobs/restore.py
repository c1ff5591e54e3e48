"""The job `restore`: one host gets the data as a new cluster of one, and the others join it as they always do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._model.cluster import Cluster, quorum, with_member
from ....module_utils._model.operations.apiserver import StartApiServer, StopApiServer
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.member import StartMember, WaitUntilHealthy
from ....module_utils._model.operations.restore import (
    ActivateRestore,
    CheckSpace,
    SetOldDataAside,
    StageRestore,
    StopOldMember,
)
from ....module_utils._model.quorum import no_quorum
from ....module_utils._model.record import Record, Restore
from ..._analysis.identity import PEER_URLS, founder_ids
from ..._analysis.placement import Placement, StaleData, State
from ..._analysis.wording import command, listed
from ..._analysis.world import LEFT_OUT, Host, Refusal, World
from .. import apiservers, certificates, growth, repair
from ..converge import converge
from ..guards import require_observable
from ..job import Job
from ..newcomer import Newcomer, Template, fresh_template, is_prepared, newcomer, template_of
from ..snapshot import require_no_v2_keys
from ..steps import Draft, Plan, require

_SURVIVOR, _EMPTY = "survivor", "empty"


def plan(world: World, placement: Placement) -> Plan:
    options = world.options
    if bool(options.restore_from) == bool(options.restore_survivor):
        raise Refusal(
            f"{options.group}: Name one source: a snapshot file on the controller in etcd_restore_from, or a host "
            "(or `auto`) in etcd_restore_survivor."
        )
    require_observable(world)
    source, confirmed = world.snapshot.sha256 or _SURVIVOR, ",".join(sorted(options.restore_confirm))
    for record in sorted((host.node.record for host in world.seen), key=lambda record: -record.serial):
        if record.restore and (record.restore.source, record.restore.replaces) == (source, confirmed):
            resumed = _resume(world, placement, record.cluster_id, record.restore)
            if resumed:
                return resumed
            break
    return _rebuild(world, placement, _begin(world, placement, source, confirmed))


def _resume(world: World, placement: Placement, cluster_id: str, restore: Restore) -> Plan | None:
    """Go on with the restore that was to found this cluster. None where nothing is left of it to go on with."""
    born = any(host.node.data.cluster_id == cluster_id for host in world.seen)
    if restore.finished:
        return _after_the_end(world, placement, cluster_id, restore) if born else None
    if (
        born
        and placement.cluster.id == cluster_id
        and (len(placement.cluster.members) > 1 or placement.cluster.has_quorum)
    ):
        return _complete(world, placement, restore)
    founder = next((host for host in world.seen if host.name == restore.founder), None)
    if restore.source == _SURVIVOR and not born and placement.cluster.id in restore.replaces.split(","):
        if placement.cluster.has_quorum:
            return _call_off(world, placement, restore)
        if founder and founder.node.data.exists:
            # The old cluster may have taken writes since the copy was made. A new token has it made again.
            restore = replace(restore, token=world.fresh_token, founder=_survivor(world, placement).name)
    return _rebuild(world, placement, restore) if founder else None


def _after_the_end(world: World, placement: Placement, cluster_id: str, restore: Restore) -> Plan:
    """An API server that the restore stopped, and could not reach at its end, is still waiting."""
    draft = Draft(world, placement.cluster, placement.record)
    if restore.apiservers and placement.cluster.id == cluster_id and placement.cluster.has_quorum:
        kept_stopped = [
            server for server in world.servers if server.name in restore.apiservers and server.apiserver.kept_stopped
        ]
        _start_servers(draft, placement, kept_stopped)
    if not world.done:
        draft.warn(
            f"{world.options.group}: This restore is finished, and the cluster {cluster_id} keeps its newer writes."
        )
    return draft.plan()


def _call_off(world: World, placement: Placement, restore: Restore) -> Plan:
    """The old cluster has quorum again, and takes writes that no survivor's copy would have."""
    draft = Draft(world, placement.cluster, replace(placement.record, serial=_next_serial(world), restore=None))
    draft.warn(f"{world.options.group}: The cluster has its quorum back, so the interrupted restore is called off.")
    _start_servers(draft, placement, [server for server in _servers(draft, restore) if server.apiserver.kept_stopped])
    draft.add("Note on {hosts} that the restore is called off", [(host, draft.recording(host)) for host in world.seen])
    return draft.plan()


def _begin(world: World, placement: Placement, source: str, confirmed: str) -> Restore:
    holders = [host for host in world.seen if host.node.data.exists and not host.node.data.disposable]
    ids = {placement.cluster.id, *(host.node.data.cluster_id for host in holders)} - {""}
    expected = ",".join(sorted(ids)) or _EMPTY
    for host in world.hosts:
        # A host that cannot be seen may hold anything, so `empty` cannot be shown.
        if host.presence == LEFT_OUT or not ids:
            require(host)
    if confirmed != expected:
        what = "fills hosts that hold no cluster"
        if ids:
            what = f"replaces the cluster {expected}, whose data is set aside"
        raise Refusal(
            f"{listed(host.name for host in world.seen)}: This restore {what}, and stops the API servers meanwhile. "
            f"To go on, set etcd_restore_confirm={expected}."
        )
    require_no_v2_keys(world, placement)
    founder = _survivor(world, placement) if source == _SURVIVOR else growth.founder_among(world.seen)
    servers = [server.name for server in world.servers if _concerns(server, placement)]
    return Restore(source, confirmed, world.fresh_token, founder.name, tuple(servers))


def _concerns(server: Host, placement: Placement) -> bool:
    """It uses the cluster that is replaced, or one that is gone. One that works with another is left alone."""
    if not server.seen or not server.apiserver.path:
        return False
    return (
        apiservers.uses(server, placement) or not server.apiserver.cluster_id or server.options.apiserver_switch_cluster
    )


def _survivor(world: World, placement: Placement) -> Host:
    named = world.options.restore_survivor
    if placement.cluster.has_quorum:
        raise Refusal(
            f"{world.options.group}: The cluster has quorum, so it needs no restore from a survivor. Use "
            f"{command('remove', world)} or {command('replace', world)}."
        )
    progress, chosen = {}, []
    for place in placement.places:
        if place.member and place.state in (State.MEMBER, State.MOVED):
            progress[place.host.name] = max(place.host.node.data.commit, place.member.raft_index)
            if named.lower() in ("auto", "true") or named in (place.host.name, place.member.name):
                chosen.append(place.host)
    if not chosen:
        survivors = f"The survivors are {listed(progress)}." if progress else "No host does: restore from a snapshot."
        raise Refusal(f"{named}: This is no reachable host that holds a member's data. {survivors}")
    best, ahead = max(chosen, key=lambda host: progress[host.name]), max(progress, key=progress.__getitem__)
    if progress[ahead] > progress[best.name]:
        raise Refusal(
            f"{best.name}: It has committed up to index {progress[best.name]}, and {ahead} up to {progress[ahead]}, so "
            f"writes would be lost. Set etcd_restore_survivor={ahead}."
        )
    return best


def _rebuild(world: World, placement: Placement, restore: Restore) -> Plan:
    """The first round: all that may fail comes before anything is stopped, and then the founder starts alone."""
    _require_stoppable(placement)
    host = next(host for host in world.seen if host.name == restore.founder)
    template = _template(world, host, restore)
    founder = newcomer(host, template)
    member_id, cluster_id = founder_ids(founder.urls(PEER_URLS), restore.token)
    draft = Draft(world, Cluster(cluster_id, ()), _record(world, cluster_id, restore), clientless=True)
    hosts = _confirmed_hosts(draft, restore)
    newcomers = [newcomer(other, template) for other in hosts]

    growth.check(draft, newcomers, (), ())
    certifying = certificates.plan_certificates(draft, placement, newcomers, template, ())[host.name]
    _provide(draft, placement, restore, newcomers, template.version)
    if restore.source != _SURVIVOR:
        staging = _staging(founder, restore, world.snapshot.path)
        draft.add("Verify and unpack the snapshot on {hosts}", [(host, [staging])])
    draft.add("Note the restore on {hosts}", [(other, draft.recording(other)) for other in hosts])

    for server in _servers(draft, restore):
        stopping = StopApiServer(path=server.options.apiserver_config_file)
        draft.add("Stop the API server on {hosts}", [(server, [stopping])], on_apiserver=True)
    if restore.source == _SURVIVOR:
        draft.add("Stop etcd on {hosts}", [(other, [StopOldMember()]) for other in hosts])
        draft.add("Rebuild the data from a copy on {hosts}", [(host, [_staging(founder, restore, "")])])
    draft.add("Stop etcd on {hosts} and set the old data aside", [(other, [SetOldDataAside()]) for other in hosts])

    member = founder.as_member(member_id, template.version)
    starting = [growth.configuring(draft, founder, [member]), ActivateRestore(), StartMember()]
    work = [*certifying, *starting, WaitUntilHealthy(member_id=member_id)]
    draft.add("Start the restored cluster on {hosts}", [(host, work)], then=with_member(draft.cluster, member))
    return draft.plan(more=True)


def _require_stoppable(placement: Placement) -> None:
    """Old members that run on hosts which are away, or not in the group, must not be enough to go on taking writes."""
    voters = [voter for voter in placement.cluster.voters if voter.reachable]
    in_reach = [place.member for place in placement.places if place.state is not State.AWAY]
    away = [placement.where(voter) for voter in voters if voter not in in_reach]
    if len(away) >= quorum(len(placement.cluster.voters)):
        raise Refusal(
            f"{listed(away)}: etcd runs here, out of this run's reach, and would keep the old "
            "cluster going beside the new one. Stop it there, or run again with those hosts in reach."
        )


def _record(world: World, cluster_id: str, restore: Restore) -> Record:
    """The one that an interrupted run has written, or a new one."""
    for host in world.seen:
        if (host.node.record.cluster_id, host.node.record.restore) == (cluster_id, restore):
            return host.node.record
    return Record(cluster_id, _next_serial(world), restore=restore)


def _next_serial(world: World) -> int:
    return 1 + max(host.node.record.serial for host in world.seen)


def _confirmed_hosts(draft: Draft, restore: Restore) -> list[Host]:
    """A host that was away when the restore began may hold a cluster that etcd_restore_confirm does not name."""
    hosts, given_up = [], ("", draft.cluster.id, *restore.replaces.split(","))
    for host in draft.world.hosts:
        data, noted = host.node.data, host.node.record.restore
        # One with the record has been through this check. A package's empty cluster cannot be told once it is stopped.
        included = host.name == restore.founder or (noted and not noted.finished)
        if not host.seen:
            draft.warn(
                f"{host.name}: This host {host.absence}. Its old member cannot mix with the new cluster, but stop it "
                "if it comes back."
            )
        elif included or data.disposable or data.cluster_id in given_up:
            hosts.append(host)
        else:
            draft.warn(f"{host.name}: This host holds the cluster {data.cluster_id}, and is left out of the restore.")
    return hosts


def _provide(draft: Draft, placement: Placement, restore: Restore, newcomers: Sequence[Newcomer], version: str) -> None:
    """The founder's etcd must fit the data, and the others' must fit the founder's."""
    size = draft.world.snapshot.size or max((member.db_size for member in placement.cluster.members), default=0)
    founder = next(joiner for joiner in newcomers if joiner.host.name == restore.founder)
    work = []
    for joiner in newcomers:
        copies = joiner is founder and restore.source == _SURVIVOR
        room = CheckSpace(data_dir=joiner.values.get("ETCD_DATA_DIR", ""), size=size, copies=copies)
        live_version = version if joiner is founder else growth.coming_version(founder.host) or version
        work.append((joiner.host, [room, growth.providing(draft, joiner, live_version)]))
    draft.add("Check the free space and see that etcd is installed on {hosts}", work)


def _complete(world: World, placement: Placement, restore: Restore) -> Plan:
    """The later rounds: the others join, and then the API servers start."""
    draft = Draft(world, placement.cluster, placement.record, clientless=True)
    repair.revive(draft, placement)
    if draft.steps:
        return draft.plan(more=True)
    if not placement.cluster.has_quorum:
        raise Refusal(f"{world.options.group}: {no_quorum(placement.cluster)}")
    # A host that was away when the restore began keeps its data until somebody gives that up.
    places = [place for place in growth.newcomer_places(placement) if place.stale_data is not StaleData.FOREIGN]
    if converge(draft, placement, places).steps:
        return draft.plan(more=True)
    _start_servers(draft, placement, _servers(draft, restore))
    draft.change_record(restore=replace(restore, finished=True))
    work = [(placed.host, draft.recording(placed.host)) for placed in placement.members]
    draft.add("Note on {hosts} that the restore is finished", work)
    return draft.plan()


def _start_servers(draft: Draft, placement: Placement, servers: Sequence[Host]) -> None:
    for server in servers:
        apiservers.follow(draft, placement, [server], with_tls=True, stopped=True)
        starting = StartApiServer(path=server.options.apiserver_config_file, wait=server.options.apiserver_timeout)
        draft.add("Start the API server on {hosts}", [(server, [starting])], on_apiserver=True)


def _servers(draft: Draft, restore: Restore) -> list[Host]:
    """Those that the restore stops and starts. Any that cannot be seen gets a warning."""
    concerned = (server for server in draft.world.servers if server.name in restore.apiservers or not server.seen)
    return [server for server in concerned if apiservers.is_there(draft, server)]


def _template(world: World, founder: Host, restore: Restore) -> Template:
    """The old members' configuration where one is left and etcd_tls agrees with it, with the new token."""
    template, tls = fresh_template(founder.options, ""), world.options.tls
    model = next((host for host in (founder, *world.seen) if is_prepared(host)), None)
    if model:
        old = template_of(model, None, "")
        if tls == "auto" or ("https://" in old.settings[PEER_URLS]) == (tls != "disabled"):
            template = old
    version = world.snapshot.version or growth.oldest_version(world.seen)
    if restore.source == _SURVIVOR:
        version = founder.node.software.version
    settings = {**template.settings, "ETCD_INITIAL_CLUSTER_TOKEN": restore.token}
    return replace(template, settings=settings, version=version)


def _staging(founder: Newcomer, restore: Restore, source: str) -> Operation:
    return StageRestore(
        source=source,
        data_dir=founder.values.get("ETCD_DATA_DIR", ""),
        name=founder.name,
        peer_urls=founder.urls(PEER_URLS),
        token=restore.token,
    )


JOB = Job(plan, details=("commit", "v2"), reads_snapshot=True)
