"""Looking a name up, as this host resolves it."""

from __future__ import annotations

import socket

from ..urls import is_ip


def resolve(host: str) -> tuple[str, ...]:
    """The addresses of a DNS name, in the resolver's order, or none. An IP address stands for itself."""
    if is_ip(host):
        return (host,)
    try:
        socket_addresses = [socket_address for *dummy, socket_address in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        return ()
    return tuple(dict.fromkeys(str(address) for address, *dummy in socket_addresses))
