"""The rounds of `readdress` that bring the quorum back after the hosts have moved."""

from __future__ import annotations

from collections.abc import Sequence

from .....module_utils._base.urls import valid_urls
from .....module_utils._model.members.cluster import Member, quorum
from .....module_utils._model.members.initial_cluster import listed_peers
from .....module_utils._model.members.match import share_url
from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.member import StopMember
from .....module_utils._model.operations.membership import RegisterBehindRelay, StartBehindRelay
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.hosts.identity import CLIENT_URLS, PEER_URLS
from ...._analysis.hosts.move import PEER_LISTENERS, Move, parked
from ...._analysis.hosts.placement import Placement
from ...core.editing import editing
from ...core.guards import require_quorum, require_sound, require_stoppable
from ...core.steps import Draft
from ...membership import repair

# The seconds that a host waits for the one before it to register the new URLs.
_TURN_SECONDS = 15


def regain_quorum(draft: Draft, placement: Placement, moves: Sequence[Move]) -> None:
    """Add the next round's steps: the relays, or the files, or the start."""
    _require_known_health(draft, placement, moves)
    usable = [move for move in moves if not move.host.node.has_unusable_data]
    if _needs_relays(draft, usable):
        _register_behind_relays(draft, placement, usable)
        return
    work = [(move.host, correcting(move, moves)) for move in moves if move.lacking()]
    draft.add("Write the new addresses into the files of {hosts}", work)
    if not draft.steps:
        repair.revive(draft, placement)
    if not draft.steps:
        require_quorum(draft.world, placement)


def _needs_relays(draft: Draft, moves: Sequence[Move]) -> bool:
    """Two members find each other as long as one can dial the other. So one old peer URL needs no relay."""
    noted = draft.record.address_move
    registered = [move for move in moves if move.is_registered and noted and noted.of_member(move.member.id)]
    if len(registered) >= quorum(len(draft.cluster.voters) + draft.cluster.unlisted):
        # The relays have run. A member that still has the old list did not start behind its own.
        return False
    return sum(move.is_lost and not move.is_registered for move in moves) > 1


def correcting(move: Move, moves: Sequence[Move]) -> list[Operation]:
    """Stop a member that serves nobody, and give it its final settings."""
    return [StopMember(), editing(move.host, with_member_list(move, move.lacking(), moves))]


def with_member_list(move: Move, settings: dict[str, str], moves: Sequence[Move]) -> dict[str, str]:
    """Add ETCD_INITIAL_CLUSTER, whose addresses an observation asks while the member is stopped."""
    setup = move.host.node.setup
    text = setup.settings.get("ETCD_INITIAL_CLUSTER", "")
    moving = {other.member.name: other.peer_urls for other in moves if other.advertised}
    entries: list[str] = []
    for name, url in listed_peers(text):
        entries += (f"{name}={new}" for new in moving.get(name, (url,)))
    listing = ",".join(dict.fromkeys(entries))
    if listing == text or setup.origins["ETCD_INITIAL_CLUSTER"].locked:
        return settings
    return {**settings, "ETCD_INITIAL_CLUSTER": listing}


def _require_known_health(draft: Draft, placement: Placement, moves: Sequence[Move]) -> None:
    """A member that runs and cannot be judged may be part of a quorum, and must not be stopped."""
    if any(move.member.unknown and move.host.node.setup.pid and not move.is_lost for move in moves):
        require_sound(draft.world, placement, "health-unknown")


def _register_behind_relays(draft: Draft, placement: Placement, moves: Sequence[Move]) -> None:
    for move in moves:
        setup = move.host.node.setup
        require_stoppable(move.host)
        if setup.wrapper and not setup.static_pod:
            raise Refusal(
                f"{move.host.name}: {setup.unit_file} runs etcd through a {setup.wrapper}, and a move without quorum "
                "must run the program itself. Give the hosts their old addresses back and move them one at a time, "
                "or run quorate.etcd.restore with etcd_restore_survivor.",
                code=RefusalCode.UNSUPPORTED,
            )
    known = [*placement.cluster.members, *(member for move in moves for member in move.host.node.data.members)]
    in_the_way = _in_the_way(placement, moves)
    peer_urls = {move.member.id: move.peer_urls for move in moves if not move.is_registered}
    title = "Register the new peer URLs on {hosts}"
    if in_the_way:
        # A relay could not tell for which of two members a connection is meant. So this is a round of its own.
        peer_urls = {member.id: parked(member.peer_urls) for member in in_the_way}
        title = "Free the peer URLs that other members now need, on {hosts}"
    routes = _routes(moves, known, peer_urls)

    draft.add("Stop etcd on {hosts}, which has no quorum", [(move.host, [StopMember()]) for move in moves])
    starts = [(move.host, [StartBehindRelay(move.member.id, _urls(move), routes)]) for move in moves]
    draft.add("Start etcd on {hosts} behind a relay to the new addresses", starts)
    work = [(move.host, [RegisterBehindRelay(peer_urls, turn * _TURN_SECONDS)]) for turn, move in enumerate(moves)]
    draft.add(title, work)
    draft.add("Stop etcd and the relay on {hosts}", [(move.host, [StopMember()]) for move in moves])


def _in_the_way(placement: Placement, moves: Sequence[Move]) -> list[Member]:
    """The members that are registered at a URL which another is to get. One may have no host that answers."""
    members = {member.id: member for member in placement.cluster.members}
    if placement.cluster.unlisted:
        registered = [url for member in members.values() for url in member.peer_urls]
        for stored in (stored for move in moves for stored in move.host.node.data.members):
            # Before etcd 3.5, a restored database still lists the members from before the restore.
            if not share_url(stored.peer_urls, registered):
                members.setdefault(stored.id, stored)
    found = []
    for member in members.values():
        needed = [url for move in moves if move.member.id != member.id for url in move.peer_urls]
        if share_url(member.peer_urls, needed):
            found.append(member)
    return found


def _routes(moves: Sequence[Move], known: Sequence[Member], coming: dict[str, tuple[str, ...]]) -> dict[str, str]:
    """Each leads to a host that has been seen to hold the member's data. A URL of two members leads nowhere."""
    entries = [(member.id, member.peer_urls) for member in known] + list(coming.items())
    targets = {move.member.id: _places(move.peer_urls)[0] for move in moves}
    claims: dict[str, set[str]] = {}
    for member_id, urls in entries:
        if member_id in targets:
            for place in _places(urls):
                claims.setdefault(place, set()).add(member_id)
    routes = {}
    for place, (member_id, *others) in claims.items():
        if not others:
            routes[place] = targets[member_id]
    return dict(sorted(routes.items()))


def _places(urls: Sequence[str]) -> list[str]:
    return [str(url).partition("://")[2] for url in valid_urls(urls)]


def _urls(move: Move) -> dict[str, str]:
    settings = move.settings()
    urls = {key: settings[key] for key in (PEER_LISTENERS, CLIENT_URLS) if key in settings}
    return {**urls, PEER_URLS: ",".join(move.peer_urls)}
