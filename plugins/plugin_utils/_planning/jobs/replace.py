"""The job `replace`: give named hosts a fresh membership."""

from __future__ import annotations

from ....module_utils._model.cluster import Member
from ..._analysis.placement import HostPlace, Placement, State
from ..._analysis.wording import command
from ..._analysis.world import Refusal, World
from .. import apiservers, growth
from ..converge import converge
from ..guards import require_observable, require_sound
from ..job import Job
from ..removal import former_member, is_damaged, record_removals, take_out
from ..steps import Draft, Plan, require
from ..targets import Target, earlier_places, find_target


def plan(world: World, placement: Placement) -> Plan:
    """In three rounds: the old membership goes, the host joins, and the API servers get its endpoint."""
    if not world.options.replace:
        raise Refusal(
            f"{world.options.group}: Nothing is named. Set etcd_replace to the hosts that are to join afresh."
        )
    require_observable(world)
    findings = require_sound(world, placement, "no-quorum")
    draft = Draft(world, placement.cluster, placement.record)
    named = (_host_of(world, placement, word) for word in world.options.replace)
    places = list({place.host.name: place for place in named}.values())
    reasons = growth.blockers(findings, [place for place in places if not is_damaged(placement, place)])
    if reasons:
        raise Refusal(*reasons)

    broken = [place for place in places if place.member and _is_broken(place, place.member)]
    if broken:
        take_out(draft, placement, [Target(place.member, place) for place in broken])
        # Refuse now what the next round would refuse.
        growth.require_addable(draft, broken)
        return draft.plan(more=True)
    unfinished = [place for place in places if not place.member or place.member.is_learner]
    for place in places:
        if place not in unfinished and not world.done:
            draft.warn(f"{place.host.name}: This host is a healthy member, and is left alone.")
    if not unfinished and not any(placement.removal_of(place.host) for place in places):
        return draft.plan()
    # The record is how a later run knows that a healthy member's replacement may have steps left.
    unrecorded = [former_member(place) for place in unfinished if not placement.removal_of(place.host)]
    if unrecorded:
        record_removals(draft, "Note the replacement on {hosts}", placement.members, unrecorded)
    if converge(draft, placement, [place for place in unfinished if place.state is not State.MEMBER]).steps:
        return draft.plan(more=True)
    apiservers.follow(draft, placement, apiservers.using(draft, placement))
    return draft.plan()


def _is_broken(place: HostPlace, member: Member) -> bool:
    if place.state is State.REGISTERED:
        return not member.is_learner
    return place.state is not State.MEMBER or not member.healthy


def _host_of(world: World, placement: Placement, word: str) -> HostPlace:
    target = find_target(placement, word)
    # The old member's ID, name or address still means its host when that has joined afresh.
    place = target.place if target.place or target.member else next(iter(earlier_places(placement, word)), None)
    if not place:
        raise Refusal(
            f"{word}: This is no host of the group {world.options.group}. To swap a member for another machine, run "
            f"{command('remove', world, etcd_remove=word)} and then {command('cluster', world)}."
        )
    require(place.host)
    return place


JOB = Job(plan)
