"""The job `backup`: take a verified snapshot, store it off-site, and set the schedule."""

from __future__ import annotations

from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import World
from ..backup.backup_schedule import keep_schedule, run_failed_schedule
from ..backup.pruning import install_restic_for_new_schedule
from ..backup.snapshot import plan_snapshot
from ..core.guards import require_sound
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..declaration.job_inputs import BackupCalendar, BackupsToPrune


def plan(world: World, placement: Placement) -> Plan:
    require_sound(world, placement)
    draft = Draft(world, placement.cluster, placement.record)
    if install_restic_for_new_schedule(draft, placement):
        return draft.plan(more=True)
    plan_snapshot(draft, placement, is_backup=True)
    keep_schedule(draft, placement)
    run_failed_schedule(draft, placement)
    return draft.plan()


JOB = Job(
    plan,
    locks=False,
    serves_fleet=True,
    details=("v2",),
    compares_data=True,
    inputs=(BackupsToPrune(), BackupCalendar()),
)
