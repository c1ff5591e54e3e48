"""Steps and plans, and the draft that keeps a forecast of the cluster while steps are added to it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ....module_utils._model.members.cluster import Cluster, client_endpoints
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import UpdateTimerProgram
from ....module_utils._model.operations.member import WriteRecord
from ....module_utils._model.record import Record
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.steps_taken import StepKind, StepTaken
from ..._analysis.core.wording import counted, listed
from ..._analysis.hosts.world import Host, World


@dataclass(frozen=True)
class Step:
    """Its hosts work at once. A step that touches quorum has one host."""

    title: str
    work: dict[str, tuple[Operation, ...]]
    on_apiserver: bool = False
    cluster_id: str = ""
    endpoints: tuple[str, ...] = ()
    # The members that may be given the login. One that joins in this plan is known once a member lists it.
    member_ids: tuple[str, ...] = ()
    # After the step.
    voters: int = 0
    spare_failures: int = 0
    # Lines that the plan shows below the title.
    details: tuple[str, ...] = ()
    kind: StepKind = StepKind.OTHER
    # The backup repository that it writes to. The clusters of a fleet take turns at one repository.
    repository: str = ""

    @property
    def as_taken(self) -> StepTaken:
        return StepTaken(self.kind, tuple(self.work))


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...] = ()
    warnings: tuple[str, ...] = ()
    # The job goes on after these steps, from a new observation.
    more: bool = False
    # The cluster as the steps leave it.
    forecast: Cluster | None = None
    # What was asked for and cannot be done, each with the way forward. The run takes the steps, and then fails.
    undone: tuple[str, ...] = ()


class Draft:
    def __init__(self, world: World, cluster: Cluster, record: Record | None = None, clientless: bool = False) -> None:
        self.world = world
        # The plan creates or restores the cluster, so a pause harms no client.
        self.clientless = clientless
        self.cluster = cluster
        self.record = record or Record(cluster.id)
        self.steps: list[Step] = []
        self.warnings: list[str] = []
        self.undone: list[str] = []
        self._recorded: dict[str, Record] = {}

    @property
    def is_restoring(self) -> bool:
        return bool(self.record.unfinished_restore)

    def add(
        self,
        title: str,
        work: Iterable[tuple[Host, Sequence[Operation]]],
        *,
        then: Cluster | None = None,
        on_apiserver: bool = False,
        details: Sequence[str] = (),
        kind: StepKind = StepKind.OTHER,
        repository: str = "",
    ) -> None:
        """Add a step unless it has no work. `{hosts}` in the title stands for those that have some."""
        busy = [(host, tuple(operations)) for host, operations in work if operations]
        if not busy:
            return
        for host, dummy in busy:
            require(host)
        before = self.cluster
        self.cluster = then or before
        self.steps.append(
            Step(
                title=title.replace("{hosts}", listed(host.name for host, dummy in busy)),
                work={host.name: operations for host, operations in busy},
                on_apiserver=on_apiserver,
                cluster_id=before.id,
                endpoints=client_endpoints(before, healthy_first=True),
                member_ids=before.member_ids,
                voters=len(self.cluster.voters),
                spare_failures=self.cluster.spare_failures,
                details=tuple(details),
                kind=kind,
                repository=repository,
            )
        )

    def add_once(self, title: str, host: Host, reading: Operation) -> None:
        """Add a step that only reads, unless an earlier one has read the same. --limit does not keep it from a host."""
        if not any(reading in work for step in self.steps for work in step.work.values()):
            self.add(title, [(replace(host, off_limits=False), [reading])])

    def merge_last_two(self, title: str) -> None:
        """Save each host a call, where its part of the last step need not wait for the others' earlier part."""
        first, second = self.steps[-2:]
        work = {name: (*first.work.get(name, ()), *second.work.get(name, ())) for name in {**second.work, **first.work}}
        self.steps[-2:] = [replace(second, title=title.replace("{hosts}", listed(work)), work=work)]

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def leave_undone(self, what: str) -> None:
        """Note work that was asked for and is skipped. A warning would let the run exit with 0."""
        if what not in self.undone:
            self.undone.append(what)

    def change_record(self, **changes: Any) -> None:
        """Change the record. `recording` gives the operation that takes it to a host."""
        changed = replace(self.record, **changes)
        if changed != self.record:
            self.record = replace(changed, serial=self.record.serial + 1)

    def recording(self, host: Host) -> list[Operation]:
        if not self.record.serial or self._recorded.get(host.name, host.node.record) == self.record:
            return []
        self._recorded[host.name] = self.record
        writing = WriteRecord(host.node.setup.service, self.record)
        # An earlier release's backup timer reads the record too, and would take no backup once it finds a newer format.
        has_older_timer = host.node.backups.program not in ("", self.world.backup_program)
        if has_older_timer and self.record.format > 1:
            return [UpdateTimerProgram(), writing]
        return [writing]

    def plan(self, more: bool = False) -> Plan:
        return Plan(
            tuple(self.steps), tuple(self.warnings), more and bool(self.steps), self.cluster, tuple(self.undone)
        )


def require(host: Host) -> None:
    if host.off_limits:
        raise Refusal(
            f"{host.name}: --limit leaves this host out, and the plan needs it. Run again with it included.",
            code=RefusalCode.HOST_MISSING,
        )
    if not host.seen:
        raise Refusal(
            f"{host.name}: This host {host.absence}, and the plan needs it. Run again with it included.",
            code=RefusalCode.HOST_MISSING,
        )


def plan_lines(plan: Plan) -> list[str]:
    lines = []
    for number, step in enumerate(plan.steps, 1):
        state = f"{counted(step.voters, 'voter')}, {counted(step.spare_failures, 'spare failure')}"
        lines.append(f"{number}. {step.title}  [{state}]")
        lines += (f"   {detail}" for detail in step.details)
    more = ["Then observe again, and plan the rest."] if plan.more else []
    return [*lines, *more, *(f"WARNING {warning}" for warning in plan.warnings)]
