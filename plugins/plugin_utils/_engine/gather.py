"""Putting together what the planner is told, from the results that the hosts have registered."""

from __future__ import annotations

import secrets
import time
from dataclasses import replace

from .._planner.wishes import Wishes
from .._planner.world import INVALID, LEFT_OUT, Host, Refusal, World
from . import inputs
from .observe import seen_in, unobserved
from .run import Run
from .task import OTHERS, SEEN, Task


def groups_of(job: str, wishes: Wishes) -> tuple[str, str]:
    """The group that the play is on, and the one that is reached by delegation."""
    return (wishes.apiserver_group, wishes.group) if job == "apiservers" else (wishes.group, wishes.apiserver_group)


def play_hosts(task: Task, run: Run, wishes: Wishes) -> tuple[Host, ...]:
    group, batch = groups_of(run.job, wishes)[0], task.batch
    variable = "kube_apiserver_group" if run.job == "apiservers" else "etcd_group"
    if task.strategy.rpartition(".")[2] in ("free", "host_pinned"):
        raise Refusal(
            f"{task.host}: With the strategy {task.strategy} hosts cannot take turns. Use the strategy linear."
        )
    names = task.group(group)
    if not set(names) & set(batch):
        raise Refusal(f"{task.host}: No host of this play is in the group {group}. Set {variable} to their group.")
    return _valid(
        tuple(
            seen_in(task.registered(SEEN, name)) if name in batch else unobserved(task, name, LEFT_OUT)
            for name in names
        )
    )


def other_hosts(task: Task, run: Run, wishes: Wishes) -> tuple[Host, ...] | None:
    """None until they have been observed in this round."""
    names = task.group(groups_of(run.job, wishes)[1])
    if not names and run.job == "apiservers":
        raise Refusal(f"{task.host}: The inventory has no host in the group {wishes.group}. Set etcd_group.")
    if not names:
        return ()
    if not task.arguments.get("with_others"):
        return None
    allowed = task.within_limit()
    hosts = (seen_in(result) for result in task.registered(OTHERS)["results"])
    return _valid(tuple(replace(host, off_limits=host.name not in allowed) for host in hosts))


def world_of(run: Run, wishes: Wishes, own: tuple[Host, ...], others: tuple[Host, ...] | None, fresh_ca: str) -> World:
    hosts, servers = (others or (), own) if run.job == "apiservers" else (own, others)
    # The cluster's own variables may be set for its group alone, which the host that plans need not be in.
    wishes = replace(
        next(host for host in hosts if host.presence != LEFT_OUT).wishes,
        group=wishes.group,
        apiserver_group=wishes.apiserver_group,
    )
    world = World(
        run.job,
        wishes,
        hosts,
        servers,
        time.time(),
        secrets.token_hex(16),
        fresh_ca,
        run.snapshot,
        done=run.done,
        forecast=run.forecast,
    )
    if run.job == "export" and wishes.export_dir:
        world = replace(world, exported=inputs.read_exported(wishes.export_dir))
    return world


def _valid(hosts: tuple[Host, ...]) -> tuple[Host, ...]:
    wrong = [f"{host.name}: {host.error}" for host in hosts if host.presence == INVALID]
    if wrong:
        raise Refusal(*wrong)
    return hosts
