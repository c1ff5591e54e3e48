"""The phase `observe`: one module call for each host."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.packing import pack
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.lock import TakeLock
from ...module_utils._model.operations.observe import BackupQuestions, ObserveApiServer, ObserveHost
from .._analysis.hosts.identity import inventory_address
from .._analysis.hosts.world import FAILED, INVALID, UNREACHABLE, Host
from .._planning.catalog import JOBS
from .._planning.declaration.job import Job
from .._planning.declaration.job_inputs import with_folder_listed
from .._planning.joiner.template import tls_layout
from . import barrier
from .lock import extension
from .run import APISERVER_LOCK, RELEASE, TAKE, Run
from .task import SEEN, TURN, Task, Unreachable


def observe(task: Task) -> dict[str, Any]:
    """Observe a host of the play. A host that is down stays in the play, so that the run can report it."""
    run = task.run() if task.arguments.get("again") else None
    job = JOBS[str(task.arguments["job"])]
    if run and run.turns:
        try:
            barrier.require_done(task, run, run.turns[-1])
        except QuorateError:
            barrier.release_lock(task, run)
            raise
    is_still_true = bool(run and run.turns and job.only_reads)
    if is_still_true or (run and task.host in run.unreachable):
        return {"seen": task.registered(SEEN)["seen"]}
    locking = _locking(task, run) if run else []
    return {"seen": pack(_observed(task, job, run, locking, as_apiserver=job.on_apiservers))}


def observe_other(task: Task) -> dict[str, Any]:
    """Observe a host of the other group, by delegation."""
    run = task.run()
    return {"seen": pack(_observed(task, run.job, run, [], as_apiserver=not run.job.on_apiservers))}


def _locking(task: Task, run: Run) -> list[Operation]:
    """What the host does about its lock, just before it is observed."""
    if run.lock == RELEASE:
        return barrier.releasing(task, run)
    if run.lock == TAKE and task.host in run.lock_names and not _lost_first_lock(task, run):
        return [TakeLock(name=run.lock_names[task.host], claim=run.claim)]
    return []


def _lost_first_lock(task: Task, run: Run) -> bool:
    """The first host's lock is taken alone, so that of two runs that start together exactly one goes on."""
    workers = run.turns[-1].workers if run.turns else ()
    return any(task.registered(TURN, host).get("locked") is False for host in workers)


def _observed(task: Task, job: Job, run: Run | None, locking: list[Operation], as_apiserver: bool) -> Host:
    """Observe the target. If a dead run has left its lock extended there, release that lock and observe again."""
    host = _observed_once(task, job, run, locking, as_apiserver)
    needs_lock = job.locks and not task.check_mode
    is_in_the_way = needs_lock and extension.is_extended_by_another_run(host.lock, run)
    if is_in_the_way and extension.release_if_dead(task, host):
        return _observed_once(task, job, run, locking, as_apiserver)
    return host


def _observed_once(task: Task, job: Job, run: Run | None, locking: list[Operation], as_apiserver: bool) -> Host:
    host = Host(task.target)
    try:
        host = replace(host, address=task.of_target.text("ansible_host"))
        host = replace(host, options=task.of_target.options(), near_misses=task.of_target.near_misses())
    except QuorateError as error:
        return replace(host, presence=INVALID, error=str(error))
    options = host.options
    observing: Operation
    if as_apiserver:
        observing = ObserveApiServer(path=options.apiserver_config_file, lock_name=APISERVER_LOCK)
    else:
        asked = [run.tls_settings[host.name]] if run and host.name in run.tls_settings else []
        names = (options.address, inventory_address(host))
        observing = ObserveHost(
            names=names,
            tls_settings=(tls_layout(options), *asked),
            desired_keys=tuple(options.settings),
            details=("journal", *job.details_for(options)),
            compare_data=_comparing(host, job, run),
            backups=_backup_questions(task, host, job, run),
            backup_folder=options.backup_dir,
        )
    try:
        values = task.call([*locking, observing], options)
    except Unreachable as error:
        return replace(host, presence=UNREACHABLE, error=str(error))
    except QuorateError as error:
        return replace(host, presence=FAILED, error=str(error))
    host = replace(host, clock_offset=values["clock"] - time.time(), observed_at=values["began"])
    if as_apiserver:
        return replace(host, apiserver=values["apiserver"], lock=values["lock"])
    return replace(host, node=values["node"], lock=values["node"].lock)


def _comparing(host: Host, job: Job, run: Run | None) -> Literal["no", "if leading", "yes"]:
    if run and run.comparer:
        return "yes" if run.comparer == host.name else "no"
    return "if leading" if job.compares_data and host.options.verify_data else "no"


def _backup_questions(task: Task, host: Host, job: Job, run: Run | None) -> BackupQuestions:
    options = host.options
    questions = BackupQuestions(list_repository=_lists_repository(task, host, job, run))
    if options.accept_history_reset:
        questions = with_folder_listed(options, questions)
    for job_input in job.inputs:
        questions = job_input.ask_host(options, questions)
    return questions


def _lists_repository(task: Task, host: Host, job: Job, run: Run | None) -> bool:
    """Each host looks once. Where the planner is sure to ask, it looks unasked, which saves a round."""
    listing = run.listings.get(host.name) if run else None
    if listing:
        return listing.lacks_restic
    if run and host.name in run.listers:
        return True
    is_first = host.name == task.hosts_in_play[0]
    return any(job_input.needs_repository(host.options, is_first) for job_input in job.inputs)


def unobserved(task: Task, name: str, presence: str) -> Host:
    """What the inventory says of a host that is not in the play."""
    host = Host(name, presence)
    with suppress(QuorateError):
        host = replace(host, address=task.of(name).text("ansible_host"))
        host = replace(host, options=task.of(name).options())
    return host
