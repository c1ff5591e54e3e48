"""The phase `observe`: one module call for each host."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ...module_utils._apiserver.model import ApiServer
from ...module_utils._errors import QuorateError
from ...module_utils._node.lock import Lock
from ...module_utils._node.model import Node
from ...module_utils._plain import from_plain
from .._jobs.catalog import JOBS
from .._planner.identity import inventory_address
from .._planner.newcomer import tls_layout
from .._planner.steps import Operation, op
from .._planner.world import FAILED, INVALID, UNREACHABLE, Host
from . import gate
from .run import APISERVER_LOCK, RELEASE, TAKE, Run, packed, unpacked
from .task import SEEN, TURN, Task, Unreachable


def observe(task: Task) -> dict[str, Any]:
    """Observe a host of the play. A host that is down stays in the play, so that the run can report it."""
    run = task.run() if task.arguments.get("again") else None
    job, locking = str(task.arguments["job"]), []
    if run and run.turns:
        try:
            gate.require_done(task, run, run.turns[-1])
        except QuorateError:
            gate.let_go(task, run)
            raise
    if run and task.host in run.silent:
        return {"seen": task.registered(SEEN)["seen"]}
    if run and run.lock == RELEASE:
        locking = gate.releasing(task, run)
    elif run and run.lock == TAKE and task.host in run.lock_names and not _lost_first_lock(task, run):
        locking = [op("look.take_lock", name=run.lock_names[task.host], claim=run.claim)]
    return {"seen": packed(_look(task, job, run, locking, as_apiserver=job == "apiservers"))}


def observe_other(task: Task) -> dict[str, Any]:
    """Observe a host of the other group, by delegation."""
    run = task.run()
    return {"seen": packed(_look(task, run.job, run, [], as_apiserver=run.job != "apiservers"))}


def seen_in(result: Any) -> Host:
    return unpacked(Host, result["seen"])


def _lost_first_lock(task: Task, run: Run) -> bool:
    """The first host's lock is taken alone, so that of two runs that start together exactly one goes on."""
    workers = run.turns[-1].workers if run.turns else ()
    return any(task.registered(TURN, host).get("locked") is False for host in workers)


def _look(task: Task, job: str, run: Run | None, locking: list[Operation], as_apiserver: bool) -> Host:
    host = Host(task.target)
    try:
        host = replace(host, address=task.of_target.text("ansible_host"))
        host = replace(host, wishes=task.of_target.wishes())
    except QuorateError as error:
        return replace(host, presence=INVALID, error=str(error))
    wishes = host.wishes
    if as_apiserver:
        looking = op("look.apiserver", path=wishes.apiserver_config_file, lock_name=APISERVER_LOCK)
    else:
        asked = [run.tls_settings[host.name]] if run and host.name in run.tls_settings else []
        names = [wishes.address, inventory_address(host)]
        looking = op("look.node", names=names, tls_settings=[tls_layout(wishes), *asked], details=JOBS[job].details)
    try:
        values = task.call([*locking, looking], wishes)
    except Unreachable as error:
        return replace(host, presence=UNREACHABLE, error=str(error))
    except QuorateError as error:
        return replace(host, presence=FAILED, error=str(error))
    if as_apiserver:
        return replace(
            host, apiserver=from_plain(ApiServer, values["apiserver"]), lock=from_plain(Lock, values["lock"])
        )
    node = from_plain(Node, values["node"])
    return replace(host, node=node, lock=node.lock)


def unobserved(task: Task, name: str, presence: str) -> Host:
    """What the inventory says of a host that is not in the play."""
    host = Host(name, presence)
    with suppress(QuorateError):
        host = replace(host, address=task.of(name).text("ansible_host"))
        host = replace(host, wishes=task.of(name).wishes())
    return host
