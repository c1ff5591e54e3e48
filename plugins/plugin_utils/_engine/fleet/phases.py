"""Which tasks serve a fleet, and the phases that they then go through."""

from __future__ import annotations

from ....module_utils._base.errors import QuorateError
from ..task import PLAN, Task
from . import coordination, host_phases
from .cluster_task import CLUSTERS

# No job that serves a fleet takes the lock, or runs the user's tasks.
PHASES = {
    "observe": host_phases.observe,
    "observe_other": host_phases.observe_other,
    "plan": coordination.decide,
    "turn": host_phases.take_turn,
    "finish": host_phases.finish,
    "conclude": coordination.conclude,
}


def serves_fleet(task: Task) -> bool:
    """etcd_group decides at the start of a run, and the first plan from then on."""
    if task.arguments["phase"] not in PHASES:
        return False
    is_start = "job" in task.arguments and not task.arguments.get("again")
    if not is_start:
        return CLUSTERS in task.registered(PLAN)
    try:
        return len(task.own.named_groups()) > 1
    except QuorateError:
        # The run on one cluster reports the mistake.
        return False
