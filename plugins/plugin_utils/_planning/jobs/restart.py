"""The job `restart`: restart the members in turn."""

from __future__ import annotations

from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import World
from ..clients import control_plane
from ..core.guards import require_observable, require_sound
from ..core.settings import identity_conflicts
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..roll import rolling


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    require_sound(world, placement)
    reasons = identity_conflicts(placement)
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.BAD_INPUT)
    draft = Draft(world, placement.cluster, placement.record)
    # A restart fixes a frozen process, so that comes before a member which may not start at all.
    members = sorted(placement.members, key=lambda placed: placed.host.node.failure != "frozen")
    rolling.restart(draft, placement, members)
    control_plane.keep_settings(draft, placement)
    return draft.plan()


JOB = Job(plan)
