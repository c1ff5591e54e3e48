"""The /metrics page of this host's own member."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._base.urls import split_list, valid_urls
from ..._etcd_api.client.metrics import WAL_FSYNC, Metrics, read_metrics
from ..._model.setup import Setup, in_force
from .local_member import LocalMember, local_urls


def metrics_reader(local: LocalMember, setup: Setup, member_id: str) -> Callable[[], Metrics]:
    """Each call gives a new sample, which is empty if no listener serves the page.

    Endpoints that the user gave are left out, as they may be other members'.
    """
    listeners = valid_urls(split_list(in_force(setup).get("ETCD_LISTEN_METRICS_URLS", "")))
    connection = replace(local, given=replace(local.given, endpoints=())).connection(setup, local_urls((), listeners))

    def read() -> Metrics:
        for endpoint in connection.endpoints:
            # A key or a CA file that cannot be loaded has a finding of its own, and a plain listener may follow.
            with suppress(QuorateError):
                metrics = read_metrics(connection, endpoint)
                if is_page_of(metrics, member_id):
                    return metrics
        return Metrics("")

    return read


def is_page_of(metrics: Metrics, member_id: str) -> bool:
    """An advertised URL can lead to another member. An early 3.3 does not name its member."""
    return bool(metrics.histogram(WAL_FSYNC).buckets) and metrics.member_id in ("", member_id)
