"""The phase `plan`: ask the planner, and say which task file comes next."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.files import write_file
from ...module_utils._base.packing import pack, unpack
from ...module_utils._base.plain import to_plain
from ...module_utils._model.findings import ERROR
from ...module_utils._model.operations.base import Operation, WithSource
from ...module_utils._model.operations.lock import AwaitLock, ReleaseLock, TakeLock
from .._analysis import pki, report
from .._analysis.accounts import desired_accounts
from .._analysis.backup_report import backup_lines, backup_summary
from .._analysis.findings import find
from .._analysis.input_warnings import differing_options, input_warnings
from .._analysis.options import Options
from .._analysis.placement import place_hosts
from .._analysis.world import (
    LEFT_OUT,
    UNREACHABLE,
    Host,
    NeedCertificates,
    NeedHashes,
    NeedListing,
    NeedServers,
    Refusal,
    World,
)
from .._planning.catalog import make_plan
from .._planning.consent import with_consents
from .._planning.steps import Plan, Step, plan_lines
from . import gather, inputs, key_store
from .run import APISERVER_LOCK, LEAVE, RELEASE, TAKE, Run, Turn, new_run
from .task import PLAN, TURN, Task


def decide(task: Task) -> dict[str, Any]:
    resumed = task.arguments.get("again") or task.arguments.get("with_others")
    run = task.run() if resumed else new_run(str(task.arguments["job"]), Options.lock_ttl, task.own.text("awx_job_id"))
    warnings: list[str] = []
    try:
        options = task.own.options()
        run = run if resumed else _begun(task, run, options)
        decision = _Decision(task, run, options)
        warnings = decision.input_warnings()
        result = decision.make()
    except (QuorateError, OSError) as error:
        reasons = error.reasons if isinstance(error, Refusal) else (f"{task.host}: {error}",)
        outcome = "Stopped after the steps above." if run.done else "Refused. Nothing was changed."
        result = {"next": "_refuse.yml", "run": pack(run), "lines": [*reasons, outcome]}
    if "lines" in result:
        result["lines"] = [*(f"WARNING {warning}" for warning in warnings), *result["lines"]]
    return result


def _begun(task: Task, run: Run, options: Options) -> Run:
    run = replace(run, claim=replace(run.claim, ttl=options.lock_ttl))
    if run.job.reads_snapshot and options.restore_from:
        run = replace(
            run, snapshot=inputs.read_snapshot(inputs.existing_file(task, options.restore_from, "etcd_restore_from"))
        )
    if run.job.on_apiservers and task.check_mode:
        # In check mode the etcd role, earlier in this run, has only planned its members.
        earlier = (task.registered(PLAN, host).get("run") for host in task.group(options.group))
        run = replace(run, forecast=next((unpack(Run, text).forecast for text in earlier if text), None))
    return run


class _Decision:
    def __init__(self, task: Task, run: Run, options: Options) -> None:
        self.task, self.options = task, options
        self.own = gather.play_hosts(task, run, options)
        self.others = gather.other_hosts(task, run, options, self.own)
        names = {
            host.name: APISERVER_LOCK if run.job.on_apiservers else host.node.setup.service
            for host in self.own
            if host.seen
        }
        unreachable = tuple(host.name for host in self.own if host.presence == UNREACHABLE)
        listings = (host.node.backups.in_repository for host in self.own)
        listing = next((one for one in listings if one and not one.lacks_restic), run.listing)
        self.run = replace(run, lock_names=names, unreachable=unreachable, turns=(), listing=listing)
        self.ca_key = pki.new_key()

    def input_warnings(self) -> list[str]:
        warnings = list(input_warnings(self.own, self.options, self.task.groups))
        in_play = [host for host in self.own if host.presence != LEFT_OUT]
        return warnings if self.run.job.on_apiservers else [*warnings, *differing_options(in_play)]

    def make(self) -> dict[str, Any]:
        try:
            if self.run.job.on_apiservers and self.others is None:
                raise NeedServers
            world = gather.world_of(self.run, self.options, self.own, self.others, self.ca_key)
            world = replace(world, check_mode=self.task.check_mode, inventory=self.task.inventory)
            if self.run.job.reads_accounts:
                world = replace(world, accounts=desired_accounts(self.task.own.get))
            return self._report(world, Plan()) if self.run.final else self._plan(world)
        except NeedServers:
            return self._next("_others.yml", others=gather.other_names(self.task, self.run, self.options, self.own))
        except NeedHashes as need:
            self.run = replace(self.run, comparer=need.host)
            return self._next("_again.yml")
        except NeedListing as need:
            self.run = replace(self.run, lister=need.host)
            return self._next("_again.yml")
        except NeedCertificates as need:
            self.run = replace(self.run, tls_settings={**self.run.tls_settings, **need.settings})
            return self._next("_again.yml")

    def _plan(self, world: World) -> dict[str, Any]:
        locks = self.run.job.locks and not self.task.check_mode
        hosts = (*self.own, *(self.others or ())) if self.run.job.on_apiservers else self.own
        taken = [host for host in hosts if locks and host.lock.seconds_left and host.lock.token != self.run.claim.token]
        try:
            plan = make_plan(world)
        except Refusal:
            # Another run's work in progress may look like a fault.
            if not taken:
                raise
            return self._wait(taken)
        if not plan.steps:
            return self._report(world, plan)
        if taken:
            return self._wait(taken)
        self._check_uploads(plan)
        seen = [host for host in self.own if host.seen]
        if locks and (self.run.lock != TAKE or any(host.lock.token != self.run.claim.token for host in seen)):
            return self._lock(min(seen, key=lambda host: host.name))
        return self._act(world, plan, locks)

    def _lock(self, first: Host) -> dict[str, Any]:
        work = (TakeLock(name=self.run.lock_names[first.name], claim=self.run.claim),)
        self.run = replace(self.run, lock=TAKE)
        return self._take_turns("_turns.yml", [Step("Take the lock", {first.name: work})])

    def _wait(self, taken: Sequence[Host]) -> dict[str, Any]:
        since, holder = self.run.waiting_since or time.time(), taken[0].lock.holder
        left = since + self.options.lock_wait - time.time()
        if left <= 0:
            raise Refusal(
                f"{taken[0].name}: The cluster is locked by {holder}. Run again when that has ended, or raise "
                f"etcd_lock_wait (now {self.options.lock_wait} s). The lock of a run that has died frees itself."
            )
        work: dict[str, tuple[Operation, ...]] = {
            name: (
                ReleaseLock(name=lock, claim=self.run.claim),
                AwaitLock(name=lock, seconds=left),
            )
            for name, lock in self.run.lock_names.items()
        }
        if not any(host in self.own for host in taken):
            work = {taken[0].name: (AwaitLock(name=taken[0].node.setup.service, seconds=left),)}
        self.run = replace(self.run, lock=LEAVE, waiting_since=since, unreachable=())
        return self._take_turns("_turns.yml", [Step(f"Wait for the lock, held by {holder}", work)])

    def _act(self, world: World, plan: Plan, locks: bool) -> dict[str, Any]:
        titles = tuple(step.title for step in plan.steps)
        if self.run.done[-len(titles) :] == titles:
            raise Refusal(
                f"{world.options.group}: These steps were taken, and are needed again: {'; '.join(titles)}. Something "
                "undoes them. quorate.etcd.status shows the state."
            )
        key_store.put_ca_key(self.run, world.fresh_ca, self.ca_key)
        if world.options.ca_cert:
            keeper = next(host.name for host in world.hosts if host.options.ca_cert == world.options.ca_cert)
            key = (
                self.task.own.text("etcd_ca_key")
                if self.options.ca_cert == world.options.ca_cert
                else self.task.of(keeper).text("etcd_ca_key")
            )
            key_store.put_ca_key(self.run, world.options.ca_cert, key)
        self.run = replace(self.run, done=self.run.done + titles, final=not plan.more)
        if self.task.check_mode:
            self.run = replace(self.run, forecast=plan.forecast, final=True)
        elif locks and not plan.more:
            self.run = replace(self.run, lock=RELEASE)
        return self._take_turns("_act.yml", plan.steps, guarded=locks, lines=plan_lines(plan))

    def _take_turns(self, file: str, steps: Sequence[Step], guarded: bool = False, **more: Any) -> dict[str, Any]:
        hosts_in_play, turns = self.task.hosts_in_play, []
        for number, step in enumerate(steps, self.run.turns_taken + 1):
            first = next(iter(step.work))
            elsewhere = first not in hosts_in_play or (step.on_apiserver and not self.run.job.on_apiservers)
            workers = (hosts_in_play[0],) if elsewhere else tuple(step.work)
            # The keeper comes after the workers, or with too few forks it would wait for one that cannot start.
            later = [
                name
                for name in hosts_in_play[max(map(hosts_in_play.index, workers)) + 1 :]
                if name in self.run.lock_names
            ]
            unattended = (elsewhere and step.on_apiserver) or (len(workers) == 1 and _uploads(step))
            keeper = later[-1] if guarded and unattended and later else ""
            turns.append(Turn(step, number, workers, first if elsewhere else "", keeper, guarded))
        self.run = replace(self.run, turns=tuple(turns), turns_taken=self.run.turns_taken + len(turns), comparer="")
        agenda = [
            {
                "title": turn.step.title,
                "file": "_turn_elsewhere.yml" if turn.delegate else "_turn.yml",
                "position": index,
                "delegates": {turn.workers[0]: turn.delegate} if turn.delegate else {},
            }
            for index, turn in enumerate(turns)
        ]
        return self._next(file, agenda=agenda, **more)

    def _check_uploads(self, plan: Plan) -> None:
        for step in plan.steps:
            for source in _uploads(step):
                inputs.existing_file(self.task, source, "etcd_archive")

    def _report(self, world: World, plan: Plan) -> dict[str, Any]:
        placement = place_hosts(world)
        job, findings = self.run.job, []
        if not job.ignores_cluster:
            findings = with_consents(world, find(world, placement, with_servers=job.checks_apiservers))
        previewed = self.task.check_mode and bool(self.run.done or self.run.forecast)
        result = report.summary(placement, [] if previewed else findings)
        result.update(backup_summary(world, placement) if job.shows_backups else {})
        for host in self.task.hosts_in_play if self.run.turns_taken else ():
            mark = self.task.registered(TURN, host)
            result.update(json.loads(str(mark["kept"])) if mark.get("token") == self.run.claim.token else {})
        if job.is_report and self.options.report_file and not self.task.check_mode:
            content = {"format": report.REPORT_FORMAT, "group": world.options.group, **result}
            write_file(inputs.on_controller(self.options.report_file), json.dumps(content, indent=2) + "\n")
        lines = [f"WARNING {warning}" for warning in plan.warnings]
        lines += backup_lines(result) if job.ignores_cluster else report.table_lines(result)
        return self._next(
            "_report.yml",
            lines=[*lines, "Check mode: nothing was changed."] if previewed else lines,
            has_errors=job.is_report and any(finding.severity == ERROR for finding in findings),
            stats={"quorate_etcd": {world.options.group: result}},
            result=json.dumps(to_plain(result)),
        )

    def _next(self, file: str, **more: Any) -> dict[str, Any]:
        return {"next": file, "run": pack(self.run), **more}


def _uploads(step: Step) -> list[str]:
    operations = (operation for work in step.work.values() for operation in work)
    return [operation.upload for operation in operations if isinstance(operation, WithSource) and operation.upload]
