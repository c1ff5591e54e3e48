"""What a run that has ended gives: data for later tasks and AWX, files, and lines for the operator."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from ...module_utils._base.files import write_file
from ...module_utils._base.plain import to_plain
from ...module_utils._model.findings import Finding
from .._analysis.findings.verdict import with_ignored
from .._analysis.hosts.placement import Placement, place_hosts
from .._analysis.hosts.world import World
from .._analysis.report import report
from .._planning.consent import with_consents
from .._planning.declaration.job import Job
from .._planning.declaration.job_results import EndOfRun
from . import inputs
from .run import Run
from .task import Task


def result_of(task: Task, run: Run, world: World, warnings: Sequence[str]) -> dict[str, Any]:
    """Put together the parts that the job has declared."""
    parts = run.job.result
    placement = place_hosts(world)
    findings = _findings(run.job, world, placement)
    is_preview = task.check_mode and bool(run.taken or run.forecast)

    # After a preview the findings would name what the steps are about to fix.
    data = report.summary(placement, [] if is_preview else findings, world.now)
    for part in parts:
        data.update(part.data(world, placement))
    data.update(_step_values(task, run))
    end = EndOfRun(world, placement, task.own.options(), findings, data, is_preview)

    if not task.check_mode:
        for part in parts:
            for path, text in part.files(end).items():
                write_file(inputs.on_controller(path), text)
    lines = [f"WARNING {warning}" for warning in warnings]
    for part in parts:
        lines += part.lines(end)
    if is_preview:
        lines.append("Check mode: nothing was changed.")
    failures = [part.failure(end) for part in parts]
    return {
        "lines": lines,
        "failure": " ".join(filter(None, failures)),
        "group": world.options.group,
        "result": json.dumps(to_plain(data)),
    }


def _findings(job: Job, world: World, placement: Placement) -> list[Finding]:
    found = [finding for part in job.result for finding in part.findings(world, placement)]
    return with_ignored(with_consents(world, found), world.options)


def _step_values(task: Task, run: Run) -> dict[str, Any]:
    """What the steps have given, without the values that only the planner has a use for."""
    values: dict[str, Any] = {}
    for kept in inputs.kept_values(task, run).values():
        values.update(kept)
    return {key: value for key, value in values.items() if key not in run.job.step_values_for_inputs}
