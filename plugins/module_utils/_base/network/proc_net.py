"""The kernel's tables of addresses, routes and sockets, in /proc/net."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

# The tables use these codes for a socket's state.
ESTABLISHED = "01"
LISTENING = "0A"


class TcpSocket(NamedTuple):
    state: str
    local_port: int
    # The other side's address and port, in the table's hexadecimal form.
    remote: str
    # For a connection, the bytes that the other side has not acknowledged.
    send_queue: int
    inode: int


def read_table(table: str, process: int | str = "self") -> str:
    """A table of the process's network namespace. It is empty if the process has ended, or the kernel has no IPv6."""
    try:
        with open(f"/proc/{process}/net/{table}", encoding="ascii", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def tcp_sockets() -> Iterator[TcpSocket]:
    for table in ("tcp", "tcp6"):
        for line in read_table(table).splitlines()[1:]:
            columns = line.split()
            local, remote, state, queues = columns[1:5]
            local_port = int(local.rpartition(":")[2], 16)
            send_queue = int(queues.partition(":")[0], 16)
            yield TcpSocket(state, local_port, remote, send_queue, inode=int(columns[9]))
