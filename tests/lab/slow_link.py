"""A cable with a delay. Not every kernel has netem, so a process of its own holds back each frame."""

from __future__ import annotations

import select
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .host import Host

_ALL_PROTOCOLS = 3
_SOL_PACKET = 263
# With this option a frame begins with a header that says what is left of its checksum and its segmentation.
_PACKET_VNET_HDR = 15
_HEADER = 10
_PACKET_IGNORE_OUTGOING = 23
_SO_RCVBUFFORCE = 33
_BUFFER = 64 << 20
_CONTROLLER_MAC = bytes.fromhex("027700000001")


@contextmanager
def delayed(hosts: Sequence[Host], milliseconds: float, *, to_controller: bool = False) -> Iterator[None]:
    """While the block runs, a round trip through each host's cable takes so much longer.

    It holds for the traffic with the other hosts, or else for that with the controller alone.
    """
    with ExitStack() as stack:
        ends = [end for host in hosts for end in stack.enter_context(host.cable_cut_open())]
        command = [sys.executable, "-I", __file__, str(milliseconds / 2000), str(int(to_controller)), *ends]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as relay:
            try:
                assert relay.stdout and relay.stdout.readline(), "The relay did not start."
                yield
            finally:
                relay.kill()


def _opened(interface: str) -> socket.socket:
    opened = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    opened.setsockopt(_SOL_PACKET, _PACKET_VNET_HDR, 1)
    opened.setsockopt(_SOL_PACKET, _PACKET_IGNORE_OUTGOING, 1)
    opened.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, _BUFFER)
    opened.bind((interface, _ALL_PROTOCOLS))
    return opened


def _relay(seconds: float, to_controller: bool, interfaces: Sequence[str]) -> None:
    ends = list(map(_opened, interfaces))
    other_end = {end: ends[position ^ 1] for position, end in enumerate(ends)}
    waiting: deque[tuple[float, socket.socket, bytes]] = deque()
    print("ready", flush=True)
    while True:
        timeout = max(waiting[0][0] - time.monotonic(), 0) if waiting else None
        for end in select.select(ends, [], [], timeout)[0]:
            frame = end.recv(1 << 17)
            addresses = (frame[_HEADER : _HEADER + 6], frame[_HEADER + 6 : _HEADER + 12])
            if (_CONTROLLER_MAC in addresses) == to_controller:
                waiting.append((time.monotonic() + seconds, other_end[end], frame))
            else:
                other_end[end].send(frame)
        while waiting and waiting[0][0] <= time.monotonic():
            _, end, frame = waiting.popleft()
            end.send(frame)


if __name__ == "__main__":
    _relay(float(sys.argv[1]), sys.argv[2] == "1", sys.argv[3:])
