"""What a run that has ended gives: data for later tasks, AWX and etcd_report_file, and lines for the operator."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ...module_utils._base.files import write_file
from ...module_utils._base.plain import to_plain
from .._analysis import report
from .._analysis.backup_report import backup_lines, backup_summary
from .._analysis.client_report import apiserver_lines, client_lines
from .._analysis.findings import find
from .._analysis.placement import Placement, place_hosts
from .._analysis.verdict import failure_of, with_ignored
from .._analysis.world import World
from .._planning.consent import with_consents
from . import inputs
from .run import Run
from .task import TURN, Task


def result_of(task: Task, run: Run, world: World, warnings: Sequence[str]) -> dict[str, Any]:
    job, placement, findings = run.job, place_hosts(world), []
    if not job.ignores_cluster:
        findings = with_consents(world, find(world, placement, with_servers=job.checks_apiservers))
        findings = with_ignored(findings, world.options)
    previewed = task.check_mode and bool(run.done or run.forecast)
    result = report.summary(placement, [] if previewed else findings, world.now)
    result.update(backup_summary(world, placement) if job.shows_backups else {})
    for host in task.hosts_in_play if run.turns_taken else ():
        mark = task.registered(TURN, host)
        result.update(json.loads(str(mark["kept"])) if mark.get("token") == run.claim.token else {})
    # Only the planner has a use for it.
    result.pop("copy_error", None)
    report_file = task.own.options().report_file
    if job.is_report and report_file and not task.check_mode:
        content = {"format": report.REPORT_FORMAT, "group": world.options.group, **result}
        write_file(inputs.on_controller(report_file), json.dumps(content, indent=2) + "\n")
    lines = [*(f"WARNING {warning}" for warning in warnings), *_lines(run, world, placement, result)]
    if previewed:
        lines.append("Check mode: nothing was changed.")
    elif job.shows_endpoints:
        lines += client_lines(placement)
    return {
        "lines": lines,
        "failure": failure_of(findings, world.options) if job.is_report else "",
        "group": world.options.group,
        "result": json.dumps(to_plain(result)),
    }


def _lines(run: Run, world: World, placement: Placement, result: dict[str, Any]) -> list[str]:
    if run.job.ignores_cluster:
        return list(backup_lines(result))
    if not run.job.on_apiservers:
        return report.table_lines(result)
    # The role etcd has said all the rest.
    of_members = {(finding.code, finding.host, finding.cause) for finding in find(world, placement)}
    own = [one for one in result["findings"] if (one["code"], one["host"], one["cause"]) not in of_members]
    return [*apiserver_lines(world), *report.finding_lines(own)]
