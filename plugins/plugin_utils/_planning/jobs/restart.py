"""The job `restart`: restart the members in turn."""

from __future__ import annotations

from ..._analysis.placement import Placement
from ..._analysis.refusal import Refusal, RefusalCode
from ..._analysis.world import World
from .. import control_plane, rolling
from ..guards import require_observable, require_sound
from ..job import Job
from ..settings import identity_conflicts
from ..steps import Draft, Plan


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
