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
    # These two are for `replace`, which needs quorum. So they wait while starting the others would bring it back.
    for_replace = () if repair.can_regain_quorum(seating) else ("lost-data", "moved")
    findings = require_sound(world, seating, *for_replace)
    seats = growth.newcomer_seats(seating)
    joining = {seat.host.name for seat in seats}
    reasons = [
        # The data of a member that somebody removed by hand is still there: bringing it back is `replace`'s job.
        *(str(finding) for finding in findings if finding.code == "removed-member" and finding.host in joining),
        *growth.blockers(findings, seats),
        *rolling.identity_conflicts(seating),
        *growth.tls_mismatch(world, seating),
    ]
    if reasons:
        raise Refusal(*reasons)

    # Each repair is a round of its own, as what follows needs a new look at the hosts.
    draft = Draft(world, seating.cluster, seating.record)
    certificates.renew(draft, seating)
    if not draft.steps:
        repair.revive(draft, seating)
    if not draft.steps:
        require_sound(world, seating, "no-quorum")
        repair.readdress(draft, seating)
    if draft.steps:
        return draft.plan(more=True)
    return converge(draft, seating, seats).plan()


def converge(draft: Draft, seating: Seating, seats: Sequence[Seat]) -> Draft:
    """Growing comes before restarting: three members can restart with no pause, and one cannot."""
    world = draft.world
    newcomers = growth.grow(draft, seating, seats)
    if world.job == "cluster":
        changed = [seated for seated in seating.members if rolling.needs_restart(seated.host)]
        rolling.restart(draft, seating, changed, " with the new settings")
    certificates.spread_ca_keys(draft, seating)
    upkeep.follow(draft, seating.members, newcomers)
    wished, upgrade = world.wishes.version, command("upgrade", world)
    behind = [seated.host.name for seated in seating.members if not matches(seated.member.version or wished, wished)]
    if behind:
        draft.warn(f"{listed(behind)}: etcd_version is {wished}, which only {upgrade} applies to members.")
    return draft
