"""The rounds of `readdress` in a cluster that takes writes.

A member that still has its old address first listens on both, so that no peer and no client loses it. It gives up the
old one only when the API servers have followed.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .....module_utils._model.kubernetes.desired_endpoints import address, shares_address
from .....module_utils._model.members.cluster import Cluster, client_endpoints, rolling_order, with_member
from .....module_utils._model.members.match import share_url
from .....module_utils._model.members.quorum import needs_every_voter
from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.member import RestartMember, StartMember, WaitUntilHealthy
from .....module_utils._model.operations.membership import SetPeerUrls
from .....module_utils._model.operations.trial import BeginTrial
from ...._analysis.advice.advice import command
from ...._analysis.core.steps_taken import StepKind, was_taken
from ...._analysis.core.wording import listed
from ...._analysis.hosts.move import Move, parked
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...._analysis.hosts.world import Host
from ...clients import apiservers
from ...core.guards import require_sound
from ...core.settings import coming_into_force
from ...core.steps import Draft
from ...membership import repair
from ...roll import rolling
from ...roll.pause import pause_for
from .without_quorum import correcting, with_member_list


def move_with_quorum(draft: Draft, placement: Placement, moves: Sequence[Move]) -> bool:
    """Add the next round's steps. Returns whether every member and API server has moved once they are taken."""
    if needs_every_voter(draft.cluster):
        # What a later round would refuse is refused now.
        for move in moves:
            if move.member.healthy and move.lacking():
                pause_for(draft, move.placed)
    for move in moves:
        if move.member.healthy and not move.has_old_address_too:
            # It may still advertise an address that is gone. A host that checks the quorum must be told the new one.
            draft.cluster = with_member(draft.cluster, replace(move.member, client_urls=move.client_urls))
    prepared = len(draft.steps)
    for add_steps in (_mend_members, _add_new_addresses, _follow_with_servers):
        add_steps(draft, placement, moves)
        if len(draft.steps) > prepared:
            return False
    return _drop_old_addresses(draft, placement, moves)


def _mend_members(draft: Draft, placement: Placement, moves: Sequence[Move]) -> None:
    """Members that are down or out of reach come first, as the others can restart only once those are back."""
    if any(move.is_due and move.member.unknown and not move.is_lost for move in moves):
        require_sound(draft.world, placement, "health-unknown")
    _register(draft, placement, [move for move in moves if move.is_lost or not move.member.healthy])
    noted = draft.record.address_move
    down = []
    for move in moves:
        is_stopped = not move.host.node.setup.pid and not move.host.node.has_unusable_data
        is_moving = noted and noted.of_member(move.member.id)
        needs_start = is_stopped or move.lacking()
        if is_moving and needs_start and not move.member.healthy:
            down.append(move)
    for move in down:
        rolling.check_restartable(move.host, move.lacking())
        work = [*correcting(move, moves), StartMember(), WaitUntilHealthy(move.member.id)]
        draft.add("Start etcd on {hosts} at its new address", [(move.host, work)], then=_moved(draft.cluster, move))
    if not down:
        # An interrupted run may have stopped members that keep their addresses.
        repair.revive(draft, placement)


def _add_new_addresses(draft: Draft, placement: Placement, moves: Sequence[Move]) -> None:
    """The peer URL changes last, so that a restart which fails can still be rolled back."""
    due = {move.host.name: move for move in moves if move.lacking(keep_old_listeners=True)}
    settings = {
        name: with_member_list(move, move.lacking(keep_old_listeners=True), moves) for name, move in due.items()
    }
    # Clients try the new address on the first member. There is no way back for one that has lost the old address.
    planned = [move for move in _leader_last(draft, list(due.values())) if move.has_old_address_too]
    trials = {move.host.name: _trial(move, "the new address", settings[move.host.name]) for move in planned[:1]}
    members = [PlacedMember(move.host, replace(move.member, client_urls=move.client_urls)) for move in due.values()]
    title = "Restart {hosts} to serve at its new address"
    _roll(draft, placement, members, title, settings, trials, StepKind.LISTEN_ON_NEW_ADDRESS)
    _register(draft, placement, moves)


def _follow_with_servers(draft: Draft, placement: Placement, moves: Sequence[Move]) -> None:
    servers = []
    for server in draft.world.servers:
        if not apiservers.is_there(draft, server):
            continue
        if _has_our_old_endpoints(draft, placement, server):
            # Another cluster may answer at the old addresses by now.
            servers.append(replace(server, options=replace(server.options, apiserver_switch_cluster=True)))
        elif apiservers.uses(server, placement):
            servers.append(server)
    apiservers.follow(draft, placement, servers)


def _drop_old_addresses(draft: Draft, placement: Placement, moves: Sequence[Move]) -> bool:
    world = draft.world
    due = [move for move in moves if move.lacking()]
    if not due:
        return True
    again = f"The members serve at both addresses until you run {command('readdress', world)} again."
    unseen = [server.name for server in world.servers if not server.seen]
    if unseen:
        draft.leave_undone(f"{listed(unseen)}: This API server may still need the old addresses. {again}")
        return False
    balanced = [server.name for server in apiservers.using(draft, placement) if _uses_no_member(placement, server)]
    if balanced and was_taken(world.taken, StepKind.LISTEN_ON_NEW_ADDRESS):
        endpoints = listed(client_endpoints(draft.cluster))
        draft.leave_undone(f"{listed(balanced)}: Point the load balancer of this API server at {endpoints}. {again}")
        return False
    settings = {move.host.name: move.lacking() for move in due}
    # If the load balancer has not followed, the member whose change would cut it off gets the old address back.
    on_trial = due if balanced else []
    trials = {move.host.name: _trial(move, "the new address alone", move.lacking()) for move in on_trial}
    _roll(draft, placement, [move.placed for move in due], "Restart {hosts} without its old address", settings, trials)
    return True


def _roll(
    draft: Draft,
    placement: Placement,
    members: Sequence[PlacedMember],
    title: str,
    settings: dict[str, dict[str, str]],
    trials: dict[str, BeginTrial],
    kind: StepKind = StepKind.OTHER,
) -> None:
    def restarting(placed: PlacedMember, may_pause: bool) -> Operation:
        return RestartMember(placed.member.id, settings[placed.host.name], may_pause)

    rolling.require_valid_certificates(draft.world, members)
    rolling.roll(draft, placement, members, title, restarting, trials=trials, kind=kind)


def _trial(move: Move, change: str, settings: dict[str, str]) -> BeginTrial:
    return BeginTrial(change, {**coming_into_force(move.host, move.lacking()), **settings})


def _leader_last(draft: Draft, moves: Sequence[Move]) -> list[Move]:
    return sorted(moves, key=lambda move: rolling_order(draft.cluster, move.member))


def _register(draft: Draft, placement: Placement, moves: Sequence[Move]) -> None:
    """etcd refuses a peer URL that another member has. Where members have swapped addresses, one makes room first."""
    wanted = {move.member.id: move for move in _leader_last(draft, moves) if not move.is_registered}
    registered = {member.id: member.peer_urls for member in draft.cluster.members}

    def holders(member_id: str) -> list[str]:
        needed = wanted[member_id].peer_urls
        return [other for other, urls in registered.items() if other != member_id and share_url(urls, needed)]

    while wanted:
        free = [member_id for member_id in wanted if not holders(member_id)]
        if free:
            member_id = free[0]
            move = wanted.pop(member_id)
            urls = move.peer_urls
            title = f"Register {move.host.name} as {listed(urls)}"
        else:
            in_the_way = {holder for member_id in wanted for holder in holders(member_id)}
            member = min((one for one in draft.cluster.members if one.id in in_the_way), key=lambda one: one.healthy)
            member_id = member.id
            urls = parked(registered[member_id])
            title = f"Free the peer URL of {placement.where(member)}, which another member needs"
        registered[member_id] = urls
        draft.add(title, [(_serving_host(placement), [SetPeerUrls(member_id, urls)])])


def _serving_host(placement: Placement) -> Host:
    """A healthy member's host if there is one, as the others may know only old addresses."""
    return max(placement.members, key=lambda placed: placed.member.healthy and not placed.member.is_learner).host


def _moved(cluster: Cluster, move: Move) -> Cluster:
    return with_member(cluster, replace(move.member, peer_urls=move.peer_urls, client_urls=move.client_urls))


def _has_our_old_endpoints(draft: Draft, placement: Placement, server: Host) -> bool:
    noted = draft.record.address_move
    if not noted:
        return False
    old = [url for moved in noted.members for url in moved.old_client_urls]
    endpoints = server.apiserver.endpoints
    are_all_ours = all(shares_address([url], placement.urls) for url in endpoints)
    return are_all_ours and shares_address(endpoints, old)


def _uses_no_member(placement: Placement, server: Host) -> bool:
    """Whether it has an endpoint that is neither a member's nor on its own host, as that of a load balancer."""
    apiserver = server.apiserver
    remote = [url for url in apiserver.endpoints if (found := address(url)) and not found.is_loopback]
    return bool(remote) and not shares_address((apiserver.aliases.get(url, url) for url in remote), placement.urls)
