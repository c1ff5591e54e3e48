"""The disk's histograms, from the /metrics page of this host's own member."""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._base.urls import split_list, valid_urls
from ..._etcd_api.client.metrics import Metrics, read_metrics
from ..._model.disk_times import DiskTimes
from ..._model.setup import Setup, in_force
from .local_member import LocalMember, local_urls


def read_disk_times(local: LocalMember, setup: Setup, member_id: str) -> DiskTimes | None:
    """None if no listener gives the page. Endpoints that the user gave are left out: they may be other members'."""
    listeners = valid_urls(split_list(in_force(setup).get("ETCD_LISTEN_METRICS_URLS", "")))
    connection = replace(local, given=replace(local.given, endpoints=())).connection(setup, local_urls((), listeners))
    for endpoint in connection.endpoints:
        # A key or a CA file that cannot be loaded has a finding of its own, and a plain listener may follow.
        with suppress(QuorateError):
            times = disk_times_in(read_metrics(connection, endpoint), member_id, time.time())
            if times:
                return times
    return None


def disk_times_in(metrics: Metrics, member_id: str, now: float) -> DiskTimes | None:
    """None for another member's page, to which an advertised URL can lead. An early 3.3 does not name its member."""
    wal_fsync = metrics.histogram("etcd_disk_wal_fsync_duration_seconds")
    if not wal_fsync.buckets or metrics.label("etcd_server_id", "server_id") not in ("", member_id):
        return None
    started = metrics.number("process_start_time_seconds")
    age = max(int(now) - started, 0) if started else 0
    return DiskTimes(wal_fsync, metrics.histogram("etcd_disk_backend_commit_duration_seconds"), age)
