"""Steps and plans, and the draft that keeps a forecast of the cluster while steps are added to it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...module_utils._cluster.model import Cluster, Member
from ...module_utils._node.record import Record
from ...module_utils._plain import to_plain
from ...module_utils._urls import valid_urls
from .world import Host, Refusal, World


@dataclass(frozen=True)
class Operation:
    """A function in module_utils/_steps or, under `controller.`, in _engine/controller.py."""

    name: str
    arguments: dict[str, Any] = field(default_factory=dict)


def op(name: str, /, **arguments: Any) -> Operation:
    return Operation(name, to_plain(arguments))


@dataclass(frozen=True)
class Step:
    """Its hosts work at once. A step that touches quorum has one host."""

    title: str
    work: dict[str, tuple[Operation, ...]]
    on_apiserver: bool = False
    cluster_id: str = ""
    endpoints: tuple[str, ...] = ()
    # After the step.
    voters: int = 0
    spare_failures: int = 0


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...] = ()
    warnings: tuple[str, ...] = ()
    # The job goes on after these steps, from a new observation.
    more: bool = False
    # The cluster as the steps leave it.
    forecast: Cluster | None = None


class Draft:
    def __init__(self, world: World, cluster: Cluster, record: Record | None = None, clientless: bool = False) -> None:
        self.world = world
        # The plan founds or restores the cluster, so a pause harms no client.
        self.clientless = clientless
        self.cluster = cluster
        self.record = record or Record(cluster.id)
        self.steps: list[Step] = []
        self.warnings: list[str] = []
        self._recorded: dict[str, Record] = {}

    def add(
        self,
        title: str,
        work: Iterable[tuple[Host, Sequence[Operation]]],
        *,
        then: Cluster | None = None,
        on_apiserver: bool = False,
    ) -> None:
        """Add a step unless it has no work. `{hosts}` in the title stands for those that have some."""
        busy = [(host, tuple(operations)) for host, operations in work if operations]
        if not busy:
            return
        for host, _ in busy:
            require(host)
        before, self.cluster = self.cluster, then or self.cluster
        self.steps.append(
            Step(
                title.replace("{hosts}", listed(host.name for host, _ in busy)),
                {host.name: operations for host, operations in busy},
                on_apiserver,
                before.id,
                client_endpoints(before, healthy_first=True),
                len(self.cluster.voters),
                self.cluster.spare_failures,
            )
        )

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def note_down(self, **changes: Any) -> None:
        """Change the record. `recording` gives the operation that takes it to a host."""
        changed = replace(self.record, **changes)
        if changed != self.record:
            self.record = replace(changed, serial=self.record.serial + 1)

    def recording(self, host: Host) -> list[Operation]:
        if not self.record.serial or self._recorded.get(host.name, host.node.record) == self.record:
            return []
        self._recorded[host.name] = self.record
        return [op("member.record", service_name=host.node.setup.service, content=self.record)]

    def plan(self, more: bool = False) -> Plan:
        return Plan(tuple(self.steps), tuple(self.warnings), more and bool(self.steps), self.cluster)


def require(host: Host) -> None:
    if host.off_limits:
        raise Refusal(f"{host.name}: --limit leaves this host out, and the plan needs it. Run again with it included.")
    if not host.seen:
        raise Refusal(f"{host.name}: This host {host.absence}, and the plan needs it. Run again with it included.")


def client_endpoints(cluster: Cluster, healthy_first: bool = False) -> tuple[str, ...]:
    """The voters' client URLs that another host can use."""
    voters = sorted(cluster.voters, key=lambda voter: (healthy_first and not voter.healthy, voter.name))
    urls = valid_urls(url for voter in voters for url in voter.client_urls)
    return tuple(dict.fromkeys(str(url) for url in urls if not url.is_loopback and not url.is_wildcard))


def with_member(cluster: Cluster, member: Member) -> Cluster:
    """The cluster with this member in it, healthy."""
    well = replace(member, healthy=True, reachable=True, error="")
    members = {**{other.id: other for other in cluster.members}, member.id: well}
    return replace(cluster, members=tuple(members.values()))


def without_member(cluster: Cluster, member: Member) -> Cluster:
    return replace(cluster, members=tuple(other for other in cluster.members if other.id != member.id))


def listed(names: Iterable[str]) -> str:
    *most, last = list(names) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def command(job: str, world: World, **variables: str) -> str:
    """The command line that runs a playbook on this cluster."""
    given: Mapping[str, str] = {"etcd_group": world.wishes.group} if world.wishes.group != "etcd" else {}
    options = "".join(f" -e {name}={value}" for name, value in {**given, **variables}.items())
    return f"`ansible-playbook quorate.etcd.{job}{options}`"
