"""This host's addresses, and what it can reach."""

from __future__ import annotations

import errno
import fcntl
import ipaddress
import os
import re
import socket
import struct
import threading
from collections.abc import Iterable
from contextlib import suppress

from .._base.dns import resolve
from .._base.urls import Url, is_ip, is_loopback
from .._model.node import Network

_SIOCGIFADDR = 0x8915
_CONNECT_SECONDS = 2


def read_network(names: Iterable[str]) -> Network:
    ipv4 = re.findall(r"\|-- (\S+)\n\s+/32 host LOCAL", _proc("fib_trie"))
    ipv6 = {
        str(ipaddress.IPv6Address(int(row[0], 16))): row[5]
        for row in (line.split() for line in _proc("if_inet6").splitlines())
        if row[3] == "00"
    }
    addresses = tuple(address for address in dict.fromkeys([*ipv4, *ipv6]) if not is_loopback(address))
    only = {address for address in addresses if address not in ipv6} or set(ipv6)
    default = _default_ipv4() or _default_ipv6(ipv6) or (only.pop() if len(only) == 1 else "")
    resolved = {name: resolve(name) for name in set(names) if name and not is_ip(name) and name != "localhost"}
    return Network(socket.gethostname(), addresses, default, resolved)


def unreachable(urls: Iterable[Url], *, closed_is_fine: bool = False) -> dict[Url, str]:
    """Why this host cannot connect, for each URL where it cannot. A refusal shows that the path is open."""
    causes: dict[Url, str] = {}

    def attempt(url: Url) -> None:
        try:
            socket.create_connection((url.host, url.port), _CONNECT_SECONDS).close()
        except OSError as error:
            if not (closed_is_fine and error.errno == errno.ECONNREFUSED):
                causes[url] = error.strerror or f"no answer within {_CONNECT_SECONDS} s"

    threads = [threading.Thread(target=attempt, args=(url,)) for url in set(urls)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return causes


def source_addresses(urls: Iterable[Url]) -> tuple[str, ...]:
    """The addresses from which this host would connect. Connecting a datagram socket sends nothing."""
    sources = []
    for url in urls:
        with suppress(OSError, UnicodeError):
            family, _, _, _, target = socket.getaddrinfo(url.host, url.port, type=socket.SOCK_DGRAM)[0]
            with socket.socket(family, socket.SOCK_DGRAM) as probe:
                probe.connect(target)
                sources.append(probe.getsockname()[0])
    return tuple(dict.fromkeys(sources))


def cannot_listen(url: Url) -> str:
    """Why etcd could not listen on this URL now, or an empty string."""
    try:
        with socket.socket(socket.AF_INET6 if ":" in url.host else socket.AF_INET) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((url.host, url.port))
    except OSError as error:
        return str(error.strerror)
    return ""


def ports_of(pid: int) -> set[int]:
    """The TCP ports on which a process listens."""
    try:
        held = {os.path.realpath(f"/proc/{pid}/fd/{fd}").rpartition("/")[2] for fd in os.listdir(f"/proc/{pid}/fd")}
    except OSError:
        return set()
    rows = [line.split() for table in ("tcp", "tcp6") for line in _proc(table).splitlines()[1:]]
    return {int(row[1].rpartition(":")[2], 16) for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in held}


def _default_ipv4() -> str:
    rows = [line.split() for line in _proc("route").splitlines()[1:]]
    for row in sorted((row for row in rows if row[1] == row[7] == "00000000"), key=lambda row: int(row[6])):
        try:
            with socket.socket() as probe:
                return socket.inet_ntoa(fcntl.ioctl(probe, _SIOCGIFADDR, struct.pack("256s", row[0].encode()))[20:24])
        except OSError:
            continue
    return ""


def _default_ipv6(interface_of: dict[str, str]) -> str:
    rows = [line.split() for line in _proc("ipv6_route").splitlines()]
    interfaces = [row[9] for row in rows if row[1] == "00" and not int(row[0], 16)]
    return next((address for address, interface in interface_of.items() if interface in interfaces), "")


def _proc(table: str) -> str:
    try:
        with open(f"/proc/net/{table}", encoding="ascii", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
