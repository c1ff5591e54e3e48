"""The job `cluster`: found or adopt, repair, grow, apply settings, and keep the files current."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._node.software import matches
from .._planner.seating import Seat, Seating
from .._planner.steps import Draft, Plan, command, listed
from .._planner.world import Refusal, World
from . import certificates, growth, repair, rolling, upkeep
from .bootstrap import bootstrap
from .guards import require_observable, require_sound


def plan(world: World, seating: Seating) -> Plan:
    require_observable(world)
    if not seating.cluster.id:
        return bootstrap(world, seating)
    findings = require_sound(world, seating, "lost-data", "moved")
    # The data of a member that somebody removed by hand is still there: bringing it back is `replace`'s job.
    seats = growth.newcomer_seats(seating)
    reasons = [str(f) for f in findings if f.code == "removed-member" and any(f.host == s.host.name for s in seats)]
    reasons += (
        growth.blockers(findings, seats) + rolling.identity_conflicts(seating) + growth.tls_mismatch(world, seating)
    )
    if reasons:
        raise Refusal(*reasons)

    draft = Draft(world, seating.cluster, seating.record)
    for mend in (certificates.renew, repair.revive, repair.readdress):
        mend(draft, seating)
        if draft.steps:
            return draft.plan(more=True)
        if mend is repair.revive:
            require_sound(world, seating, "no-quorum")
    return converge(draft, seating, seats).plan()


def converge(draft: Draft, seating: Seating, seats: Sequence[Seat]) -> Draft:
    """Growing comes before restarting: three members can restart with no pause, and one cannot."""
    world = draft.world
    newcomers = growth.grow(draft, seating, seats)
    if world.job == "cluster":
        changed = [seated for seated in seating.members if rolling.needs_restart(seated.host)]
        rolling.restart(draft, changed, " with the new settings")
    certificates.spread_ca_keys(draft, seating)
    upkeep.follow(draft, seating.members, newcomers)
    behind = [
        seated.host.name
        for seated in seating.members
        if not matches(seated.member.version or world.wishes.version, world.wishes.version)
    ]
    if behind:
        draft.warn(
            f"{listed(behind)}: etcd_version is {world.wishes.version}, which only {command('upgrade', world)} applies to members."
        )
    return draft
