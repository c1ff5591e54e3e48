"""The phase `verdict`, which ends a playbook that has a play for etcd's hosts and then one for the API servers.

A failure ends a playbook. So the first play only names the work that it has left undone, and the run fails here.
"""

from __future__ import annotations

from typing import Any

from ...module_utils._base.packing import unpack
from .._analysis.core.wording import listed
from .finish import RunFailed
from .run import Run
from .task import END, PLAN, Task


def verdict(task: Task) -> dict[str, Any]:
    undone = [str(text) for text in task.registered(END).get("undone", ())]
    group = task.own.options().apiserver_group
    allowed = task.within_limit()
    missed = [host for host in task.group(group) if host in allowed and not _had_its_play(task, host)]
    if missed:
        undone.append(
            f"{listed(missed)}: This API server was not updated, as it was not in the play for the API servers. A "
            "play's hosts cannot be read from the inventory's variables, so run again with "
            f"-e kube_apiserver_group={group}."
        )
    if undone:
        raise RunFailed("\n".join(undone))
    return {}


def _had_its_play(task: Task, host: str) -> bool:
    run = task.registered(PLAN, host).get("run")
    return run is not None and unpack(Run, run).job.on_apiservers
