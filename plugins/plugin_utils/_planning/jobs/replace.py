"""The job `replace`: give named hosts a fresh membership."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._model.findings import Finding
from ....module_utils._model.members.cluster import Member, rolling_order
from ....module_utils._model.members.data_hashes import all_agree, differing, disputed
from ....module_utils._model.operations.checks import CheckNewDataDir
from ....module_utils._model.operations.maintenance import DisarmCorrupt
from ..._analysis.advice.advice import command
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.steps_taken import StepKind, was_taken
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.placement import HostPlace, Placement, State
from ..._analysis.hosts.setups import other_data_dir
from ..._analysis.hosts.world import World
from ..backup.backup_schedule import keep_schedule
from ..clients import apiservers
from ..core.guards import require_observable, require_sound, require_startable, with_causes
from ..core.same_data import in_doubt, require_same_data
from ..core.steps import Draft, Plan, require
from ..core.targets import Target, earlier_places, find_target
from ..declaration.job import Job
from ..joiner.kubeadm import require_joinable
from ..membership import growth, repair
from ..membership.converge import converge
from ..membership.removal import former_member, is_damaged, record_removals, take_out


def plan(world: World, placement: Placement) -> Plan:
    """In three rounds: the old membership goes, the host joins, and the API servers get its endpoint."""
    alarmed = placement.cluster.has_alarm("CORRUPT")
    if not world.options.replace and not alarmed and not world.taken:
        raise Refusal(
            f"{world.options.group}: No member was given. Set etcd_replace to the hosts whose members you want to "
            "rebuild.",
            code=RefusalCode.BAD_INPUT,
        )
    require_observable(world)
    findings = require_sound(world, placement, "no-quorum")
    draft = Draft(world, placement.cluster, placement.record)
    named = (_host_of(world, placement, word) for word in world.options.replace)
    places = list({place.host.name: place for place in named}.values())
    reasons = growth.reasons_not_to_join(findings, [place for place in places if not is_damaged(placement, place)])
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.DATA_AT_RISK, consent="etcd_reset_stale_data")

    _require_judged(placement, places, findings)
    if world.options.replace_force and disputed(placement.cluster):
        # Whoever rebuilds a member that seems healthy has not chosen the data that stays.
        require_sound(world, placement, "data-differs")
    broken = [place for place in places if place.member and _is_broken(placement, place, place.member)]
    if broken:
        require_joinable(world, placement, broken)
        take_out(draft, placement, [Target(place.member, place) for place in broken], for_good=False)
        # Refuse now what the next round would refuse.
        growth.require_addable(draft, broken)
        require_same_data(draft, placement)
        return draft.plan(more=True)
    if alarmed:
        _disarm(draft, placement)
    if any(not place.member for place in places):
        repair.readdress(draft, placement)
    if draft.steps:
        return draft.plan(more=True)
    return _join_again(draft, placement, places)


def _join_again(draft: Draft, placement: Placement, places: Sequence[HostPlace]) -> Plan:
    """The rounds in which none of these hosts has a broken member any more."""
    world = draft.world
    unfinished = [place for place in places if not place.member or place.member.is_learner]
    forced = []
    if world.options.replace_force:
        # A host that has joined in this run is healthy too, and must not be replaced once more.
        forced = [place for place in places if not was_taken(world.taken, StepKind.JOIN, place.host.name)]
    for place in places:
        if place not in unfinished and not world.taken and not forced:
            draft.warn(
                f"{place.host.name}: This host is a healthy member, and is left alone. To rebuild it anyway, set "
                "etcd_replace_force=true."
            )
    if forced and not unfinished:
        # The API servers first get back the endpoint of the member that has just joined.
        apiservers.follow(draft, placement, apiservers.using(draft, placement))
        return draft.plan(more=True) if draft.steps else _force(draft, placement, forced)
    if not unfinished and not any(placement.removal_of(place.host) for place in places):
        return draft.plan()
    # The record is how a later run knows that a healthy member's replacement may have steps left.
    unrecorded = [former_member(place) for place in unfinished if not placement.removal_of(place.host)]
    if unrecorded:
        record_removals(draft, "Note the replacement on {hosts}", placement.members, unrecorded)
    if converge(draft, placement, [place for place in unfinished if place.state is not State.MEMBER]).steps:
        return draft.plan(more=True)
    apiservers.follow(draft, placement, apiservers.using(draft, placement))
    keep_schedule(draft, placement, follow_variables=False)
    return draft.plan()


def _force(draft: Draft, placement: Placement, places: Sequence[HostPlace]) -> Plan:
    """One healthy member goes in each round, the leader last. What would stop its join stops its removal."""
    world = draft.world
    members = [one for one in placement.members if any(one.host is place.host for place in places)]
    going = min(members, key=lambda placed: rolling_order(placement.cluster, placed.member))
    place = next(place for place in places if place.host is going.host)
    require_sound(world, placement, "member-down", "health-unknown", "unstarted-voter", "lost-data", "learner")
    require_joinable(world, placement, [place])
    for placed in members:
        require_startable(placed.host)
        origin = placed.host.node.setup.origins.get("ETCD_DATA_DIR")
        if other_data_dir(placed.host) and abilities_of(placed.host).has_kubeadms_settings:
            require_sound(world, placement, "data-dir-differs")
        if other_data_dir(placed.host) and origin and origin.locked:
            raise Refusal(
                f"{placed.host.name}: ETCD_DATA_DIR cannot be edited, as {origin.locked}.", code=RefusalCode.UNSUPPORTED
            )
    checks = [
        (one.host, [CheckNewDataDir(other_data_dir(one.host) or one.host.node.data.path, one.member.db_size)])
        for one in members
    ]
    draft.add("Check the data directory and its free space on {hosts}", checks)
    take_out(draft, placement, [Target(going.member, place)], for_good=False)
    rest = replace(placement, cluster=draft.cluster, places=tuple(one for one in placement.places if one is not place))
    growth.grow(Draft(world, draft.cluster), rest, [HostPlace(place.host, State.OUTSIDE)])
    return draft.plan(more=True)


def _require_judged(placement: Placement, places: Sequence[HostPlace], findings: Sequence[Finding]) -> None:
    """A member that could not be judged is not rebuilt, and none is while another could hand it bad data."""
    unknown = {place.host.name for place in places if place.member and place.member.unknown}
    named = [place.member for place in places]
    unnamed = {placement.where(member) for member in differing(placement.cluster) if member not in named}
    stops = {"health-unknown": unknown, "data-differs": unnamed}
    blocking = [finding for finding in findings if finding.host in stops.get(finding.code, ())]
    if blocking:
        raise Refusal(*with_causes(blocking, findings), code=RefusalCode.UNHEALTHY)


def _disarm(draft: Draft, placement: Placement) -> None:
    healthy = [placed.host for placed in placement.members if placed.member.healthy]
    if not all_agree(placement.cluster) or not healthy:
        draft.leave_undone(
            f"{draft.world.options.group}: The CORRUPT alarm stays, as not all voters could be compared. That needs "
            "etcd_verify_data, every voter running and, before etcd 3.5.10, etcdctl."
        )
        return
    draft.add("Disarm the CORRUPT alarm, as the members' data agree", [(healthy[0], [DisarmCorrupt()])])


def _is_broken(placement: Placement, place: HostPlace, member: Member) -> bool:
    if place.state is State.REGISTERED:
        return not member.is_learner
    if member.is_learner and in_doubt(placement.cluster):
        # It may have copied the wrong data, and etcd gives no hash of a learner's.
        return True
    return place.state is not State.MEMBER or not member.healthy or member in disputed(placement.cluster)


def _host_of(world: World, placement: Placement, word: str) -> HostPlace:
    target = find_target(placement, word)
    # The old member's ID, name or address still means its host when that has joined afresh.
    place = target.place if target.place or target.member else next(iter(earlier_places(placement, word)), None)
    if not place:
        raise Refusal(
            f"{word}: This is not a host of the group {world.options.group}. To swap a member for another machine, "
            f"run {command('remove', world, etcd_remove=word)} and then {command('cluster', world)}.",
            code=RefusalCode.BAD_INPUT,
        )
    require(place.host)
    return place


JOB = Job(plan, details=("certificates",), compares_data=True)
