"""A proxy that takes etcd's connections to its peers' old addresses, and makes them to the new ones.

It is a program of its own, which imports nothing from the collection: `relay.py PORT ROUTES`. ROUTES is a JSON file
that maps each HOST:PORT that etcd may ask for to the HOST:PORT that is dialled. Any other request is refused, so
nothing leaves the host for an old address. TLS passes through unopened.
"""

from __future__ import annotations

import json
import socket
import socketserver
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

_CONNECT_SECONDS = 5
_CHUNK = 1 << 16


class Relay(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port: int, routes: dict[str, str]) -> None:
        super().__init__(("127.0.0.1", port), _Connection)
        self.routes = routes


class _Connection(socketserver.StreamRequestHandler):
    server: Relay
    disable_nagle_algorithm = True
    # Without a buffer, all that follows the request's headers is still in the socket.
    rbufsize = 0

    def handle(self) -> None:
        with suppress(OSError, ValueError):
            self._relay()

    def _relay(self) -> None:
        request_line = self.rfile.readline(_CHUNK)
        headers = b"".join(iter(self._header_line, b""))
        method, target, dummy = request_line.decode("ascii").split()
        is_tunnel = method == "CONNECT"
        asked = target if is_tunnel else urlsplit(target).netloc
        route = self.server.routes.get(asked.lower())
        if not route:
            self.wfile.write(b"HTTP/1.1 502 No member is known there\r\nConnection: close\r\n\r\n")
            return
        address = urlsplit(f"//{route}")
        with socket.create_connection((address.hostname, address.port or 0), _CONNECT_SECONDS) as peer:
            peer.settimeout(None)
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if is_tunnel:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                # Go would use this connection again for a request to another peer.
                peer.sendall(request_line + headers + b"Connection: close\r\n\r\n")
            sending = threading.Thread(target=_copy, args=(self.connection.recv, peer), daemon=True)
            sending.start()
            _copy(peer.recv, self.connection)
            sending.join()

    def _header_line(self) -> bytes:
        """The next header line, or no bytes at the empty line that ends them."""
        line = self.rfile.readline(_CHUNK)
        return line if line.strip() else b""


def _copy(receive: Callable[[int], bytes], target: socket.socket) -> None:
    """When one side has ended, the other is ended too, which also ends the copy in the other direction."""
    with suppress(OSError):
        for chunk in iter(lambda: receive(_CHUNK), b""):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def main(port: str, routes_file: str) -> None:
    with open(routes_file, encoding="utf-8") as file:
        routes = json.load(file)
    Relay(int(port), routes).serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
