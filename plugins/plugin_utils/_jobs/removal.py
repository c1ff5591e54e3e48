"""The jobs `remove` and `replace`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from ...module_utils._cluster.model import Member
from ...module_utils._cluster.quorum import removal_refusal
from ...module_utils._node.record import Removal
from ...module_utils._urls import same_urls, valid_urls
from .._planner.findings import find
from .._planner.seating import Clutter, Seat, Seating, State
from .._planner.steps import Draft, Plan, client_endpoints, command, listed, op, require, without_member
from .._planner.world import LEFT_OUT, Refusal, World
from . import apiservers, growth, upkeep
from .cluster import converge
from .guards import require_observable, require_sound

_KEPT_REMOVALS = 200


@dataclass(frozen=True)
class Target:
    member: Member | None
    seat: Seat | None


def remove(world: World, seating: Seating) -> Plan:
    if not world.wishes.remove:
        raise Refusal(f"{world.wishes.group}: Nothing is named. Set etcd_remove to hosts, member names or member IDs.")
    require_sound(world, seating)
    draft = Draft(world, seating.cluster, seating.record)
    targets = []
    for word in world.wishes.remove:
        target = _find(seating, word)
        targets += [] if target in targets else [target]
        if not target.member and not _needs_retiring(seating, target):
            draft.warn(f"{word}: This is no member of the cluster {seating.cluster.id}, so there is nothing to remove.")
    known = [
        t for t in targets if t.member or (t.seat and (seating.removal_of(t.seat.host) or _needs_retiring(seating, t)))
    ]
    earlier = any(word in (r.id, r.name, r.host) for r in seating.record.removals for word in world.wishes.remove)
    if known or earlier:
        _take_out(draft, seating, known)
        upkeep.follow(draft, seating.members)
    return draft.plan()


def replace(world: World, seating: Seating) -> Plan:
    """In three rounds: the old membership goes, the host joins, and the API servers get its endpoint."""
    if not world.wishes.replace:
        raise Refusal(f"{world.wishes.group}: Nothing is named. Set etcd_replace to the hosts that are to join afresh.")
    require_observable(world)
    require_sound(world, seating, "no-quorum")
    draft = Draft(world, seating.cluster, seating.record)
    seats = list(
        {seat.host.name: seat for seat in (_host_of(world, seating, word) for word in world.wishes.replace)}.values()
    )
    reasons = growth.blockers(find(world, seating), [seat for seat in seats if not _is_damaged(seat)])
    if reasons:
        raise Refusal(*reasons)

    broken = [seat for seat in seats if seat.member and _is_broken(seat, seat.member)]
    if broken:
        _take_out(draft, seating, [Target(seat.member, seat) for seat in broken])
        return draft.plan(more=True)
    for seat in seats:
        if seat.state is State.MEMBER and not world.done:
            draft.warn(f"{seat.host.name}: This host is a healthy member, and is left alone.")
    joiners = [seat for seat in seats if seat.state is not State.MEMBER]
    if joiners or any(seating.removal_of(seat.host) for seat in seats):
        if converge(draft, seating, joiners).steps:
            return draft.plan(more=True)
        apiservers.follow(draft, seating, apiservers.using(draft, seating))
    return draft.plan()


def _take_out(draft: Draft, seating: Seating, targets: Sequence[Target]) -> None:
    leader = draft.cluster.leader
    going = sorted(
        (target.member for target in targets if target.member), key=lambda member: (member.healthy, member.id == leader)
    )
    staying = [seated for seated in seating.members if seated.member not in going]
    for position, member in enumerate(going):
        refusal = removal_refusal(reduce(without_member, going[:position], draft.cluster), member)
        if refusal:
            raise Refusal(f"{seating.where(member)}: {refusal}")
    owned = [seated.host.name for seated in seating.members if seated.host.node.setup.static_pod]
    if going and owned:
        raise Refusal(f"{listed(owned)}: kubeadm owns this etcd. Remove a member with `kubeadm reset` on its host.")
    workers = [seated.host for seated in staying if seated.member.healthy and not seated.member.is_learner]
    if going and not workers:
        raise Refusal(
            f"{listed(map(seating.where, going))}: No host of a healthy member that stays is in the play, and the "
            "removal needs one. Put one in the group, and do not leave it out with --limit or serial."
        )

    removals = [removal for removal in draft.record.removals if all(removal.id != member.id for member in going)]
    removals += [_removal(seating, member) for member in going]
    removals += [_former(target.seat) for target in targets if target.seat and _is_unrecorded(seating, target)]
    if set(removals) != set(draft.record.removals):
        draft.note_down(removals=tuple(removals[-_KEPT_REMOVALS:]))
    servers = apiservers.using(draft, seating)
    draft.add("Note the removal on {hosts}", [(seated.host, draft.recording(seated.host)) for seated in staying])
    after = reduce(without_member, going, draft.cluster)
    apiservers.follow(draft, seating, servers, endpoints=client_endpoints(after) or after.endpoints)

    for member in going:
        then = without_member(draft.cluster, member)
        draft.add(
            f"Remove {seating.where(member)} from the cluster",
            [(workers[0], [op("member.remove", member_id=member.id)])],
            then=then,
        )
        _retire(draft, seating, Target(member, seating.seat_of(member)))
    for target in targets:
        if not target.member:
            _retire(draft, seating, target)


def _retire(draft: Draft, seating: Seating, target: Target) -> None:
    seat = target.seat
    if not seat:
        return
    if seat.host.presence == LEFT_OUT and target.member and target.member.reachable:
        require(seat.host)
    if not seat.host.seen and target.member:
        again = command("remove", draft.world, etcd_remove=seat.host.name)
        draft.warn(f"{seat.host.name}: This host {seat.host.absence}. If it comes back, retire its etcd with {again}.")
    elif _needs_retiring(seating, target):
        work = op("member.retire", member_id=seat.host.node.data.member_id)
        draft.add("Stop etcd on {hosts} and set its data aside", [(seat.host, [work])])


def _needs_retiring(seating: Seating, target: Target) -> bool:
    """Another cluster's etcd on the host is none of this job's business."""
    seat = target.seat
    if not seat or not seat.host.seen or (seat.clutter is Clutter.FOREIGN and not _is_damaged(seat)):
        return False
    node = seat.host.node
    involved = target.member or seat.clutter is Clutter.FORMER or seating.removal_of(seat.host)
    return bool(involved) and (node.data.exists or node.setup.enabled or bool(node.setup.pid))


def _is_damaged(seat: Seat) -> bool:
    """A member's host with data whose log cannot be read."""
    return seat.state is State.LOST and seat.host.node.data.exists and not seat.host.node.data.cluster_id


def _is_broken(seat: Seat, member: Member) -> bool:
    if seat.state is State.REGISTERED:
        return not member.is_learner
    return seat.state is not State.MEMBER or not member.healthy


def _is_unrecorded(seating: Seating, target: Target) -> bool:
    return bool(target.seat and not target.member and not seating.removal_of(target.seat.host))


def _removal(seating: Seating, member: Member) -> Removal:
    seat = seating.seat_of(member)
    return Removal(member.id, member.name, seat.host.name if seat else "", member.peer_urls, member.client_urls)


def _former(seat: Seat) -> Removal:
    return Removal(seat.host.node.data.member_id, seat.host.node.setup.settings.get("ETCD_NAME", ""), seat.host.name)


def _find(seating: Seating, word: str) -> Target:
    """A host, member name, ID, peer URL or address. It must match whole, and mean one member only."""
    seat = next((seat for seat in seating.seats if seat.host.name == word), None)
    members = [
        member
        for member in seating.cluster.members
        if word == member.name
        or word.lower().lstrip("0") == member.id
        or any(same_urls([word], [str(url)]) or word == url.host for url in valid_urls(member.peer_urls))
        or (seat and seat.member == member)
    ]
    if len(members) > 1:
        which = listed(f"{member.id} on {seating.where(member)}" for member in members)
        raise Refusal(f"{word}: This could mean the members {which}. Name the one you mean by its ID.")
    if members and seat and seat.member != members[0] and seating.seat_of(members[0]):
        raise Refusal(
            f"{word}: This is a host that is no member, and also the name of the member {members[0].id} on "
            f"{seating.where(members[0])}. If you mean that member, name it by its ID."
        )
    if members:
        return Target(members[0], seating.seat_of(members[0]))
    hosts = {removal.host for removal in seating.record.removals if word in (removal.id, removal.name)}
    return Target(None, seat or next((s for s in seating.seats if s.host.name in hosts and not s.member), None))


def _host_of(world: World, seating: Seating, word: str) -> Seat:
    hosts = [removal.host for removal in seating.record.removals if word == removal.id]
    seat = _find(seating, hosts[0] if hosts and hosts[0] else word).seat
    if not seat:
        raise Refusal(
            f"{word}: This is no host of the group {world.wishes.group}. To swap a member for another machine, run "
            f"{command('remove', world, etcd_remove=word)} and then {command('cluster', world)}."
        )
    require(seat.host)
    return seat
