"""Steps that take members out, and retire their hosts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from ....module_utils._model.members.cluster import Member, client_endpoints, rolling_order, without_member
from ....module_utils._model.members.data_hashes import differing
from ....module_utils._model.members.quorum import removal_refusal
from ....module_utils._model.operations.member import RetireMember
from ....module_utils._model.operations.membership import RemoveMember
from ....module_utils._model.record import Removal
from ..._analysis.advice.advice import command
from ..._analysis.backups.backups import newest_schedule
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.kubeadm import place_beside
from ..._analysis.hosts.placement import HostPlace, PlacedMember, Placement, StaleData, State, joined_removals
from ..._analysis.hosts.world import LEFT_OUT, Host, World
from ..backup.backup_schedule import dropping
from ..certificates import key_removal
from ..clients import apiservers
from ..core.guards import require_quorum
from ..core.same_data import require_no_doubtful_learner
from ..core.steps import Draft, require
from ..core.targets import Target
from . import stacked_removal
from .retirement import way_to_retire


def take_out(draft: Draft, placement: Placement, targets: Sequence[Target], *, for_good: bool) -> None:
    """Remove the targets' members and retire their hosts. Unless they go `for_good`, the hosts will join again."""
    members = [target.member for target in targets if target.member]
    going = sorted(members, key=lambda member: rolling_order(placement.cluster, member))
    staying = [placed for placed in placement.members if placed.member not in going]
    workers = [placed.host for placed in staying if placed.member.healthy and not placed.member.is_learner]
    _check_removals(draft.world, placement, going, workers, for_good)
    places = [target.place for target in targets if target.place]
    control_planes = [place.host for place in places if _is_our_control_plane(placement, place)]
    leaving = for_good and stacked_removal.is_leaving(draft.world, placement, control_planes)
    servers = [server for server in apiservers.using(draft, placement) if not place_beside(server, placement)]
    if leaving:
        # `move_servers` takes care of the API servers on these hosts.
        names = [host.name for host in control_planes]
        servers = [server for server in servers if server.name not in names]
    _check_servers(placement, going, servers)

    gone = [target.place for target in targets if target.place and not target.member]
    removals = [_removal(placement, member) for member in going]
    removals += [former_member(place) for place in gone if not placement.removal_of(place.host)]
    if for_good:
        key_removal.note_keys_left(draft, placement, targets)
    record_removals(draft, "Note the removal on {hosts}", staying, removals)
    after = reduce(without_member, going, draft.cluster)
    endpoints = client_endpoints(after) or after.endpoints
    apiservers.follow(draft, placement, servers, endpoints=endpoints)
    if leaving:
        stacked_removal.move_servers(draft, placement, control_planes, endpoints)
    else:
        stacked_removal.stop_servers(draft, placement, control_planes, for_good=for_good)
    for member in going:
        stacked_removal.stop_if_wiped(draft, placement, member, control_planes)
        title = f"Remove {placement.where(member)} from the cluster"
        work = [RemoveMember(member.id, shown_corrupt=member in differing(placement.cluster))]
        draft.add(title, [(_worker_for(placement, member, workers), work)], then=without_member(draft.cluster, member))
        _retire(draft, placement, Target(member, placement.place_of(member)), leaving, for_good)
    for place in gone:
        _retire(draft, placement, Target(None, place), leaving, for_good)
    rest = replace(placement, places=tuple(place for place in placement.places if place not in places))
    for place in places:
        if _is_ours(placement, place):
            key_removal.delete_keys(draft, placement, place.host, rest, for_good=for_good)
    if for_good:
        key_removal.say_rotation_is_due(draft, placement)


def _worker_for(placement: Placement, member: Member, workers: Sequence[Host]) -> Host:
    """Only the leader's host shows whether the leader is blocked in a write to a dead member."""
    leader = placement.cluster.member(placement.cluster.leader)
    place = placement.place_of(leader) if leader else None
    if not member.reachable and place and place.host in workers:
        return place.host
    return workers[0]


def _check_removals(
    world: World, placement: Placement, going: Sequence[Member], workers: Sequence[Host], for_good: bool
) -> None:
    cluster = placement.cluster
    for member in going:
        refusal = removal_refusal(cluster, member)
        if refusal:
            is_last_voter = not member.is_learner and len(cluster.voters) == 1
            code = RefusalCode.DATA_AT_RISK if is_last_voter else RefusalCode.UNHEALTHY
            reasons = [f"{placement.where(member)}: {refusal}"]
            if for_good and all(voter in going for voter in placement.cluster.voters):
                reasons.append(way_to_retire(world, placement))
            raise Refusal(*reasons, code=code)
        cluster = without_member(cluster, member)
    # Only a quorum can say that a member is gone. Its data may otherwise be what the cluster needs to get one back.
    require_quorum(world, placement)
    require_no_doubtful_learner(placement, going)
    if going and not workers:
        raise Refusal(
            f"{listed(map(placement.where, going))}: No host of a healthy member that stays is in the play, and the "
            "removal needs one. Put one in the group, and do not leave it out with --limit or serial.",
            code=RefusalCode.HOST_MISSING,
        )


def _check_servers(placement: Placement, going: Sequence[Member], servers: Sequence[Host]) -> None:
    """An API server that has only a leaving member's loopback address would be left with no etcd."""
    leaving = [placed for placed in placement.members if placed.member in going]
    for server in servers:
        if any(apiservers.is_tied(server, placed) for placed in leaving):
            raise Refusal(
                f"{server.name}: This API server reaches etcd only at {listed(server.apiserver.endpoints)}, which "
                "stops working when the member is removed. First add another member's client URL to its "
                "--etcd-servers, or stop it.",
                code=RefusalCode.ACCESS_AT_RISK,
            )


def record_removals(draft: Draft, title: str, members: Sequence[PlacedMember], removals: Sequence[Removal]) -> None:
    draft.change_record(removals=joined_removals(draft.record.removals, removals))
    draft.add(title, [(placed.host, draft.recording(placed.host)) for placed in members])


def _retire(draft: Draft, placement: Placement, target: Target, leaving: bool, for_good: bool) -> None:
    """`leaving` says that the cluster is moving away from kubeadm, so that a static pod is deleted."""
    place = target.place
    if not place:
        return
    host = place.host
    # A member that answers is on a live host. It must not be taken for dead only because --limit hides it.
    if host.presence == LEFT_OUT and target.member and target.member.reachable:
        require(host)
    if not host.seen and target.member:
        _warn_of_absent_host(draft, placement, host)
        return
    if needs_retiring(placement, target) or (leaving and _is_our_control_plane(placement, place)):
        member_ids = [host.node.data.member_id]
        if target.member:
            member_ids.append(target.member.id)
        dropping_schedule = dropping(host) if for_good else []
        work = [*dropping_schedule, RetireMember(tuple(member_ids), drop_manifest=leaving)]
        draft.add("Stop etcd on {hosts} and set its data aside", [(host, work)])


def _warn_of_absent_host(draft: Draft, placement: Placement, host: Host) -> None:
    again = command("remove", draft.world, etcd_remove=host.name)
    draft.warn(f"{host.name}: This host {host.absence}. If it comes back, retire its etcd with {again}.")
    if newest_schedule(placement).calendar:
        draft.warn(
            f"{host.name}: It also keeps the passwords of the backup schedule, for the repository and for "
            "etcd's login. Change those unless the host comes back."
        )
    stacked_removal.warn_of_absent_node(draft, placement, host)


def needs_retiring(placement: Placement, target: Target) -> bool:
    place = target.place
    if not place or not _is_ours(placement, place):
        return False
    node = place.host.node
    involved = target.member or place.stale_data is StaleData.FORMER or placement.removal_of(place.host)
    has_etcd = node.data.exists or node.setup.enabled or node.setup.pid
    return bool(involved and (has_etcd or node.backups.schedule))


def _is_our_control_plane(placement: Placement, place: HostPlace) -> bool:
    return _is_ours(placement, place) and abilities_of(place.host).has_own_apiserver


def _is_ours(placement: Placement, place: HostPlace) -> bool:
    """Whether this job may touch the host's etcd. That of another cluster is left alone."""
    return place.host.seen and (place.stale_data is not StaleData.FOREIGN or is_damaged(placement, place))


def is_damaged(placement: Placement, place: HostPlace) -> bool:
    """The host of a member, or of one that an interrupted run has removed, with data whose log cannot be read."""
    data = place.host.node.data
    if not data.exists or data.cluster_id:
        return False
    removal = placement.removal_of(place.host)
    return place.state is State.LOST or bool(removal and removal.peer_urls)


def _removal(placement: Placement, member: Member) -> Removal:
    place = placement.place_of(member)
    return Removal(member.id, member.name, place.host.name if place else "", member.peer_urls, member.client_urls)


def former_member(place: HostPlace) -> Removal:
    """The entry for a host that has no member to remove."""
    if place.stale_data is not StaleData.FORMER:
        return Removal("", "", place.host.name)
    return Removal(place.host.node.data.member_id, place.host.node.setup.settings.get("ETCD_NAME", ""), place.host.name)
