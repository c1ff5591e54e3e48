"""The phase `plan`: ask the planner, and say which task file comes next."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...module_utils._errors import QuorateError
from ...module_utils._text.files import write_file
from .. import _pki
from .._jobs.catalog import JOBS, make_plan
from .._planner import report
from .._planner.findings import ERROR, find
from .._planner.seating import seat_hosts
from .._planner.steps import Operation, Plan, Step, op
from .._planner.wishes import Wishes
from .._planner.world import UNREACHABLE, Host, NeedCertificates, NeedServers, Refusal, World
from . import gather, inputs, safe
from .errand import upload_of
from .run import APISERVER_LOCK, LEAVE, RELEASE, TAKE, Run, Turn, new_run, packed, unpacked
from .task import PLAN, TURN, Task


def decide(task: Task) -> dict[str, Any]:
    resumed = task.arguments.get("again") or task.arguments.get("with_others")
    run = task.run() if resumed else new_run(str(task.arguments["job"]), Wishes.lock_ttl, task.own.text("awx_job_id"))
    try:
        wishes = task.own.wishes()
        run = run if resumed else _begun(task, run, wishes)
        return _Decision(task, run, wishes).make()
    except (QuorateError, OSError) as error:
        reasons = error.reasons if isinstance(error, Refusal) else (f"{task.host}: {error}",)
        outcome = "Stopped after the steps above." if run.done else "Refused. Nothing was changed."
        return {"next": "_refuse.yml", "run": packed(run), "lines": [*reasons, outcome]}


def _begun(task: Task, run: Run, wishes: Wishes) -> Run:
    run = replace(run, claim=replace(run.claim, ttl=wishes.lock_ttl))
    if run.job == "restore" and wishes.restore_from:
        run = replace(
            run, snapshot=inputs.read_snapshot(inputs.existing_file(task, wishes.restore_from, "etcd_restore_from"))
        )
    if run.job == "apiservers" and task.check_mode:
        # In check mode the etcd role, earlier in this run, has only planned its members.
        earlier = (task.registered(PLAN, host).get("run") for host in task.group(wishes.group))
        run = replace(run, forecast=next((unpacked(Run, text).forecast for text in earlier if text), None))
    return run


class _Decision:
    def __init__(self, task: Task, run: Run, wishes: Wishes) -> None:
        self.task, self.wishes = task, wishes
        self.own = gather.play_hosts(task, run, wishes)
        self.others = gather.other_hosts(task, run, wishes)
        names = {
            host.name: APISERVER_LOCK if run.job == "apiservers" else host.node.setup.service
            for host in self.own
            if host.seen
        }
        silent = tuple(host.name for host in self.own if host.presence == UNREACHABLE)
        self.run = replace(run, lock_names=names, silent=silent, turns=())
        self.ca_key = _pki.new_key()

    def make(self) -> dict[str, Any]:
        try:
            if self.run.job == "apiservers" and self.others is None:
                raise NeedServers
            fresh_ca = _pki.new_ca(self.ca_key, time.time())
            world = gather.world_of(self.run, self.wishes, self.own, self.others, fresh_ca)
            world = replace(world, check_mode=self.task.check_mode)
            return self._report(world, Plan()) if self.run.final else self._plan(world)
        except NeedServers:
            return self._next("_others.yml", others=self.task.group(gather.groups_of(self.run.job, self.wishes)[1]))
        except NeedCertificates as need:
            self.run = replace(self.run, tls_settings={**self.run.tls_settings, **need.settings})
            return self._next("_again.yml")

    def _plan(self, world: World) -> dict[str, Any]:
        locks = JOBS[world.job].locks and not self.task.check_mode
        hosts = (*self.own, *(self.others or ())) if world.job == "apiservers" else self.own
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
        work = (op("look.take_lock", name=self.run.lock_names[first.name], claim=self.run.claim),)
        self.run = replace(self.run, lock=TAKE)
        return self._take_turns("_turns.yml", [Step("Take the lock", {first.name: work})])

    def _wait(self, taken: Sequence[Host]) -> dict[str, Any]:
        since, holder = self.run.waiting_since or time.time(), taken[0].lock.holder
        left = since + self.wishes.lock_wait - time.time()
        if left <= 0:
            raise Refusal(
                f"{taken[0].name}: The cluster is locked by {holder}. Run again when that has ended, or raise "
                f"etcd_lock_wait (now {self.wishes.lock_wait} s). The lock of a run that has died frees itself."
            )
        work: dict[str, tuple[Operation, ...]] = {
            name: (
                op("look.release_lock", name=lock, claim=self.run.claim),
                op("look.await_lock", name=lock, seconds=left),
            )
            for name, lock in self.run.lock_names.items()
        }
        if not any(host in self.own for host in taken):
            work = {taken[0].name: (op("look.await_lock", name=taken[0].node.setup.service, seconds=left),)}
        self.run = replace(self.run, lock=LEAVE, waiting_since=since, silent=())
        return self._take_turns("_turns.yml", [Step(f"Wait for the lock, held by {holder}", work)])

    def _act(self, world: World, plan: Plan, locks: bool) -> dict[str, Any]:
        titles = tuple(step.title for step in plan.steps)
        if self.run.done[-len(titles) :] == titles:
            raise Refusal(
                f"{world.wishes.group}: These steps were taken, and are needed again: {'; '.join(titles)}. Something "
                "undoes them. quorate.etcd.status shows the state."
            )
        safe.put(self.run, world.fresh_ca, self.ca_key)
        if world.wishes.ca_cert:
            keeper = next(host.name for host in world.hosts if host.wishes.ca_cert == world.wishes.ca_cert)
            key = (
                self.task.own.text("etcd_ca_key")
                if self.wishes.ca_cert == world.wishes.ca_cert
                else self.task.of(keeper).text("etcd_ca_key")
            )
            safe.put(self.run, world.wishes.ca_cert, key)
        self.run = replace(self.run, done=self.run.done + titles, final=not plan.more)
        if self.task.check_mode:
            self.run = replace(self.run, forecast=plan.forecast, final=True)
        elif locks and not plan.more:
            self.run = replace(self.run, lock=RELEASE)
        return self._take_turns("_act.yml", plan.steps, guarded=locks, lines=report.plan_lines(plan))

    def _take_turns(self, file: str, steps: Sequence[Step], guarded: bool = False, **more: Any) -> dict[str, Any]:
        batch, turns = self.task.batch, []
        for number, step in enumerate(steps, self.run.turns_taken + 1):
            first = next(iter(step.work))
            elsewhere = first not in batch or (step.on_apiserver and self.run.job != "apiservers")
            workers = (batch[0],) if elsewhere else tuple(step.work)
            # The keeper comes after the workers, or with too few forks it would wait for one that cannot start.
            later = [name for name in batch[max(map(batch.index, workers)) + 1 :] if name in self.run.lock_names]
            unattended = (elsewhere and step.on_apiserver) or (len(workers) == 1 and _uploads(step))
            keeper = later[-1] if guarded and unattended and later else ""
            turns.append(Turn(step, number, workers, first if elsewhere else "", keeper, guarded))
        self.run = replace(self.run, turns=tuple(turns), turns_taken=self.run.turns_taken + len(turns))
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
        seating = seat_hosts(world)
        findings = find(world, seating, with_servers=world.job in ("status", "apiservers"))
        previewed = self.task.check_mode and bool(self.run.done or self.run.forecast)
        result = report.summary(seating, [] if previewed else findings)
        for host in self.task.batch if self.run.turns_taken else ():
            mark = self.task.registered(TURN, host)
            result.update(json.loads(str(mark["kept"])) if mark.get("token") == self.run.claim.token else {})
        if world.job == "status" and self.wishes.report_file and not self.task.check_mode:
            content = {"format": report.REPORT_FORMAT, "group": world.wishes.group, **result}
            write_file(inputs.on_controller(self.wishes.report_file), json.dumps(content, indent=2) + "\n")
        lines = [*(f"WARNING {warning}" for warning in plan.warnings), *report.table_lines(result)]
        return self._next(
            "_report.yml",
            lines=[*lines, "Check mode: nothing was changed."] if previewed else lines,
            has_errors=world.job == "status" and any(finding.severity == ERROR for finding in findings),
            stats={"quorate_etcd": {world.wishes.group: result}},
            result=packed(result),
        )

    def _next(self, file: str, **more: Any) -> dict[str, Any]:
        return {"next": file, "run": packed(self.run), **more}


def _uploads(step: Step) -> list[str]:
    return [upload_of(operation) for work in step.work.values() for operation in work if upload_of(operation)]
