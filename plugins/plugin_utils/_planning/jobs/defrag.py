"""The job `defrag`: give disk space back, one member at a time."""

from __future__ import annotations

from ....module_utils._model.defrag import defrag_turns
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.maintenance import CompactHistory, DefragmentMember, DisarmNoSpace
from ..._analysis.placement import PlacedMember, Placement
from ..._analysis.world import Refusal, World
from .. import rolling
from ..guards import require_observable, require_quorum
from ..job import Job
from ..steps import Draft, Plan

_COMPACT = "Compact the key history"


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    require_quorum(world, placement)
    draft, options = Draft(world, placement.cluster, placement.record), world.options
    healthy = [placed for placed in placement.members if placed.member.healthy]
    if not healthy:
        raise Refusal(f"{options.group}: No host of a healthy member is in the play. Run again with them included.")
    full = placement.cluster.has_alarm("NOSPACE")

    def work(placed: PlacedMember, may_pause: bool) -> Operation:
        return DefragmentMember(member_id=placed.member.id, allow_downtime=may_pause)

    if full:
        # The alarm has stopped writes already, so a small cluster has nothing more to lose.
        draft.clientless = True
    if options.defrag_compact and _COMPACT not in world.done:
        # Refuse now what the next round would refuse.
        rolling.roll(Draft(world, placement.cluster, clientless=full), placement, healthy, "", work)
        draft.add(_COMPACT, [(healthy[0].host, [CompactHistory()])])
        return draft.plan(more=True)
    members = (placed.member for placed in healthy)
    turns = defrag_turns(
        placement.cluster, members, min_percent=options.defrag_min_percent, min_bytes=options.defrag_min_mib << 20
    )
    wasteful = [placed for placed in healthy if placed.member in turns]
    rolling.roll(draft, placement, wasteful, "Defragment {hosts}", work)
    if full:
        draft.add("Disarm the NOSPACE alarm", [(healthy[0].host, [DisarmNoSpace()])])
    return draft.plan()


JOB = Job(plan)
