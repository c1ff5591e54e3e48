"""The phase `plan`: ask the planner, and say which task file comes next.

A run first observes the hosts without the lock, and then locks all of them at once. If no other run has held the lock
since that observation began, the observation is still good. Otherwise the run releases the lock, locks the host whose
name sorts first and then the others, and observes again. So of two runs that start together, exactly one goes on.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.packing import pack, unpack
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.lock import AwaitLock, ReleaseLock, TakeLock
from .._analysis.core import pki
from .._analysis.core.refusal import Refusal, RefusalCode
from .._analysis.hosts.world import (
    LEFT_OUT,
    UNREACHABLE,
    Host,
    NeedCertificates,
    NeedHashes,
    NeedListing,
    NeedServers,
    World,
)
from .._analysis.inputs.options import Options
from .._analysis.report.input_warnings import differing_options, input_errors, input_warnings
from .._planning.catalog import make_plan
from .._planning.core.steps import Plan, Step, plan_lines
from . import agenda, cycles, gather, inputs, key_store
from .output import say
from .result import result_of, write_files
from .run import APISERVER_LOCK, LEAVE, RELEASE, TAKE, Run, new_run
from .task import LOCK, PLAN, Task

# The task files that can come next, beside the one that is written for a plan's steps.
OBSERVE_AGAIN = "_again.yml"
OBSERVE_OTHERS = "_others.yml"
REFUSE = "_refuse.yml"
REPORT = "_report.yml"


def decide(task: Task) -> dict[str, Any]:
    decision = decision_for(task)
    if "agenda" in decision:
        say(decision.get("lines", ()))
    report = decision.pop("report", None)
    if report:
        written, unwritten = write_files(task, unpack(Run, decision["run"]).job, [report])
        decision["lines"] += written
        decision["failure"] = " ".join(filter(None, (decision["failure"], *unwritten)))
    return decision


def decision_for(task: Task) -> dict[str, Any]:
    """What comes next for one cluster. It prints nothing, and writes none of the run's files."""
    arguments = task.arguments
    resumed = arguments.get("again") or arguments.get("with_others") or arguments.get("locking")
    run = task.run() if resumed else new_run(str(task.arguments["job"]), Options.lock_ttl, task.own.text("awx_job_id"))
    warnings: list[str] = []
    try:
        options = task.options()
        if not resumed:
            run = _begun(task, run, options)
        if not arguments.get("locking"):
            run = replace(run, has_others=bool(arguments.get("with_others")))
        decision = _Decision(task, run, options)
        warnings = decision.input_warnings()
        decision.require_sound_input()
        result = decision.make()
    except (QuorateError, OSError) as error:
        reasons = error.reasons if isinstance(error, Refusal) else (f"{task.host}: {error}",)
        result = refusal(run, reasons)
    if "lines" in result:
        result["lines"] = [*(f"WARNING {warning}" for warning in warnings), *result["lines"]]
    if "report" in result:
        verdict = [*(f"ERROR {text}" for text in result["undone"]), *filter(None, [result["failure"]])]
        result["report"] = replace(result["report"], lines=(*result["lines"], *verdict))
    return result


def refusal(run: Run, reasons: Sequence[str]) -> dict[str, Any]:
    outcome = "Stopped after the steps above." if run.taken else "Refused. Nothing was changed."
    return {"next": REFUSE, "run": pack(run), "reasons": list(reasons), "lines": [*reasons, outcome]}


def _begun(task: Task, run: Run, options: Options) -> Run:
    run = replace(run, claim=replace(run.claim, ttl=options.lock_ttl))
    for job_input in run.job.inputs:
        fields = job_input.read_once(options, inputs.ControllerReader(task, run))
        run = replace(run, inputs={**run.inputs, **fields})
    if run.job.on_apiservers and task.check_mode:
        # In check mode the etcd role, earlier in this run, has only planned its members.
        earlier = (task.registered(PLAN, host).get("run") for host in task.group(options.group))
        run = replace(run, forecast=next((unpack(Run, text).forecast for text in earlier if text), None))
    return run


class _Decision:
    def __init__(self, task: Task, run: Run, options: Options) -> None:
        self.task = task
        self.options = options
        self.own = gather.play_hosts(task, run, options)
        self.others = gather.other_hosts(task, run, options, self.own)
        names = {
            host.name: APISERVER_LOCK if run.job.on_apiservers else host.node.setup.service
            for host in self.own
            if host.seen
        }
        unreachable = tuple(host.name for host in self.own if host.presence == UNREACHABLE)
        listings = dict(run.listings)
        for host in self.own:
            listing = host.node.backups.in_repository
            if listing:
                listings[host.name] = listing
        self.run = replace(run, lock_names=names, unreachable=unreachable, turns=(), listings=listings)
        self.ca_key = pki.new_key()

    def input_warnings(self) -> list[str]:
        return list(input_warnings(self.own))

    def require_sound_input(self) -> None:
        reasons = list(input_errors(self.options, self.task.groups))
        if not self.run.job.on_apiservers:
            reasons += differing_options([host for host in self.own if host.presence != LEFT_OUT])
        if reasons:
            raise Refusal(*reasons, code=RefusalCode.BAD_INPUT)

    def make(self) -> dict[str, Any]:
        try:
            world = self._world()
            if self.run.final:
                return self._report(world, Plan(undone=self.run.undone))
            return self._plan(world)
        except NeedServers:
            return self._next(OBSERVE_OTHERS, others=gather.other_names(self.task, self.run, self.options, self.own))
        except NeedHashes as need:
            return self._observe_again(comparer=need.host)
        except NeedListing as need:
            return self._observe_again(listers=(*self.run.listers, *need.hosts))
        except NeedCertificates as need:
            return self._observe_again(tls_settings={**self.run.tls_settings, **need.settings})

    def _world(self) -> World:
        if self.run.job.on_apiservers and self.others is None:
            raise NeedServers
        world = replace(
            gather.world_of(self.run, self.options, self.own, self.others, self.ca_key),
            check_mode=self.task.check_mode,
            inventory=self.task.inventory,
            limit_excludes_servers=self.task.limit_excludes(self.options.apiserver_group),
        )
        for job_input in self.run.job.inputs:
            world = job_input.read_each_round(world, inputs.ControllerReader(self.task, self.run))
        return world

    def _observe_again(self, **questions: Any) -> dict[str, Any]:
        """`questions` are the fields of the Run that tell the hosts what else to look at."""
        count = self.run.extra_observations + 1
        cycles.require_few_observations([host.name for host in self.own], count)
        self.run = replace(self.run, extra_observations=count, **questions)
        return self._next(OBSERVE_AGAIN)

    def _plan(self, world: World) -> dict[str, Any]:
        locks = self.run.job.locks and not self.task.check_mode
        locked_by_others = self._locked_by_other_runs() if locks else []
        try:
            plan = make_plan(world)
        except Refusal:
            # Another run's work in progress may look like a fault.
            if not locked_by_others:
                raise
            return self._wait(locked_by_others)
        if not plan.steps:
            return self._report(world, plan)
        if locked_by_others:
            return self._wait(locked_by_others)
        self._check_uploads(plan)
        if not locks:
            return self._act(world, plan, locks=False)
        return self._act_under_lock(world, plan)

    def _locked_by_other_runs(self) -> list[Host]:
        hosts = list(self.own)
        if self.run.job.on_apiservers:
            hosts += self.others or ()
        return [host for host in hosts if host.lock.seconds_left and host.lock.token != self.run.claim.token]

    def _act_under_lock(self, world: World, plan: Plan) -> dict[str, Any]:
        """Act if the run holds the lock on every host. Otherwise take the next step towards that."""
        if self.task.arguments.get("locking"):
            if all(self.task.registered(LOCK, host).get("locked") for host in self.task.hosts_in_play):
                return self._act(world, plan, locks=True)
            return self._give_way()
        if self.run.lock != TAKE and not self.run.contended:
            self.run = replace(self.run, lock=TAKE)
            return self._next("_lock.yml")
        seen = [host for host in self.own if host.seen]
        if self.run.lock != TAKE or any(host.lock.token != self.run.claim.token for host in seen):
            return self._lock(min(seen, key=lambda host: host.name))
        return self._act(world, plan, locks=True)

    def _give_way(self) -> dict[str, Any]:
        """Another run holds the lock, or may have changed the cluster since it was observed."""
        work: dict[str, tuple[Operation, ...]] = {
            name: (ReleaseLock(lock, self.run.claim),) for name, lock in self.run.lock_names.items()
        }
        self.run = replace(self.run, lock=LEAVE, contended=True)
        return self._take_turns([Step("Release the lock, as another run has been active meanwhile", work)])

    def _lock(self, first: Host) -> dict[str, Any]:
        work = (TakeLock(name=self.run.lock_names[first.name], claim=self.run.claim),)
        self.run = replace(self.run, lock=TAKE)
        return self._take_turns([Step(f"Take the lock on {first.name} first", {first.name: work})])

    def _wait(self, locked: Sequence[Host]) -> dict[str, Any]:
        first = locked[0]
        since = self.run.waiting_since or time.time()
        left = since + self.options.lock_wait - time.time()
        if left <= 0:
            if_dead = "The lock of a run that has died frees itself."
            if first.lock.extension:
                if_dead = "If that run has died, free its lock as the warning above says."
            raise Refusal(
                f"{first.name}: The cluster is locked by {first.lock.holder}. Run again when that has ended, or raise "
                f"etcd_lock_wait (now {self.options.lock_wait} s). {if_dead}",
                code=RefusalCode.LOCKED,
            )
        work: dict[str, tuple[Operation, ...]] = {
            name: (
                ReleaseLock(name=lock, claim=self.run.claim),
                AwaitLock(name=lock, seconds=left),
            )
            for name, lock in self.run.lock_names.items()
        }
        if not any(host in self.own for host in locked):
            work = {first.name: (AwaitLock(name=first.node.setup.service, seconds=left),)}
        self.run = replace(self.run, lock=LEAVE, waiting_since=since, unreachable=())
        return self._take_turns([Step(f"Wait for the lock, held by {first.lock.holder}", work)])

    def _act(self, world: World, plan: Plan, locks: bool) -> dict[str, Any]:
        cycles.require_progress(world, self.run.plans, plan)
        # A job that serves a fleet signs nothing, and the host that plans cannot read another cluster's key.
        if not self.run.job.serves_fleet:
            self._store_ca_keys(world)
        self.run = replace(
            self.run,
            taken=(*self.run.taken, *(step.as_taken for step in plan.steps)),
            plans=(*self.run.plans, cycles.digest_of(world, plan)),
            extra_observations=0,
            final=not plan.more,
            undone=plan.undone,
        )
        if self.task.check_mode and not self.run.job.only_reads:
            self.run = replace(self.run, forecast=plan.forecast, final=True)
        elif locks and not plan.more:
            self.run = replace(self.run, lock=RELEASE)
        return self._take_turns(plan.steps, guarded=locks, lines=plan_lines(plan))

    def _store_ca_keys(self, world: World) -> None:
        """The steps may sign with this round's new CA, or with the one in etcd_ca_cert."""
        key_store.put_ca_key(self.run, world.fresh_ca, self.ca_key)
        given = world.options.ca_cert
        if not given:
            return
        if self.options.ca_cert == given:
            variables = self.task.own
        else:
            variables = self.task.of(next(host.name for host in world.hosts if host.options.ca_cert == given))
        key_store.put_ca_key(self.run, given, variables.text("etcd_ca_key"))

    def _take_turns(self, steps: Sequence[Step], guarded: bool = False, **more: Any) -> dict[str, Any]:
        self.run = agenda.with_turns(self.task, self.run, steps, guarded)
        entries = agenda.agenda_of(self.task, self.run)
        return self._next(agenda.write_task_file(self.run, entries), agenda=entries, **more)

    def _check_uploads(self, plan: Plan) -> None:
        for step in plan.steps:
            for source in agenda.uploads(step):
                inputs.existing_file(self.task, source, "etcd_archive")

    def _report(self, world: World, plan: Plan) -> dict[str, Any]:
        return self._next(REPORT, **result_of(self.task, self.run, world, plan))

    def _next(self, file: str, **more: Any) -> dict[str, Any]:
        return {"next": file, "run": pack(self.run), **more}
