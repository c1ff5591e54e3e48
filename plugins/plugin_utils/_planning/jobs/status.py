"""The job `status`: report what is wrong, and change nothing."""

from __future__ import annotations

from ..._analysis.findings.unmanaged import unmanaged_notes
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import World
from ..core.steps import Plan
from ..declaration.job import STATUS_DETAILS, Job
from ..declaration.job_inputs import BackupFolders
from ..declaration.job_results import BackupSummary, FailOnFindings, MemberTable, ReportFile


def plan(world: World, placement: Placement) -> Plan:
    return Plan(warnings=unmanaged_notes(world))


JOB = Job(
    plan,
    locks=False,
    serves_fleet=True,
    details=(*STATUS_DETAILS, "speed"),
    compares_data=True,
    inputs=(BackupFolders(),),
    result=(MemberTable(with_servers=True), BackupSummary(), ReportFile(), FailOnFindings()),
)
