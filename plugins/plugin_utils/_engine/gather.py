"""Putting together what the planner is told, from the results that the hosts have registered."""

from __future__ import annotations

import hashlib
import secrets
import time
from dataclasses import replace
from statistics import median_low
from typing import NamedTuple

from .._analysis.core import pki
from .._analysis.core.refusal import Refusal, RefusalCode
from .._analysis.core.wording import listed
from .._analysis.hosts.setups import is_stacked
from .._analysis.hosts.world import INVALID, LEFT_OUT, Host, World
from .._analysis.inputs.conversion import words_in
from .._analysis.inputs.options import Options, variable_of
from .._analysis.report.input_warnings import no_such_group
from .._planning.declaration.job import Job
from .observe import unobserved
from .run import Run
from .task import SEEN, Task, seen_in
from .transfer.host_code import timer_program


class PlayGroups(NamedTuple):
    # The group that the play is on, and the one that is reached by delegation.
    own: str
    other: str


def groups_of(job: Job, options: Options) -> PlayGroups:
    if job.on_apiservers:
        return PlayGroups(own=options.apiserver_group, other=options.group)
    return PlayGroups(own=options.group, other=options.apiserver_group)


def play_hosts(task: Task, run: Run, options: Options) -> tuple[Host, ...]:
    group = groups_of(run.job, options).own
    variable = "kube_apiserver_group" if run.job.on_apiservers else "etcd_group"
    hosts_in_play = task.hosts_in_play
    if task.strategy.endswith(("free", "host_pinned")):
        raise Refusal(
            f"{task.host}: With the strategy {task.strategy} the hosts cannot be changed one at a time. Use the "
            "strategy linear.",
            code=RefusalCode.BAD_INPUT,
        )
    names = task.group(group)
    if not set(names) & set(hosts_in_play):
        cause = f"No host of this play is in the group {group}." if names else no_such_group(group, task.groups)
        raise Refusal(
            f"{task.host}: {cause} Set {variable} to the group of this play's hosts.", code=RefusalCode.BAD_INPUT
        )
    _require_one_cluster(task, run, options)
    return _valid(
        tuple(
            seen_in(task.registered(SEEN, name)) if name in hosts_in_play else unobserved(task, name, LEFT_OUT)
            for name in names
        )
    )


def _require_one_cluster(task: Task, run: Run, options: Options) -> None:
    """A run is planned once, by the first host's variables. It would skip the cluster of a host with other groups."""
    fields = ("group", "apiserver_group") if run.job.on_apiservers else ("group",)
    hosts = [seen_in(task.registered(SEEN, name)) for name in task.hosts_in_play]
    for name in fields:
        variable = variable_of(name)
        first = getattr(options, name)
        others: dict[str, list[str]] = {}
        for host in hosts:
            value = getattr(host.options, name)
            if host.presence == INVALID:
                given = words_in(task.of(host.name).get(variable) or "")
                value = first if first in given else ",".join(given) or first
            if value != first:
                others.setdefault(value, []).append(host.name)
        if others:
            raise Refusal(
                *(
                    f"{listed(names)}: {variable} is {value} here, and {first} on {task.host}. One play serves one "
                    f"cluster: give each its own play, or set {variable} for the whole play."
                    for value, names in others.items()
                ),
                code=RefusalCode.BAD_INPUT,
            )


def other_names(task: Task, run: Run, options: Options, own: tuple[Host, ...]) -> list[str]:
    """A stacked member has an API server beside it, whether or not the inventory says so."""
    stacked = (host.name for host in own if is_stacked(host))
    return list(dict.fromkeys((*task.group(groups_of(run.job, options).other), *stacked)))


def other_hosts(task: Task, run: Run, options: Options, own: tuple[Host, ...]) -> tuple[Host, ...] | None:
    """None until they have been observed in this round."""
    names = other_names(task, run, options, own)
    if not names and run.job.on_apiservers:
        raise Refusal(
            f"{task.host}: {no_such_group(options.group, task.groups)} Set etcd_group.", code=RefusalCode.BAD_INPUT
        )
    if not names:
        return ()
    if not run.has_others:
        return None
    allowed = task.within_limit()
    hosts = task.observations_of_others(names)
    return _valid(tuple(replace(host, off_limits=host.name not in allowed) for host in hosts))


def world_of(run: Run, options: Options, own: tuple[Host, ...], others: tuple[Host, ...] | None, ca_key: str) -> World:
    hosts = (others or ()) if run.job.on_apiservers else own
    servers = own if run.job.on_apiservers else others
    # The cluster's own variables may be set for its group alone, which the host that plans need not be in.
    options = replace(
        next(host for host in hosts if host.presence != LEFT_OUT).options,
        group=options.group,
        apiserver_group=options.apiserver_group,
    )
    offset = median_low([host.clock_offset for host in hosts if host.seen] or [0])

    def by_that_clock(group: tuple[Host, ...]) -> tuple[Host, ...]:
        return tuple(replace(host, clock_offset=host.clock_offset - offset) for host in group)

    world = World(
        run.job_name,
        options,
        by_that_clock(hosts),
        servers and by_that_clock(servers),
        time.time() + offset,
        secrets.token_hex(16),
        listings=run.listings,
        taken=run.taken,
        forecast=run.forecast,
        may_ask_for_hashes=run.job.compares_data and options.verify_data and not run.comparer,
        has_compared=bool(run.comparer),
        **run.inputs,
    )
    world = replace(
        world,
        fresh_ca=pki.new_ca(ca_key, world.earliest, spreads=True),
        fresh_ca_kept=pki.new_ca(ca_key, world.earliest, spreads=False),
    )
    if any(host.node.backups.program for host in hosts):
        world = replace(world, backup_program=hashlib.sha256(timer_program()).hexdigest())
    return world


def _valid(hosts: tuple[Host, ...]) -> tuple[Host, ...]:
    wrong = [f"{host.name}: {host.error}" for host in hosts if host.presence == INVALID]
    if wrong:
        raise Refusal(*wrong, code=RefusalCode.BAD_INPUT)
    return hosts
