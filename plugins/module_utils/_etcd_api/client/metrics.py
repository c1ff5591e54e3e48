"""A member's /metrics page. It needs neither a login nor quorum, and it has figures that the API lacks."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._model.connection import Connection
from ..._model.disk_times import DiskTimes, Histogram
from ..wire.errors import EtcdError
from ..wire.web import fetch
from .replies import Status

WAL_FSYNC = "etcd_disk_wal_fsync_duration_seconds"
BACKEND_COMMIT = "etcd_disk_backend_commit_duration_seconds"


@dataclass(frozen=True)
class Metrics:
    text: str

    def value(self, series: str) -> float:
        """The value of a series, given with its labels. 0 if it is missing."""
        found = re.search(rf"^{re.escape(series)} ([\d.e+-]+)$", self.text, re.MULTILINE)
        return float(found.group(1)) if found else 0

    def number(self, series: str) -> int:
        return int(self.value(series))

    def label(self, name: str, label: str) -> str:
        found = re.search(rf'^{name}{{{label}="([^"]*)"}} 1$', self.text, re.MULTILINE)
        return found.group(1) if found else ""

    def histogram(self, name: str) -> Histogram:
        """Read a histogram that has no labels. It is empty if the page lacks it."""
        found = re.findall(rf'^{name}_bucket{{le="([\d.e+-]+)"}} ([\d.e+]+)$', self.text, re.MULTILINE)
        buckets = sorted((float(bound), int(float(within))) for bound, within in found)
        return Histogram(self.number(f"{name}_count"), tuple(buckets), self.value(f"{name}_sum"))

    @property
    def started(self) -> int:
        """When the process started, in seconds of the epoch. 0 if the page does not say."""
        return self.number("process_start_time_seconds")

    def disk_times(self, now: float) -> DiskTimes:
        age = max(int(now) - self.started, 0) if self.started else 0
        return DiskTimes(self.histogram(WAL_FSYNC), self.histogram(BACKEND_COMMIT), age)

    @property
    def db_size_in_use(self) -> int:
        return self.number("etcd_mvcc_db_total_size_in_use_in_bytes")

    @property
    def member_id(self) -> str:
        return self.label("etcd_server_id", "server_id")

    @property
    def lacks_leader(self) -> bool:
        return "\netcd_server_has_leader 0\n" in self.text

    def status(self) -> Status | None:
        """Most of a status, for a member that will not give one. The cluster's ID is not among it."""
        member_id = self.member_id
        if not member_id:
            return None
        return Status(
            member_id=member_id,
            version=self.label("etcd_server_version", "server_version"),
            has_leader=bool(self.number("etcd_server_has_leader")),
            leader=member_id if self.number("etcd_server_is_leader") else "",
            is_learner=bool(self.number("etcd_server_is_learner")),
            db_size=self.number("etcd_mvcc_db_total_size_in_bytes"),
            db_size_in_use=self.db_size_in_use,
            raft_index=self.number("etcd_server_proposals_committed_total"),
            raft_applied_index=self.number("etcd_server_proposals_applied_total"),
            revision=self.number("etcd_debugging_mvcc_current_revision"),
        )


def read_metrics(connection: Connection, endpoint: str) -> Metrics:
    """The page, or an empty one if the member does not serve it."""
    try:
        page = fetch(connection, endpoint, "/metrics")
    except EtcdError:
        return Metrics("")
    return Metrics(page.body.decode(errors="replace") if page.status == 200 else "")
