"""The phases `plan` and `conclude` for a fleet. Each cluster is planned alone, and their tasks are merged."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from ....module_utils._base.packing import pack, unpack
from ..._analysis.core.wording import counted
from ..._analysis.fleet import refusals
from ..._analysis.fleet.overview import failure_of_fleet, lines_of_clusters, overview_lines
from ..._analysis.inputs.options import Options
from ..._analysis.report.cluster_report import ClusterReport
from ..._analysis.report.input_warnings import no_such_group
from ..._planning.catalog import JOBS
from .. import agenda, key_store, output
from ..decide import OBSERVE_AGAIN, OBSERVE_OTHERS, REFUSE, REPORT, decision_for, refusal
from ..result import write_files
from ..run import Run, new_run
from ..task import TURN, Task
from .cluster_task import CLUSTERS, PlanningTask, plans_of

# The key of a host's mark that says why its step has failed.
FAILURE = "failure"

ClusterPlan = dict[str, Any]


def refusal_of_fleet(task: Task, fleet: Sequence[str]) -> list[str]:
    """Why the run as a whole is refused. That is known before any host is observed."""
    name = str(task.arguments["job"])
    fleet_jobs = sorted(other for other, job in JOBS.items() if job.serves_fleet)
    if name not in fleet_jobs:
        return refusals.one_at_a_time(name, fleet, task.inventory, fleet_jobs)
    return refusals.shared_hosts(fleet, task.groups)


def has_ended(plan: Mapping[str, Any]) -> bool:
    return plan["next"] in (REPORT, REFUSE)


def decide(task: Task) -> dict[str, Any]:
    with_others = task.arguments.get("with_others")
    if with_others or task.arguments.get("again"):
        plans = plans_of(task)
    else:
        fleet = task.own.named_groups()
        reasons = refusal_of_fleet(task, fleet)
        if reasons:
            return refusal(new_run(str(task.arguments["job"]), Options.lock_ttl), reasons)
        plans = {group: {} for group in fleet}
    for group, plan in plans.items():
        # While some clusters have had their API servers observed, the others have waited with their plans.
        is_due = plan["next"] == OBSERVE_OTHERS if with_others else not (plan and has_ended(plan))
        if is_due:
            plans[group] = _plan_for(PlanningTask(task, group, plan, tuple(plans)), group, plan)
    merged = _merged(task, plans)
    return {**merged, CLUSTERS: json.dumps(plans)}


def _plan_for(task: PlanningTask, group: str, earlier: ClusterPlan) -> ClusterPlan:
    """A cluster that has ended leaves its report in the run's folder, since a bundle is too large for a variable."""
    if not task.hosts_in_play:
        run = task.run() if earlier else new_run(str(task.arguments["job"]), Options.lock_ttl)
        plan = refusal(run, [_why_not_in_play(task, group)])
    else:
        failures = _failures(task) if earlier else []
        plan = refusal(task.run(), failures) if failures else decision_for(task)
    if has_ended(plan):
        lines = tuple(plan.pop("lines"))
        report = plan.pop("report", None) or ClusterReport(group, task.options(), lines, tuple(plan["reasons"]))
        key_store.put(unpack(Run, plan["run"]), "report", pack(report).encode())
    return plan


def _why_not_in_play(task: Task, group: str) -> str:
    if not task.group(group):
        return f"{group}: {no_such_group(group, task.groups)} Correct etcd_group."
    return (
        f"{group}: No host of this group is in the play (--limit, serial, or an earlier failure). Run again with them "
        "included, or take the group out of etcd_group."
    )


def _failures(task: Task) -> list[str]:
    token = task.run().claim.token
    marked = (task.registered(TURN, host).get(FAILURE) for host in task.hosts_in_play)
    return [str(failure["cause"]) for failure in marked if failure and failure["token"] == token]


def _merged(task: Task, plans: Mapping[str, ClusterPlan]) -> dict[str, Any]:
    """What the play does next, for all clusters together."""
    asking = [plan for plan in plans.values() if plan["next"] == OBSERVE_OTHERS]
    if asking:
        servers = list(dict.fromkeys(name for plan in asking for name in plan["others"]))
        hosts = task.hosts_in_play
        shares = {host: servers[position :: len(hosts)] for position, host in enumerate(hosts)}
        return {"next": "_others_of_fleet.yml", "others": shares}
    acting = {group: plan for group, plan in plans.items() if "agenda" in plan}
    if acting:
        return _with_agenda(acting)
    if all(map(has_ended, plans.values())):
        return {"next": REPORT}
    return {"next": OBSERVE_AGAIN}


def _with_agenda(acting: Mapping[str, ClusterPlan]) -> dict[str, Any]:
    """The clusters take their steps side by side, unless they use the same backup repository."""
    free_from: dict[str, int] = {}
    columns = []
    for group, plan in acting.items():
        output.say([f"{group}:", *plan["lines"]])
        repositories = {turn.step.repository for turn in unpack(Run, plan["run"]).turns} - {""}
        first = max((free_from.get(repository, 0) for repository in repositories), default=0)
        plan["first_position"] = first
        columns.append([None] * first + plan["agenda"])
        free_from.update(dict.fromkeys(repositories, len(columns[-1])))
    rows = ([entry for entry in row if entry] for row in zip_longest(*columns))
    entries = [_merged_entry(position, row) for position, row in enumerate(rows)]
    any_run = unpack(Run, next(iter(acting.values()))["run"])
    return {"next": agenda.write_task_file(any_run, entries), "agenda": entries}


def _merged_entry(position: int, entries: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    title = entries[0]["title"]
    if len(entries) > 1:
        title += f", and a step in {counted(len(entries) - 1, 'more cluster')}"
    delegates = {host: target for entry in entries for host, target in entry.get("delegates", {}).items()}
    file = "_turn_elsewhere.yml" if delegates else "_turn.yml"
    return {"title": title, "position": position, "file": file, "delegates": delegates}


def conclude(task: Task) -> dict[str, Any]:
    """Print each cluster's result, and then the overview. A file that cannot be written hides neither."""
    runs = [unpack(Run, plan["run"]) for plan in plans_of(task).values()]
    reports = [unpack(ClusterReport, key_store.get(run, "report").decode()) for run in runs]
    lines = lines_of_clusters(reports)
    written, unwritten = write_files(task, runs[0].job, reports)
    failure = " ".join(filter(None, (failure_of_fleet(reports), *unwritten)))
    lines += ["", *written, *([failure] if failure else []), *overview_lines(reports)]
    output.say(lines)
    task.result["lines"] = lines
    return output.printed_failure(task.result, failure, task.can_be_rescued) if failure else {}
