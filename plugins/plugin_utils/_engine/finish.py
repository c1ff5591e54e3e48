"""The two phases that end a run: `finish` on every host, and then `conclude` once."""

from __future__ import annotations

import json
from typing import Any

from ...module_utils._base.errors import QuorateError
from . import barrier
from .observe import seen_in
from .output import say
from .run import TAKE
from .task import PLAN, SEEN, Task


class RunFailed(QuorateError):
    """The run as a whole, whose message names its own hosts."""


def finish(task: Task) -> dict[str, Any]:
    """Let go of the lock if the last observation has not, and give the result for this host."""
    run, plan = task.run(), task.registered(PLAN)
    if run.lock == TAKE:
        barrier.let_go(task, run)
    if "result" not in plan:
        return {}
    host = seen_in(task.registered(SEEN))
    if task.host == task.hosts_in_play[0]:
        # As `set_stats` gives them. Ansible ignores those of a task that fails, which `conclude` may.
        stats = {"quorate_etcd": {str(plan["group"]): json.loads(str(plan["result"]))}}
        task.result["ansible_stats"] = {"data": stats, "per_host": False, "aggregate": True}
    files = host.apiserver if run.job.on_apiservers else host.node.access
    return {
        **json.loads(str(plan["result"])),
        "ca_file": files.ca_file,
        "cert_file": files.cert_file,
        "key_file": files.key_file,
    }


def conclude(task: Task) -> dict[str, Any]:
    """Print the result or the refusal. A failure of a task that runs once is one of every host."""
    plan = task.registered(PLAN)
    lines = [str(line) for line in plan["lines"]]
    if "result" not in plan:
        raise RunFailed("\n".join(lines))
    say(lines)
    task.result["lines"] = lines
    if plan["failure"]:
        raise RunFailed(str(plan["failure"]))
    return {}
