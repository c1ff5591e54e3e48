"""What a word in etcd_remove, etcd_replace or etcd_restart means: a member, a host, or both."""

from __future__ import annotations

from dataclasses import dataclass

from ....module_utils._model.members.cluster import Member
from ....module_utils._model.members.match import means
from ....module_utils._model.record import Removal
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import HostPlace, Placement
from ..._analysis.hosts.world import World


@dataclass(frozen=True)
class Target:
    member: Member | None
    place: HostPlace | None


def find_target(placement: Placement, word: str) -> Target:
    """Find what a host name, member name, ID, peer URL or address means. It must match exactly, and one member only."""
    place = next((place for place in placement.places if place.host.name == word), None)
    members = [
        member for member in placement.cluster.members if means(word, member) or (place and place.member == member)
    ]
    if len(members) > 1:
        which = listed(f"{member.id} on {placement.where(member)}" for member in members)
        raise Refusal(
            f"{word}: This could mean the members {which}. Name the one you mean by its ID.", code=RefusalCode.BAD_INPUT
        )
    if not members:
        former_place = next((place for place in earlier_places(placement, word) if not place.member), None)
        return Target(None, place or former_place)
    member = members[0]
    # If the word names one host and the member of another, a guess could remove the wrong one.
    if place and place.member != member and placement.place_of(member):
        raise Refusal(
            f"{word}: This is a host that is not a member, and also the name of the member {member.id} on "
            f"{placement.where(member)}. If you mean that member, name it by its ID.",
            code=RefusalCode.BAD_INPUT,
        )
    return Target(member, placement.place_of(member))


def members_to_restart(world: World, placement: Placement) -> list[Member]:
    """Those that etcd_restart names, or else all."""
    cluster = placement.cluster
    if not world.options.restart:
        return list(cluster.members)
    named = []
    for word in world.options.restart:
        member = find_target(placement, word).member
        if not member:
            members = listed(f"{placement.where(one)} ({one.id})" for one in cluster.members)
            raise Refusal(
                f"{word}: This is not a member of the cluster {cluster.id}. Correct etcd_restart. The members are "
                f"{members}.",
                code=RefusalCode.BAD_INPUT,
            )
        named.append(member)
    return [member for member in cluster.members if member in named]


def missed_restore(placement: Placement, target: Target) -> bool:
    """Whether it is a lost host that a restore has gone ahead without. Its removal keeps it out from now on."""
    place = target.place
    if not place or place.member:
        return False
    if place.host.seen or placement.removal_of(place.host):
        return False
    # A member with no known host could be this host's.
    return bool(placement.record.restore) and all(map(placement.place_of, placement.cluster.members))


def removals_of(placement: Placement, word: str) -> list[Removal]:
    return [removal for removal in placement.record.removals if word == removal.host or means(word, removal)]


def earlier_places(placement: Placement, word: str) -> list[HostPlace]:
    """The hosts of the removed members that this word means, the latest first."""
    removals = reversed(removals_of(placement, word))
    return [place for removal in removals for place in placement.places if place.host.name == removal.host]
