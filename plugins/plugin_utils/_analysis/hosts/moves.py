"""Which members are to get another address, and which one."""

from __future__ import annotations

import ipaddress
from dataclasses import replace

from ....module_utils._base.urls import is_ip, remote_urls, valid_urls
from ....module_utils._model.members.cluster import quorum
from ....module_utils._model.record import MovedMember
from ..core.wording import listed
from .identity import CLIENT_URLS, address_of, configured_urls, inventory_address
from .move import PEER_LISTENERS, Move
from .placement import PlacedMember, Placement, State, is_taken_from, leads_to, resolved, sightings_by_others
from .world import Host, World


def find_moves(world: World, placement: Placement) -> list[Move]:
    """One for each host that holds a member's data, also for those that stay."""
    unfinished = placement.record.unfinished_address_move
    moves = []
    for placed in placement.with_moved_members.members:
        noted = unfinished.of_member(placed.member.id) if unfinished else None
        moves.append(_move_of(world, placed, noted))
    return moves


def reported_moves(world: World, placement: Placement) -> list[Move]:
    """The moves that something is wrong without. The others are only made when `readdress` is run."""
    moved = {place.host.name for place in placement.places if place.state is State.MOVED}
    found = []
    for move in find_moves(world, placement):
        node = move.host.node
        listeners = [url.host for url in configured_urls(move.host, PEER_LISTENERS) if not url.is_loopback]
        has_no_listener = bool(listeners) and set(listeners) <= set(node.lost_listeners)
        # No other host can tell of a lone member that it is out of reach.
        is_out_of_own_reach = move.is_lost and bool(set(move.member.peer_urls) & set(node.unreachable_peers))
        if move.host.name in moved or has_no_listener or is_out_of_own_reach:
            found.append(move)
    return found


def lacks_voters(world: World, placement: Placement) -> bool:
    """Whether voters or hosts are missing without whose data there can be no quorum at any address."""
    cluster = placement.cluster
    usable = {
        placed.member.id for placed in placement.with_moved_members.members if not placed.host.node.has_unusable_data
    }
    present = [voter for voter in cluster.voters if voter.id in usable or voter.reachable]
    if cluster.has_quorum or len(present) >= quorum(len(cluster.voters) + cluster.unlisted):
        return False
    return len(present) < len(cluster.voters) or not all(host.seen for host in world.hosts)


def _move_of(world: World, placed: PlacedMember, noted: MovedMember | None) -> Move:
    host = placed.host
    registered = [url.host for url in valid_urls(remote_urls(placed.member.peer_urls))]
    if host.node.setup.unmanaged:
        return Move(host, placed.member, "", {}, {})
    if not registered:
        # A member at localhost stays there, and may serve clients at a real address.
        changes = {name: _likely_address(host, name) for name in host.node.lost_listeners}
        return Move(host, placed.member, "", changes, changes, refusal=_crossing(host, changes))
    lost = [name for name in registered if _is_lost(world, placed, name)]
    old = host.options.address if host.options.address in registered else (lost or registered)[0]
    address = host.options.address or _default_address(world, host, old, noted, is_lost=old in lost)
    bound = _own_address(world, host, address)

    left = {old, *(noted.old_addresses if noted else ()), *((noted.address,) if noted else ())} - {address}
    # A DNS name that is given up takes its address along, unless the new name has the same.
    left |= {_own_address(world, host, name) for name in left} - {"", bound}
    listening = {name: bound for name in left if is_ip(name) and bound not in ("", name)}
    advertised = dict.fromkeys(left, address)
    for name in host.node.lost_listeners:
        counterpart = _in_same_network(host, name) or bound or _likely_address(host, name)
        listening.setdefault(name, counterpart)
        if name != address:
            advertised.setdefault(name, counterpart)
    client_urls = host.node.setup.settings.get(CLIENT_URLS, "").split(",")
    for url in valid_urls(remote_urls((*placed.member.peer_urls, *client_urls))):
        if url.host not in advertised and url.host != address:
            advertised.update(_further_address(world, host, url.host, listening, has_lost_one=bool(lost)))
    move = Move(host, placed.member, address, advertised, listening, is_lost=bool(lost))
    return replace(move, refusal=_refusal(world, move, old))


def _is_lost(world: World, placed: PlacedMember, name: str) -> bool:
    """Behind NAT a host never owns its address, and the others still reach its member there."""
    host = placed.host
    if leads_to(world, host, name):
        return False
    if is_taken_from(world, host, name):
        return True
    return not any(seen.reachable for seen in sightings_by_others(world, host, placed.member))


def _own_address(world: World, host: Host, name: str) -> str:
    """The address of this host that the name stands for, by any host's resolver."""
    network = host.node.network
    by_others = (address for address in resolved(world, name) if address in network.addresses)
    return network.own_address(name) or next(by_others, "")


def _default_address(world: World, host: Host, old: str, noted: MovedMember | None, *, is_lost: bool) -> str:
    if noted and leads_to(world, host, noted.address):
        return noted.address
    if not is_lost or not is_ip(old):
        return old
    return _likely_address(host, old) or old


def _likely_address(host: Host, old: str) -> str:
    """The host's address in the network of the old one, or else the one that a joiner would get."""
    network = host.node.network
    usual = network.own_address(address_of(host))
    same_family = [address for address in network.addresses if (":" in address) == (":" in old)]
    if usual not in same_family:
        usual = next(iter(same_family), usual)
    return _in_same_network(host, old) or usual


def _in_same_network(host: Host, old: str) -> str:
    """The one that a joiner would get comes first, as another may be a virtual address that the host has for now."""
    if not is_ip(old):
        return ""
    network = ipaddress.ip_network((old, 64 if ":" in old else 24), strict=False)
    own = host.node.network
    choices = filter(None, (own.own_address(address_of(host)), *own.addresses))
    return next((address for address in choices if ipaddress.ip_address(address) in network), "")


def _further_address(
    world: World, host: Host, name: str, listening: dict[str, str], *, has_lost_one: bool
) -> dict[str, str]:
    """What becomes of another name or address that the member advertises. A load balancer's stays as it is."""
    own = _own_address(world, host, name)
    if own in listening:
        return {name: listening[own]}
    if has_lost_one and not leads_to(world, host, name) and _in_same_network(host, name):
        return {name: _in_same_network(host, name)}
    return {}


def _refusal(world: World, move: Move, old: str) -> str:
    host = move.host
    own = listed(host.node.network.addresses) or "no address"
    if host.options.address:
        is_reached_there = _own_address(world, host, move.address) or move.address == inventory_address(host)
        is_known_behind_nat = move.address == old and old not in host.node.lost_listeners
        if is_reached_there or is_known_behind_nat:
            return ""
        return (
            f"etcd_address is {move.address}, and this host has {own}. Correct it, or first give the host that "
            "address. Behind NAT, set ansible_host to it too."
        )
    if move.is_lost and not is_ip(old) and move.address == old:
        found = listed(dict.fromkeys(resolved(world, old))) or "nothing"
        return f"The name {old} leads to {found}, and this host has {own}. Correct the DNS, or set etcd_address."
    if move.is_lost and move.address == old:
        return "This host has no default route and does not own ansible_host. Set etcd_address."
    return _crossing(host, {**move.listening, **move.advertised})


def _crossing(host: Host, changes: dict[str, str]) -> str:
    """A public address could open etcd to everybody. One that the host does not own may be that of a NAT."""
    for before, after in changes.items():
        crosses = is_ip(before) and is_ip(after) and _is_public(before) != _is_public(after)
        if crosses or not after:
            return (
                f"The member had {before}, and this host has {listed(host.node.network.addresses) or 'no address'}. "
                "A member is not moved between a private and a public address unasked. Set etcd_address to the one "
                "that it should have, which behind NAT is the old one."
            )
    return ""


def _is_public(address: str) -> bool:
    return ipaddress.ip_address(address).is_global
