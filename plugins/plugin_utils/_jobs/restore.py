"""The job `restore`: one host gets the data as a new cluster of one, and the others join it as they always do."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._apiserver.wanted import uses_cluster
from ...module_utils._cluster.model import Cluster
from ...module_utils._node.record import Record, Restore
from .._planner.identity import PEER_URLS, founder_ids
from .._planner.newcomer import Newcomer, Template, fresh_template, is_prepared, newcomer, template_of
from .._planner.seating import Clutter, Seating, State
from .._planner.steps import Draft, Operation, Plan, command, listed, op, require, with_member
from .._planner.world import LEFT_OUT, Host, Refusal, World
from . import apiservers, certificates, growth, maintenance, repair
from .cluster import converge
from .guards import require_observable

_SURVIVOR, _EMPTY = "survivor", "empty"


def plan(world: World, seating: Seating) -> Plan:
    wishes = world.wishes
    if bool(wishes.restore_from) == bool(wishes.restore_survivor):
        raise Refusal(
            f"{wishes.group}: Name one source: a snapshot file on the controller in etcd_restore_from, or a host "
            "(or `auto`) in etcd_restore_survivor."
        )
    require_observable(world)
    source, confirmed = world.snapshot.sha256 or _SURVIVOR, ",".join(sorted(wishes.restore_confirm))
    records = sorted((host.node.record for host in world.seen), key=lambda record: -record.serial)
    record = next(
        (r for r in records if r.restore and (r.restore.source, r.restore.replaces) == (source, confirmed)), None
    )
    if record and record.restore:
        born = any(host.node.data.cluster_id == record.cluster_id for host in world.seen)
        if born and record.restore.finished:
            note = (
                f"{wishes.group}: This restore is finished, and the cluster {record.cluster_id} keeps its newer writes."
            )
            return Plan(warnings=() if world.done else (note,))
        if born and seating.cluster.id == record.cluster_id and _has_run(seating):
            return _complete(world, seating, record.restore)
        if not record.restore.finished and any(host.name == record.restore.founder for host in world.seen):
            return _rebuild(world, seating, record.restore)
    return _rebuild(world, seating, _begin(world, seating, source, confirmed))


def _has_run(seating: Seating) -> bool:
    return len(seating.cluster.members) > 1 or seating.cluster.has_quorum


def _begin(world: World, seating: Seating, source: str, confirmed: str) -> Restore:
    holders = [host for host in world.seen if host.node.data.exists and not host.node.data.disposable]
    ids = {seating.cluster.id, *(host.node.data.cluster_id for host in holders)} - {""}
    expected = ",".join(sorted(ids)) or _EMPTY
    for host in world.hosts:
        # A host that cannot be seen may hold anything, so `empty` cannot be shown.
        if host.presence == LEFT_OUT or not ids:
            require(host)
    if confirmed != expected:
        what = (
            f"replaces the cluster {expected}, whose data is set aside" if ids else "fills hosts that hold no cluster"
        )
        raise Refusal(
            f"{listed(host.name for host in world.seen)}: This restore {what}, and stops the API servers meanwhile. "
            f"To go on, set etcd_restore_confirm={expected}."
        )
    maintenance.require_no_v2_keys(world, seating)
    founder = _survivor(world, seating) if source == _SURVIVOR else world.seen[0]
    servers = [server.name for server in world.servers if _concerns(server, seating)]
    return Restore(source, confirmed, world.fresh_token, founder.name, tuple(servers))


def _concerns(server: Host, seating: Seating) -> bool:
    """It uses the cluster that is replaced, or one that is gone. One that works with another is left alone."""
    if not server.seen or not server.apiserver.path:
        return False
    ours = uses_cluster(server.apiserver, cluster_id=seating.cluster.id, member_urls=seating.urls)
    return ours or not server.apiserver.cluster_id or server.wishes.apiserver_switch_cluster


def _survivor(world: World, seating: Seating) -> Host:
    named = world.wishes.restore_survivor
    if seating.cluster.has_quorum:
        raise Refusal(
            f"{world.wishes.group}: The cluster has quorum, so it needs no restore from a survivor. Use "
            f"{command('remove', world)} or {command('replace', world)}."
        )
    seats = [seat for seat in seating.seats if seat.member and seat.state in (State.MEMBER, State.MOVED)]
    progress = {
        seat.host.name: max(seat.host.node.data.commit, seat.member.raft_index if seat.member else 0) for seat in seats
    }
    chosen = [
        seat.host
        for seat in seats
        if named.lower() in ("auto", "true") or named in (seat.host.name, seat.member and seat.member.name)
    ]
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


def _rebuild(world: World, seating: Seating, restore: Restore) -> Plan:
    host = next(host for host in world.seen if host.name == restore.founder)
    template = _template(world, host, restore)
    newcomers = [newcomer(other, template) for other in world.seen]
    founder = newcomers[world.seen.index(host)]
    member_id, cluster_id = founder_ids(founder.urls(PEER_URLS), restore.token)
    serial = 1 + max(other.node.record.serial for other in world.seen)
    record = next(
        (
            h.node.record
            for h in world.seen
            if h.node.record.restore == restore and h.node.record.cluster_id == cluster_id
        ),
        None,
    )
    draft = Draft(
        world, Cluster(cluster_id, ()), record or Record(cluster_id, serial, restore=restore), clientless=True
    )
    for away in (other for other in world.hosts if not other.seen):
        draft.warn(
            f"{away.name}: This host {away.absence}. Its old member cannot mix with the new cluster, but stop it if it comes back."
        )

    growth.check(draft, newcomers, (), ())
    equipping = certificates.equip(draft, seating, newcomers, template, ())[host.name]
    size = world.snapshot.size or max((member.db_size for member in seating.cluster.members), default=0)
    draft.add(
        "Check the free space and see that etcd is installed on {hosts}",
        [
            (
                joiner.host,
                [
                    _room(joiner, size, joiner is founder and restore.source == _SURVIVOR),
                    growth.providing(draft, joiner, template.version),
                ],
            )
            for joiner in newcomers
        ],
    )
    if restore.source != _SURVIVOR:
        draft.add(
            "Verify and unpack the snapshot on {hosts}", [(host, [_staging(founder, restore, world.snapshot.path)])]
        )
    draft.add("Note the restore on {hosts}", [(other, draft.recording(other)) for other in world.seen])
    for server in _servers(draft, restore):
        stopping = op("apiserver.stop", path=server.wishes.apiserver_config_file)
        draft.add("Stop the API server on {hosts}", [(server, [stopping])], on_apiserver=True)
    if restore.source == _SURVIVOR:
        draft.add("Stop etcd on {hosts}", [(other, [op("restore.halt")]) for other in world.seen])
        draft.add("Rebuild the data from a copy on {hosts}", [(host, [_staging(founder, restore, "")])])
    draft.add(
        "Stop etcd on {hosts} and set the old data aside", [(other, [op("restore.shelve")]) for other in world.seen]
    )
    member = founder.as_member(member_id, template.version)
    starting = [growth.configuring(draft, founder, [member]), op("restore.activate"), op("member.start")]
    work = [*equipping, *starting, op("member.settle", member_id=member_id)]
    draft.add("Start the restored cluster on {hosts}", [(host, work)], then=with_member(draft.cluster, member))
    return draft.plan(more=True)


def _complete(world: World, seating: Seating, restore: Restore) -> Plan:
    draft = Draft(world, seating.cluster, seating.record, clientless=True)
    repair.revive(draft, seating)
    if draft.steps:
        return draft.plan(more=True)
    # A host that was away when the restore began keeps its data until somebody gives that up.
    seats = [seat for seat in growth.newcomer_seats(seating) if seat.clutter is not Clutter.FOREIGN]
    if converge(draft, seating, seats).steps:
        return draft.plan(more=True)
    for server in _servers(draft, restore):
        apiservers.follow(draft, seating, [server], with_tls=True, rollout=False, switch_cluster=True)
        starting = op("apiserver.start", path=server.wishes.apiserver_config_file, wait=server.wishes.apiserver_timeout)
        draft.add("Start the API server on {hosts}", [(server, [starting])], on_apiserver=True)
    draft.note_down(restore=replace(restore, finished=True))
    draft.add(
        "Note on {hosts} that the restore is finished", [(s.host, draft.recording(s.host)) for s in seating.members]
    )
    return draft.plan()


def _servers(draft: Draft, restore: Restore) -> list[Host]:
    return [
        s for s in draft.world.servers if (s.name in restore.apiservers or not s.seen) and apiservers.is_there(draft, s)
    ]


def _template(world: World, founder: Host, restore: Restore) -> Template:
    """The old members' configuration where one is left, with the new token."""
    model = next((host for host in (founder, *world.seen) if is_prepared(host)), None)
    version = founder.node.software.version if restore.source == _SURVIVOR else world.snapshot.version
    template = template_of(model, None, version) if model else fresh_template(founder.wishes, "")
    if (
        model
        and ("https://" in template.settings[PEER_URLS]) != (world.wishes.tls != "disabled")
        and world.wishes.tls != "auto"
    ):
        template = fresh_template(founder.wishes, "")
    return replace(
        template, settings={**template.settings, "ETCD_INITIAL_CLUSTER_TOKEN": restore.token}, version=version
    )


def _room(joiner: Newcomer, size: int, copies: bool) -> Operation:
    return op("restore.room", data_dir=joiner.values.get("ETCD_DATA_DIR", ""), size=size, copies=copies)


def _staging(founder: Newcomer, restore: Restore, source: str) -> Operation:
    return op(
        "restore.stage",
        source=source,
        data_dir=founder.values.get("ETCD_DATA_DIR", ""),
        name=founder.name,
        peer_urls=founder.urls(PEER_URLS),
        token=restore.token,
    )
