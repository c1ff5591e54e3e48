"""What a run that has ended gives: data for later tasks and AWX, files, and lines for the operator."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.files import ALL_BUT_OWNER, write_file
from ...module_utils._base.plain import to_plain
from ...module_utils._model.findings import Finding
from .._analysis.findings.verdict import with_ignored
from .._analysis.hosts.placement import Placement, place_hosts
from .._analysis.hosts.world import World
from .._analysis.report import report
from .._analysis.report.cluster_report import ClusterReport
from .._planning.consent import with_consents
from .._planning.core.steps import Plan
from .._planning.declaration.job import Job
from .._planning.declaration.job_results import EndOfRun
from . import exports, inputs
from .run import Run
from .task import Task


def result_of(task: Task, run: Run, world: World, plan: Plan) -> dict[str, Any]:
    """Put together the parts that the job has declared."""
    parts = run.job.result
    placement = place_hosts(world)
    findings = _findings(run.job, world, placement)
    is_preview = task.check_mode and bool(run.taken or run.forecast) and not run.job.only_reads

    # After a preview the findings would name what the steps are about to fix.
    data = report.summary(placement, [] if is_preview else findings, world.now)
    for part in parts:
        data.update(part.data(world, placement))
    data.update(_step_values(task, run))
    data["undone"] = list(plan.undone)
    end = EndOfRun(world, placement, findings, data, is_preview)

    lines = [f"WARNING {warning}" for warning in plan.warnings]
    for part in parts:
        lines += part.lines(end)
    if is_preview:
        lines.append("Check mode: nothing was changed.")
    failure = " ".join(filter(None, (part.failure(end) for part in parts)))
    group = world.options.group
    result = json.dumps(to_plain(data))
    attachments = {name: text for part in parts for name, text in part.attachments(end).items()}
    fails = bool(failure or plan.undone)
    return {
        "lines": lines,
        "failure": failure,
        "undone": data["undone"],
        "group": group,
        "result": result,
        "report": ClusterReport(group, task.options(), result=result, fails=fails, attachments=attachments),
    }


def write_files(task: Task, job: Job, reports: Sequence[ClusterReport]) -> tuple[list[str], list[str]]:
    """Write the job's files. Returns a sentence for each file that is written, and one for each that is not."""
    written: list[str] = []
    unwritten: list[str] = []
    if task.check_mode:
        return written, unwritten
    for part in job.result:
        for file in part.files(reports, exports.render_page):
            path = inputs.on_controller(file.path)
            try:
                write_file(path, file.content, forbidden=ALL_BUT_OWNER if file.is_private else 0)
                written.append(f"{file.title} is in {path}.")
            except (QuorateError, OSError) as error:
                unwritten.append(f"{file.variable}: {error}")
    return written, unwritten


def _findings(job: Job, world: World, placement: Placement) -> list[Finding]:
    found = [finding for part in job.result for finding in part.findings(world, placement)]
    return with_ignored(with_consents(world, found), world.options)


def _step_values(task: Task, run: Run) -> dict[str, Any]:
    """What the steps have given, without the values that only the planner has a use for."""
    values: dict[str, Any] = {}
    for kept in inputs.kept_values(task, run).values():
        values.update(kept)
    return {key: value for key, value in values.items() if key not in run.job.step_values_for_inputs}
