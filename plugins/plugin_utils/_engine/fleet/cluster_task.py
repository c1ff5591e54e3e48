"""One cluster's share of a task that serves a fleet. To the rest of the engine it looks like a run on that cluster."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ....module_utils._base.errors import QuorateError
from ..._analysis.fleet.apiservers import belongs_elsewhere
from ..._analysis.hosts.world import FAILED, INVALID, Host
from ..._analysis.inputs.options import Options, variable_of
from ..task import PLAN, SEEN, Task, seen_in

# The key of the registered plan that has each cluster's own plan, as JSON.
CLUSTERS = "clusters"
_FILES = ("report_file", "inspect_bundle")


class ClusterTask(Task):
    def __init__(self, task: Task, group: str, plan: Mapping[str, Any]) -> None:
        # It shares the task's result, so that the changes and warnings of its module calls get there.
        vars(self).update(vars(task))
        self._task = task
        self._group = group
        self._plan = plan

    @property
    def hosts_in_play(self) -> list[str]:
        members = set(self.group(self._group))
        return [host for host in self._task.hosts_in_play if host in members]

    def registered(self, variable: str, host: str = "") -> Mapping[str, Any]:
        return self._plan if variable == PLAN else self._task.registered(variable, host or self.host)


class PlanningTask(ClusterTask):
    """The planning for one cluster, which the play's first host does for all of them."""

    def __init__(self, task: Task, group: str, plan: Mapping[str, Any], fleet: Sequence[str]) -> None:
        super().__init__(task, group, plan)
        self._fleet = fleet
        self.host = next(iter(self.hosts_in_play), task.host)

    def options(self) -> Options:
        """As the cluster's first host has read them. No other host can see its play's and its role's variables."""
        first = seen_in(self.registered(SEEN)) if self.hosts_in_play else None
        if first and first.presence != INVALID:
            return replace(first.options, group=self._group)
        return Options(group=self._group, **{name: self._file_named_for(name) for name in _FILES})

    def _file_named_for(self, name: str) -> Any:
        """A cluster whose options cannot be read must not be missing from the fleet's files."""
        variable = variable_of(name)
        with suppress(QuorateError):
            of_cluster = (self.of(host).text(variable) for host in self.group(self._group)[:1])
            return (next(of_cluster, "") or self.own.text(variable)).strip()
        return ""

    def observations_of_others(self, names: Sequence[str]) -> list[Host]:
        """The fleet's API servers are observed once, and by all hosts of the play together."""
        results = (result for host in self._task.hosts_in_play for result in self._task.loop_results(host))
        by_name = {server.name: server for server in map(seen_in, results)}
        own = self._observed(self._group)
        apiserver_group = self.options().apiserver_group
        others = (self._observed(group) for group in self._fleet if group != self._group)
        sharing = [hosts for hosts in others if hosts and hosts[0].options.apiserver_group == apiserver_group]
        servers = (by_name.get(name, Host(name, FAILED, "the host that stood in for it has failed")) for name in names)
        return [server for server in servers if not belongs_elsewhere(server, own, sharing)]

    def _observed(self, group: str) -> list[Host]:
        in_play = self._task.hosts_in_play
        return [seen_in(self.registered(SEEN, host)) for host in self.group(group) if host in in_play]


def plans_of(task: Task) -> dict[str, dict[str, Any]]:
    """Each cluster's latest plan, by its group."""
    return dict(json.loads(str(task.registered(PLAN)[CLUSTERS])))


def group_of_host(task: Task, fleet: Iterable[str]) -> str:
    """It is empty for a host of the play that belongs to no cluster."""
    return next((group for group in fleet if task.host in task.groups.get(group, ())), "")
