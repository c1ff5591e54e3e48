"""The jobs `remove` and `replace`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

from ...module_utils._cluster.model import Member
from ...module_utils._cluster.quorum import removal_refusal
from ...module_utils._errors import QuorateError
from ...module_utils._node.record import Removal
from ...module_utils._urls import normal_host, valid_urls
from .._planner.seating import Clutter, Seat, Seated, Seating, State, joined_removals
from .._planner.steps import Draft, Plan, client_endpoints, command, listed, op, require, without_member
from .._planner.world import LEFT_OUT, Host, Refusal, World
from . import apiservers, growth, upkeep
from .cluster import converge
from .guards import require_observable, require_sound


@dataclass(frozen=True)
class Target:
    member: Member | None
    seat: Seat | None


def remove(world: World, seating: Seating) -> Plan:
    if not world.wishes.remove:
        raise Refusal(f"{world.wishes.group}: Nothing is named. Set etcd_remove to hosts, member names or member IDs.")
    require_sound(world, seating)
    draft = Draft(world, seating.cluster, seating.record)
    targets: list[Target] = []
    for word in world.wishes.remove:
        target = _find(seating, word)
        if not target.member and not _needs_retiring(seating, target):
            draft.warn(f"{word}: This is no member of the cluster {seating.cluster.id}, so there is nothing to remove.")
        # An earlier run may have removed it, and left the API servers and the others' files undone.
        earlier = _removals_of(seating, word) or (target.seat and seating.removal_of(target.seat.host))
        if target not in targets and (target.member or earlier or _needs_retiring(seating, target)):
            targets.append(target)
    if targets:
        _take_out(draft, seating, targets)
        upkeep.follow(draft, seating.members)
    return draft.plan()


def replace(world: World, seating: Seating) -> Plan:
    """In three rounds: the old membership goes, the host joins, and the API servers get its endpoint."""
    if not world.wishes.replace:
        raise Refusal(f"{world.wishes.group}: Nothing is named. Set etcd_replace to the hosts that are to join afresh.")
    require_observable(world)
    findings = require_sound(world, seating, "no-quorum")
    draft = Draft(world, seating.cluster, seating.record)
    named = (_host_of(world, seating, word) for word in world.wishes.replace)
    seats = list({seat.host.name: seat for seat in named}.values())
    reasons = growth.blockers(findings, [seat for seat in seats if not _is_damaged(seating, seat)])
    if reasons:
        raise Refusal(*reasons)

    broken = [seat for seat in seats if seat.member and _is_broken(seat, seat.member)]
    if broken:
        _take_out(draft, seating, [Target(seat.member, seat) for seat in broken])
        # Refuse now what the next round would refuse.
        growth.require_addable(draft, broken)
        return draft.plan(more=True)
    unfinished = [seat for seat in seats if not seat.member or seat.member.is_learner]
    for seat in seats:
        if seat not in unfinished and not world.done:
            draft.warn(f"{seat.host.name}: This host is a healthy member, and is left alone.")
    if not unfinished and not any(seating.removal_of(seat.host) for seat in seats):
        return draft.plan()
    # The record is how a later run knows that a healthy member's replacement may have steps left.
    unrecorded = [_former(seat) for seat in unfinished if not seating.removal_of(seat.host)]
    if unrecorded:
        _note(draft, "Note the replacement on {hosts}", seating.members, unrecorded)
    if converge(draft, seating, [seat for seat in unfinished if seat.state is not State.MEMBER]).steps:
        return draft.plan(more=True)
    apiservers.follow(draft, seating, apiservers.using(draft, seating))
    return draft.plan()


def _take_out(draft: Draft, seating: Seating, targets: Sequence[Target]) -> None:
    members = [target.member for target in targets if target.member]
    going = sorted(members, key=lambda member: (member.healthy, member.id == seating.cluster.leader))
    staying = [seated for seated in seating.members if seated.member not in going]
    workers = [seated.host for seated in staying if seated.member.healthy and not seated.member.is_learner]
    _check_removals(draft.world, seating, going, workers)
    servers = apiservers.using(draft, seating)
    _check_servers(seating, going, servers)

    gone = [target.seat for target in targets if target.seat and not target.member]
    removals = [_removal(seating, member) for member in going]
    removals += [_former(seat) for seat in gone if not seating.removal_of(seat.host)]
    _note(draft, "Note the removal on {hosts}", staying, removals)
    after = reduce(without_member, going, draft.cluster)
    apiservers.follow(draft, seating, servers, endpoints=client_endpoints(after) or after.endpoints)
    for member in going:
        title, work = f"Remove {seating.where(member)} from the cluster", [op("member.remove", member_id=member.id)]
        draft.add(title, [(workers[0], work)], then=without_member(draft.cluster, member))
        _retire(draft, seating, Target(member, seating.seat_of(member)))
    for seat in gone:
        _retire(draft, seating, Target(None, seat))


def _check_removals(world: World, seating: Seating, going: Sequence[Member], workers: Sequence[Host]) -> None:
    cluster = seating.cluster
    for member in going:
        refusal = removal_refusal(cluster, member)
        if refusal:
            raise Refusal(f"{seating.where(member)}: {refusal}")
        cluster = without_member(cluster, member)
    # Only a quorum can say that a member is gone. Its data may otherwise be what the cluster needs to get one back.
    require_sound(world, seating, "no-quorum")
    owned = [seated.host.name for seated in seating.members if seated.host.node.setup.static_pod]
    if going and owned:
        raise Refusal(f"{listed(owned)}: kubeadm owns this etcd. Remove a member with `kubeadm reset` on its host.")
    if going and not workers:
        raise Refusal(
            f"{listed(map(seating.where, going))}: No host of a healthy member that stays is in the play, and the "
            "removal needs one. Put one in the group, and do not leave it out with --limit or serial."
        )


def _check_servers(seating: Seating, going: Sequence[Member], servers: Sequence[Host]) -> None:
    leaving = [seated for seated in seating.members if seated.member in going]
    for server in servers:
        if any(apiservers.is_tied(server, seated) for seated in leaving):
            raise Refusal(
                f"{server.name}: This API server reaches etcd only at {listed(server.apiserver.endpoints)}, which goes "
                "with the member. First add another member's client URL to its --etcd-servers, or stop it."
            )


def _note(draft: Draft, title: str, members: Sequence[Seated], removals: Sequence[Removal]) -> None:
    draft.note_down(removals=joined_removals(draft.record.removals, removals))
    draft.add(title, [(seated.host, draft.recording(seated.host)) for seated in members])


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
    if not seat or not seat.host.seen or (seat.clutter is Clutter.FOREIGN and not _is_damaged(seating, seat)):
        return False
    node = seat.host.node
    involved = target.member or seat.clutter is Clutter.FORMER or seating.removal_of(seat.host)
    return bool(involved) and (node.data.exists or node.setup.enabled or bool(node.setup.pid))


def _is_damaged(seating: Seating, seat: Seat) -> bool:
    """The host of a member, or of one that an interrupted run has removed, with data whose log cannot be read."""
    data, removal = seat.host.node.data, seating.removal_of(seat.host)
    return data.exists and not data.cluster_id and (seat.state is State.LOST or bool(removal and removal.peer_urls))


def _is_broken(seat: Seat, member: Member) -> bool:
    if seat.state is State.REGISTERED:
        return not member.is_learner
    return seat.state is not State.MEMBER or not member.healthy


def _removal(seating: Seating, member: Member) -> Removal:
    seat = seating.seat_of(member)
    return Removal(member.id, member.name, seat.host.name if seat else "", member.peer_urls, member.client_urls)


def _former(seat: Seat) -> Removal:
    """The entry for a host that has no member to remove."""
    if seat.clutter is not Clutter.FORMER:
        return Removal("", "", seat.host.name)
    return Removal(seat.host.node.data.member_id, seat.host.node.setup.settings.get("ETCD_NAME", ""), seat.host.name)


def _find(seating: Seating, word: str) -> Target:
    """A host, member name, ID, peer URL or address. It must match whole, and mean one member only."""
    seat = next((seat for seat in seating.seats if seat.host.name == word), None)
    members = [member for member in seating.cluster.members if _means(word, member) or (seat and seat.member == member)]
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
    return Target(None, seat or next((seat for seat in _earlier_seats(seating, word) if not seat.member), None))


def _means(word: str, entry: Member | Removal) -> bool:
    if word == entry.name or (entry.id and word.lower().lstrip("0") == entry.id):
        return True
    address = ""
    with suppress(QuorateError):
        address = normal_host(word)
    return any(url.host == address or url in valid_urls([word]) for url in valid_urls(entry.peer_urls))


def _removals_of(seating: Seating, word: str) -> list[Removal]:
    return [removal for removal in seating.record.removals if word == removal.host or _means(word, removal)]


def _earlier_seats(seating: Seating, word: str) -> list[Seat]:
    """The hosts of the removed members that this word means, the latest first."""
    removals = reversed(_removals_of(seating, word))
    return [seat for removal in removals for seat in seating.seats if seat.host.name == removal.host]


def _host_of(world: World, seating: Seating, word: str) -> Seat:
    target = _find(seating, word)
    # The old member's ID, name or address still means its host when that has joined afresh.
    seat = target.seat if target.seat or target.member else next(iter(_earlier_seats(seating, word)), None)
    if not seat:
        raise Refusal(
            f"{word}: This is no host of the group {world.wishes.group}. To swap a member for another machine, run "
            f"{command('remove', world, etcd_remove=word)} and then {command('cluster', world)}."
        )
    require(seat.host)
    return seat
