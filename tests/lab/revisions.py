"""The check that every restore in the lab gets: the revision must not go back.

A watcher connects again at the revision after the last one that it saw. If the restored cluster has not reached that
revision, the watcher gets no error, and misses the writes up to it.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress

from . import etcd
from .host import Host
from .playbook import Run
from .shell import LabError, in_parallel

# An older etcd cannot raise the revision, which the confirmation says.
_CAN_RAISE = (3, 4, 27)
# A cancelled restore says this when it gives the old cluster back.
_CANCELLED = "The revision goes back to the old cluster's"


class Revisions:
    def __init__(self) -> None:
        # By cluster ID. A restore may take several runs, and only the first may see the old cluster.
        self._replaced: dict[str, int] = {}

    def note_before_restore(self, hosts: Iterable[Host]) -> None:
        is_first = not self._replaced
        for status in _statuses(hosts):
            if is_first or status.cluster_id in self._replaced:
                self._replaced[status.cluster_id] = max(status.revision, self._replaced.get(status.cluster_id, 0))

    def check_after_restore(self, hosts: Iterable[Host], run: Run) -> None:
        if run.rc or not run.changed or not self._replaced:
            return
        replaced = self._replaced
        self._replaced = {}
        if _CANCELLED in " ".join(run.output.split()):
            return
        last_seen = max(replaced.values())
        for status in _statuses(hosts):
            can_raise = tuple(map(int, re.findall(r"\d+", status.version))) >= _CAN_RAISE
            if can_raise and status.cluster_id not in replaced and status.revision < last_seen:
                raise LabError(f"The revision went back from {last_seen} to {status.revision}:\n{run.output}")


def _statuses(hosts: Iterable[Host]) -> list[etcd.Status]:
    return [status for status in in_parallel(_status, hosts) if status]


def _status(host: Host) -> etcd.Status | None:
    """None where no etcd answers the lab's own client."""
    with suppress(LabError):
        if host.is_on and "etcd" in host.run(["ss", "--listening", "--tcp", "--processes", "sport = :2379"]).stdout:
            return etcd.status(host, timeout=2)
    return None
