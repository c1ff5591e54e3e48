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
from contextlib import ExitStack

from ..._base.network.dns import resolve
from ..._base.network.proc_net import LISTENING, read_table, tcp_sockets
from ..._base.network.routes import route_to
from ..._base.urls import Url, is_ip, is_loopback
from ..._model.node import Network

_SIOCGIFADDR = 0x8915
_CONNECT_SECONDS = 2
# The tables in /proc/net use these codes for an IPv6 address's scope and for the IPv4 address 0.0.0.0.
_GLOBAL_SCOPE = "00"
_ANY_IPV4 = "00000000"


def addresses_of(process: int | str) -> tuple[str, ...]:
    """The addresses in the process's network namespace, less loopback and link-local ones."""
    ipv4 = re.findall(r"\|-- (\S+)\n\s+/32 host LOCAL", read_table("fib_trie", process))
    addresses = dict.fromkeys([*ipv4, *_ipv6_interfaces(process)])
    return tuple(address for address in addresses if not is_loopback(address))


def _ipv6_interfaces(process: int | str) -> dict[str, str]:
    """The interface of each global IPv6 address."""
    ipv6 = {}
    for line in read_table("if_inet6", process).splitlines():
        digits, dummy, dummy, scope, dummy, interface = line.split()[:6]
        if scope == _GLOBAL_SCOPE:
            ipv6[str(ipaddress.IPv6Address(int(digits, 16)))] = interface
    return ipv6


def read_network(names: Iterable[str]) -> Network:
    addresses = addresses_of("self")
    ipv6 = _ipv6_interfaces("self")
    candidates = {address for address in addresses if address not in ipv6} or set(ipv6)
    only_address = candidates.pop() if len(candidates) == 1 else ""
    default = _default_ipv4() or _default_ipv6(ipv6) or only_address
    resolved = {name: resolve(name) for name in set(names) if name and not is_ip(name) and name != "localhost"}
    return Network(socket.gethostname(), addresses, default, resolved)


def unreachable(urls: Iterable[Url], *, closed_is_fine: bool = False) -> dict[Url, str]:
    """Return the cause for each URL that this host cannot connect to.

    With `closed_is_fine`, a refused connection counts as reached, because it shows that the network path is open.
    """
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
    """The addresses from which this host would connect."""
    return tuple(dict.fromkeys(route.source for route in map(route_to, urls) if route))


def free_urls(count: int) -> list[str]:
    """HTTPS URLs on loopback, each with a port that nothing uses now."""
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.socket()) for dummy in range(count)]
        for probe in probes:
            probe.bind(("127.0.0.1", 0))
        return [f"https://127.0.0.1:{probe.getsockname()[1]}" for probe in probes]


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
    listening = (one for one in tcp_sockets() if one.state == LISTENING)
    return {one.local_port for one in listening if f"socket:[{one.inode}]" in held}


def _default_ipv4() -> str:
    """Return the address of the interface whose default route has the lowest metric."""
    default_routes = []
    for line in read_table("route").splitlines()[1:]:
        interface, destination, *dummy, metric, mask = line.split()[:8]
        if destination == mask == _ANY_IPV4:
            default_routes.append((int(metric), interface))
    for _metric, interface in sorted(default_routes, key=lambda route: route[0]):
        try:
            with socket.socket() as probe:
                reply = fcntl.ioctl(probe, _SIOCGIFADDR, struct.pack("256s", interface.encode()))
                # The reply is a struct ifreq, which has the address in these four bytes.
                return socket.inet_ntoa(reply[20:24])
        except OSError:
            continue
    return ""


def _default_ipv6(interface_of: dict[str, str]) -> str:
    interfaces = []
    for line in read_table("ipv6_route").splitlines():
        destination, prefix_length, *dummy, interface = line.split()
        if prefix_length == "00" and not int(destination, 16):
            interfaces.append(interface)
    return next((address for address, interface in interface_of.items() if interface in interfaces), "")
