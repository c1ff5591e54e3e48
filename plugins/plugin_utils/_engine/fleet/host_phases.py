"""The phases in which each host works for its own cluster. A failure stops that cluster, and fails no task."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ....module_utils._base.errors import QuorateError
from ....module_utils._base.packing import pack
from ..._analysis.hosts.world import LEFT_OUT
from .. import finish as single_finish
from .. import observe as single_observe
from .. import turn as single_turn
from ..barrier import FailedElsewhere
from ..task import SEEN, TURN, Task
from .cluster_task import ClusterTask, group_of_host, plans_of
from .coordination import FAILURE, has_ended, refusal_of_fleet


def observe(task: Task) -> dict[str, Any]:
    if not task.arguments.get("again"):
        return _observe_first(task)
    plans = plans_of(task)
    group = group_of_host(task, plans)
    unchanged = {"seen": task.registered(SEEN)["seen"]}
    if not group or has_ended(plans[group]):
        return unchanged
    try:
        return single_observe.observe(ClusterTask(task, group, plans[group]))
    except FailedElsewhere:
        return unchanged


def _observe_first(task: Task) -> dict[str, Any]:
    fleet = task.own.named_groups()
    group = group_of_host(task, fleet)
    if not group or refusal_of_fleet(task, fleet):
        return {"seen": pack(single_observe.unobserved(task, task.host, LEFT_OUT))}
    return single_observe.observe(ClusterTask(task, group, {}))


def observe_other(task: Task) -> dict[str, Any]:
    """An API server is observed in the same way for every cluster, so any cluster's run will do."""
    group, plan = next(iter(plans_of(task).items()))
    return single_observe.observe_other(ClusterTask(task, group, plan))


def take_turn(task: Task) -> dict[str, Any]:
    plans = plans_of(task)
    group = group_of_host(task, plans)
    plan = plans.get(group, {})
    mark = _mark_so_far(task.registered(TURN))
    position = int(task.arguments["index"]) - plan.get("first_position", 0)
    if not 0 <= position < len(plan.get("agenda", ())):
        return mark
    cluster = ClusterTask(task, group, plan)
    cluster.arguments = {**task.arguments, "index": position}
    try:
        return single_turn.take_turn(cluster)
    except FailedElsewhere:
        return mark
    except (QuorateError, OSError) as error:
        cause = task.failure_text(error)
        task.notes.clear()
        # The mark keeps its number, so the cluster's other hosts stop at their next barrier.
        return {**mark, FAILURE: {"token": cluster.run().claim.token, "cause": cause}}


def _mark_so_far(registered: Mapping[str, Any]) -> dict[str, Any]:
    """Every task's result takes the place of the one before, so a host without work gives its mark again."""
    return {key: registered[key] for key in ("token", "number", "kept", FAILURE) if key in registered}


def finish(task: Task) -> dict[str, Any]:
    plans = plans_of(task)
    group = group_of_host(task, plans)
    return single_finish.finish(ClusterTask(task, group, plans[group])) if group else {}
