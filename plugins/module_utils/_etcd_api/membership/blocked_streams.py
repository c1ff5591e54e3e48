"""The leader's streams to a member whose host has died without closing them.

The leader goes on writing to such a stream until the kernel's buffer is full. It is then blocked for 5 to 10 s, until
etcd closes the stream. A removal that is applied meanwhile waits for that, and so do all writes of clients.
"""

from __future__ import annotations

import time
from collections.abc import Iterable

from ..._base.network.proc_net import ESTABLISHED, tcp_sockets
from ..._base.poll import attempts
from ..._base.urls import valid_urls

# When the first stream is closed, the leader sends its entries on the second, which may then block too.
STREAMS_PER_PEER = 2
# etcd gives a write to a peer 5 s. With TLS, one more write can block before the stream ends, and so can closing it.
_BLOCKED_SECONDS = 16
# A blocked stream can move once, between two of those writes.
_MOVES_OF_A_FREE_STREAM = 2
# A live peer acknowledges within this time, and the leader sends its next entries within it.
_MOMENT_SECONDS = 0.3


def wait_out_blocked_streams(peer_urls: Iterable[str]) -> bool:
    """Wait until each stream at these peer URLs of this host keeps moving or ends. True if one was blocked."""
    ports = {url.port for url in valid_urls(peer_urls)}
    started = time.monotonic()
    standing = _backlogs(ports)
    moves = dict.fromkeys(standing, 0)
    has_ended = False
    for dummy in attempts(_BLOCKED_SECONDS):
        now = _backlogs(ports)
        if time.monotonic() - started > _MOMENT_SECONDS and any(stream not in now for stream in standing):
            has_ended = True
        for stream, backlog in standing.items():
            if now.get(stream) != backlog:
                moves[stream] += 1
        still_open = (stream for stream in standing if stream in now)
        standing = {stream: now[stream] for stream in still_open if moves[stream] < _MOVES_OF_A_FREE_STREAM}
        if not standing:
            break
    was_blocked = has_ended or bool(standing)
    if was_blocked:
        time.sleep(_MOMENT_SECONDS)
    return was_blocked


def _backlogs(ports: set[int]) -> dict[str, int]:
    """The bytes that the other side has not acknowledged, for each connection to these ports that has any."""
    connections = (one for one in tcp_sockets() if one.state == ESTABLISHED and one.local_port in ports)
    return {one.remote: one.send_queue for one in connections if one.send_queue}
