"""The addresses between which this host would make a connection."""

from __future__ import annotations

import socket
from typing import NamedTuple

from ..urls import Url


class Route(NamedTuple):
    source: str
    target: str


def route_to(url: Url) -> Route | None:
    """None if there is no route. Connecting a datagram socket sends nothing."""
    try:
        family, *dummy, target = socket.getaddrinfo(url.host, url.port, type=socket.SOCK_DGRAM)[0]
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect(target)
            return Route(probe.getsockname()[0], str(target[0]))
    except (OSError, UnicodeError):
        return None
