"""The round trips between the members, and whether etcd's timers allow for them."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from ....module_utils._model.settings.setting_checks import DEFAULTS, ELECTION, HEARTBEAT
from ....module_utils._model.settings.value_checks import number_in
from ....module_utils._model.setup import in_force
from ..advice.advice import command
from ..core.wording import in_milliseconds, listed
from ..hosts.placement import PlacedMember, Placement
from ..hosts.world import Host, World

# etcd asks for an election timeout of ten round trips at least. A link is reported when it has used half of that.
_ROUND_TRIPS_IN_A_TIMEOUT = 20
_ADVISED_ROUND_TRIPS = 30
_LONGEST_TIMEOUT = 50_000


class Timers(NamedTuple):
    """In milliseconds, as etcd takes them."""

    heartbeat: int = int(DEFAULTS[HEARTBEAT])
    election_timeout: int = int(DEFAULTS[ELECTION])


class PeerLink(NamedTuple):
    hosts: tuple[str, str]
    # In seconds.
    round_trip: float
    # The shorter one of the two members', in milliseconds.
    election_timeout: int

    @property
    def is_too_slow(self) -> bool:
        return self.round_trip * 1000 * _ROUND_TRIPS_IN_A_TIMEOUT >= self.election_timeout


def timers_of(host: Host) -> Timers:
    settings = in_force(host.node.setup)
    given = (settings.get(HEARTBEAT, ""), settings.get(ELECTION, ""))
    return Timers(*(number_in(text) or default for text, default in zip(given, Timers())))


def links_of(placement: Placement) -> list[PeerLink]:
    """Each pair of members of which one has timed the other. If both have, the faster result counts."""
    links = []
    for one, other in combinations(placement.members, 2):
        measured = [seconds for seconds in (_round_trip(one, other), _round_trip(other, one)) if seconds is not None]
        if measured:
            timeout = min(timers_of(one.host).election_timeout, timers_of(other.host).election_timeout)
            links.append(PeerLink((one.host.name, other.host.name), min(measured), timeout))
    return links


def far_host(slow: Sequence[PeerLink], links: Sequence[PeerLink]) -> str:
    """The host that all slow links lead to, while the others are near each other. Otherwise an empty string."""
    shared = set.intersection(*(set(link.hosts) for link in slow)) if slow else set()
    return shared.pop() if len(shared) == 1 and len(slow) < len(links) else ""


def described(slow: Sequence[PeerLink], links: Sequence[PeerLink]) -> str:
    worst = in_milliseconds(max(link.round_trip for link in slow))
    rest = [link.round_trip for link in links if link not in slow]
    far = far_host(slow, links)
    if not rest:
        return f"A round trip between the members takes up to {worst}."
    which = f"to {far}" if far else listed(f"between {' and '.join(link.hosts)}" for link in slow)
    return f"A round trip {which} takes up to {worst}, and one between the others {in_milliseconds(max(rest))}."


def timers_for(links: Sequence[PeerLink]) -> Timers:
    """The heartbeat is near the longest round trip, and neither timer is below etcd's default."""
    round_trip = 1000 * max((link.round_trip for link in links), default=0)
    timeout = min(
        max(500 * math.ceil(_ADVISED_ROUND_TRIPS * round_trip / 500), Timers().election_timeout), _LONGEST_TIMEOUT
    )
    return Timers(min(max(50 * math.ceil(round_trip / 50), Timers().heartbeat), timeout // 10), timeout)


def command_for_timers(world: World, timers: Timers) -> str:
    settings = {HEARTBEAT: str(timers.heartbeat), ELECTION: str(timers.election_timeout)}
    return command("cluster", world, etcd_settings=json.dumps(settings))


def for_slow_links(world: World, links: Sequence[PeerLink]) -> str:
    """Longer timers also hide a slow disk, and delay every failover. So they are advised, and are no automatic fix."""
    return (
        "Check the network there. If the distance is intended, lengthen the timers with "
        f"{command_for_timers(world, timers_for(links))}. A lost leader is then noticed later."
    )


def _round_trip(source: PlacedMember, target: PlacedMember) -> float | None:
    speed = source.host.node.speed
    return speed.round_trips.get(target.member.id) if speed else None
