"""Measuring how fast this host's member is at present."""

from __future__ import annotations

import socket
import struct
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import median

from ..._base.background import in_background
from ..._base.errors import QuorateError
from ..._base.urls import valid_urls
from ..._etcd_api.client.connect import connect
from ..._etcd_api.client.metrics import BACKEND_COMMIT, WAL_FSYNC, Metrics
from ..._model.connection import Connection
from ..._model.inspection.speed import BACKEND_COMMIT_LIMIT, WAL_FSYNC_LIMIT, Speed
from ..._model.members.cluster import Member
from ..._model.setup import Setup
from ..service.local_member import LocalMember
from ..service.own_metrics import metrics_reader
from .elections import recent_elections

# A member that has had fewer slow syncs in all its life has no slow disk now.
_SUSPECT_SYNCS = 3
# A brief look ends after the first time if no sync was slow, and otherwise after the second.
_BRIEF_SECONDS = 0.4
_CLOSER_SECONDS = 2.5
_SECONDS_BETWEEN_SYNCS = 0.04
_CONNECT_SECONDS = 2
# A longer round trip is measured several times, as one may be chance.
_SHORT_ROUND_TRIP = 0.005
_ROUND_TRIPS = 5
# The place of the smoothed round trip, in microseconds, in Linux's struct tcp_info.
_TCP_INFO_RTT = struct.Struct("=68xI")


def measure_speed(
    local: LocalMember, setup: Setup, own: Member, peers: Iterable[Member], seconds: float = 0
) -> Speed | None:
    """Watch the member for so many seconds. With 0, watch briefly, and only if its disk has ever been slow.

    It returns None if the member does not serve its metrics.
    """
    read = metrics_reader(local, setup, own.id)
    first = read()
    if not first.text:
        return None
    round_trips = {peer.id: in_background(partial(_round_trip, peer)) for peer in peers}
    watch = partial(_watch, local.connection(setup), own, read, first, time.monotonic())
    speed = Speed()
    if seconds:
        speed = watch(seconds)
    elif _slow_syncs(difference(Metrics(""), first, 0)) >= _SUSPECT_SYNCS:
        speed = watch(_BRIEF_SECONDS)
        if _slow_syncs(speed) or not speed.wal_fsync.count:
            speed = watch(_CLOSER_SECONDS)
    measured = {peer: future.result() for peer, future in round_trips.items()}
    return replace(
        speed,
        round_trips={peer: round_trip for peer, round_trip in measured.items() if round_trip is not None},
        elections=recent_elections(setup, own.raft_term, first),
    )


def difference(first: Metrics, second: Metrics, seconds: float) -> Speed:
    """What a member has counted between two samples. A process that has started meanwhile has counted from 0."""
    if first.started != second.started:
        first = Metrics("")

    def counted(name: str) -> float:
        return second.value(name) - first.value(name)

    def of_store(name: str) -> int:
        """etcd 3.3 has only the second name, and 3.6 only the first."""
        return int(max(counted(f"etcd_mvcc_{name}_total"), counted(f"etcd_debugging_mvcc_{name}_total")))

    applied = second.number("etcd_server_proposals_applied_total")
    return Speed(
        seconds=round(seconds, 2),
        wal_fsync=second.histogram(WAL_FSYNC).since(first.histogram(WAL_FSYNC)),
        backend_commit=second.histogram(BACKEND_COMMIT).since(first.histogram(BACKEND_COMMIT)),
        writes=of_store("put") + of_store("delete"),
        reads=of_store("range"),
        slow_requests=int(counted("etcd_server_slow_apply_total")),
        late_heartbeats=int(counted("etcd_server_heartbeat_send_failures_total")),
        failed_proposals=int(counted("etcd_server_proposals_failed_total")),
        leader_changes=int(counted("etcd_server_leader_changes_seen_total")),
        cpu_seconds=round(counted("process_cpu_seconds_total"), 2),
        unapplied=max(second.number("etcd_server_proposals_committed_total") - applied, 0),
    )


def _slow_syncs(speed: Speed) -> int:
    of_log = speed.wal_fsync.slower_than(WAL_FSYNC_LIMIT)
    of_database = speed.backend_commit.slower_than(BACKEND_COMMIT_LIMIT)
    return max(of_log.values(), default=0) + max(of_database.values(), default=0)


def _watch(
    connection: Connection, own: Member, read: Callable[[], Metrics], first: Metrics, began: float, seconds: float
) -> Speed:
    """An idle member never syncs. Listing the alarms changes nothing, and goes through every member's log."""
    end = began + seconds
    with suppress(QuorateError), connect(connection, own.endpoint) as client:
        while own.healthy and time.monotonic() < end:
            client.alarms()
            time.sleep(_SECONDS_BETWEEN_SYNCS)
    time.sleep(max(end - time.monotonic(), 0))
    second = read()
    return difference(first, second, time.monotonic() - began) if second.text else Speed()


def _round_trip(peer: Member) -> float | None:
    """As the kernel has timed a TCP handshake, so that a busy host does not add to it.

    etcd's own histogram of round trips gets one smoothed sample in 30 seconds, which is too seldom.
    """
    for url in valid_urls(peer.peer_urls):
        samples: list[float] = []
        with suppress(OSError):
            while len(samples) < _ROUND_TRIPS and (not samples or samples[0] > _SHORT_ROUND_TRIP):
                with socket.create_connection((url.host, url.port), _CONNECT_SECONDS) as connected:
                    info = connected.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO_RTT.size)
                samples.append(_TCP_INFO_RTT.unpack(info)[0] / 1e6)
        if samples:
            return median(samples)
    return None
