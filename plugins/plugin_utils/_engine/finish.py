"""The two phases that end a run: `finish` on every host, and then `conclude` once."""

from __future__ import annotations

import json
from typing import Any

from ...module_utils._base.errors import QuorateError
from .._analysis.hosts.world import Host
from . import barrier
from .gather import groups_of
from .output import say
from .run import TAKE, Run
from .task import END, PLAN, SEEN, Task, seen_in


class RunFailed(QuorateError):
    """The run as a whole, whose message names its own hosts."""


def finish(task: Task) -> dict[str, Any]:
    """Release the lock if the last observation has not, and give the result for this host."""
    run = task.run()
    plan = task.registered(PLAN)
    if run.lock == TAKE:
        barrier.release_lock(task, run)
    if "result" not in plan:
        return {}
    host = seen_in(task.registered(SEEN))
    result = json.loads(str(plan["result"]))
    if task.host == task.hosts_in_play[0]:
        # As `set_stats` gives them. Ansible ignores those of a task that fails, which `conclude` may.
        stats = {"quorate_etcd": {str(plan["group"]): result}}
        task.result["ansible_stats"] = {"data": stats, "per_host": False, "aggregate": True}
    if _is_of_another_cluster(task, run, host, result["cluster_id"]):
        return {}
    files = host.apiserver if run.job.on_apiservers else host.node.access
    return {
        **result,
        "ca_file": files.ca_file,
        "cert_file": files.cert_file,
        "key_file": files.key_file,
    }


def _is_of_another_cluster(task: Task, run: Run, host: Host, cluster_id: str) -> bool:
    """Whether this host of the play is outside the group, and a later task would take the result for its own."""
    own_group, dummy = groups_of(run.job, host.options)
    if task.host in task.group(own_group):
        return False
    if run.job.on_apiservers:
        return host.apiserver.cluster_id not in ("", cluster_id)
    data = host.node.data
    return data.cluster_id not in ("", cluster_id) and not data.disposable


def _undone(task: Task) -> list[str]:
    return [str(text) for text in task.registered(PLAN)["undone"]]


def conclude(task: Task) -> dict[str, Any]:
    """Print the result or the refusal. A failure of a task that runs once is one of every host."""
    plan = task.registered(PLAN)
    lines = [str(line) for line in plan["lines"]]
    if "result" not in plan:
        raise RunFailed("\n".join(lines))
    undone = _undone(task)
    if undone:
        undone.append(f"{plan['group']}: The run fails, because this work is left undone.")
    fails_later = bool(task.vars.get("__etcd_fail_later"))
    if fails_later:
        # The next play may fail before the verdict is reached.
        lines += [f"ERROR {text}" for text in _undone(task)]
    say(lines)
    task.result["lines"] = lines
    if plan["failure"]:
        raise RunFailed(str(plan["failure"]))
    if fails_later:
        return {"undone": undone}
    if undone:
        raise RunFailed("\n".join(undone))
    # A member's host may be an API server too, and the verdict still needs what the first play has left there.
    return {"undone": list(task.registered(END).get("undone", ()))}
