"""The step that brings back a member which `maintain` has stopped."""

from __future__ import annotations

from ....module_utils._model.members.cluster import with_member
from ....module_utils._model.operations.maintain import ResumeMember
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.world import World
from ..core.steps import Draft, Plan
from .pause import may_pause_writes


def resume(draft: Draft, placed: PlacedMember, title: str) -> None:
    work = [(placed.host, [ResumeMember(placed.member.id, may_pause_writes(draft))])]
    draft.add(title, work, then=with_member(draft.cluster, placed.member))


def resume_suspended(world: World, placement: Placement, *, start: bool = True) -> Plan | None:
    """After an interrupted run. Without `start`, only a member that is back already, as after a reboot, is resumed."""
    draft = Draft(world, placement.cluster, placement.record)
    for placed in placement.members:
        if not placed.host.node.suspended:
            continue
        if start:
            resume(draft, placed, "Start etcd on {hosts}, which an interrupted run had stopped")
        elif placed.member.healthy:
            resume(draft, placed, "End the interrupted maintenance of {hosts}")
    return draft.plan(more=True) if draft.steps else None
