"""The job `defrag`: give disk space back, one member at a time."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.members.cluster import Member
from ....module_utils._model.members.defrag import below_limits, defrag_turns, not_defragmentable
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.maintenance import CompactHistory, DefragmentMember, DisarmNoSpace
from ..._analysis.advice.advice import command
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.steps_taken import StepKind, was_taken
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.world import World
from ..core.guards import no_healthy_host, require_observable, require_quorum
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..roll import rolling

# etcd grows a database file by this much at a time.
_GROWTH_STEP = 16 << 20


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    require_quorum(world, placement)
    draft = Draft(world, placement.cluster, placement.record)
    options = world.options
    healthy = [placed for placed in placement.members if placed.member.healthy]
    if not healthy:
        raise no_healthy_host(world)
    full = placement.cluster.has_alarm("NOSPACE")

    def work(placed: PlacedMember, may_pause: bool) -> Operation:
        return DefragmentMember(member_id=placed.member.id, allow_downtime=may_pause)

    if full:
        # The alarm has stopped writes already, so a small cluster has nothing more to lose.
        draft.clientless = True
    if options.defrag_compact and not was_taken(world.taken, StepKind.COMPACT):
        # Refuse now what the next round would refuse.
        rolling.roll(Draft(world, placement.cluster, clientless=full), placement, healthy, "", work)
        draft.add("Compact the key history", [(healthy[0].host, [CompactHistory()])], kind=StepKind.COMPACT)
        return draft.plan(more=True)
    members = (placed.member for placed in healthy)
    turns = defrag_turns(
        placement.cluster, members, min_percent=options.defrag_min_percent, min_bytes=options.defrag_min_mib << 20
    )
    wasteful = [placed for placed in healthy if placed.member in turns]
    _require_space(wasteful)
    rolling.roll(draft, placement, wasteful, "Defragment {hosts}", work)
    _explain_the_rest(draft, placement, [placed.member for placed in wasteful])
    if full:
        draft.add("Disarm the NOSPACE alarm", [(healthy[0].host, [DisarmNoSpace()])])
    return draft.plan()


def _require_space(members: Sequence[PlacedMember]) -> None:
    """etcd writes a new database beside the old one, and exits if its disk is full meanwhile."""
    reasons = []
    for placed in members:
        needed = placed.member.db_size_in_use + _GROWTH_STEP
        disks = placed.host.node.outlook.disks
        # The first disk is the database's. A second one holds only the log.
        if disks and disks[0].free_bytes < needed:
            reasons.append(
                f"{placed.host.name}: The disk of {disks[0].folder} has only {disks[0].free_bytes >> 20} MiB free, and "
                f"a defragmentation needs {needed >> 20} MiB for a copy of the database. Free some space first."
            )
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.HOST_NOT_READY)


def _explain_the_rest(draft: Draft, placement: Placement, turns: Sequence[Member]) -> None:
    """Say of each member that gets no turn why it gets none."""
    options = draft.world.options
    with_host = {placed.member.id for placed in placement.members}
    lean = []
    for member in placement.cluster.members:
        if member in turns:
            continue
        if not_defragmentable(member):
            draft.warn(f"{placement.where(member)}: {not_defragmentable(member)}")
        elif member.id not in with_host:
            draft.warn(f"{placement.where(member)}: {member.label} is left out, as this run does not reach its host.")
        else:
            lean.append(member)
    if not lean:
        return
    cause = below_limits(lean, min_percent=options.defrag_min_percent, min_bytes=options.defrag_min_mib << 20)
    anyway = command("defrag", draft.world, etcd_defrag_min_mib="0", etcd_defrag_min_percent="0")
    history = "" if options.defrag_compact else " The keys' history counts as used, unless etcd_defrag_compact=true."
    draft.warn(f"{options.group}: {cause}{history} To defragment all the same, run {anyway}.")


JOB = Job(plan)
