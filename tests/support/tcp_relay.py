"""A TCP relay that can lose a reply or slow a stream down."""

from __future__ import annotations

import contextlib
import socket
import threading
from collections.abc import Callable

from .scratch_etcd import eventually, free_port


class Relay:
    def __init__(
        self, target_port: int, bytes_per_second: int = 0, *, target: str = "127.0.0.1", address: str = "127.0.0.1"
    ) -> None:
        self.port = free_port()
        self.url = f"http://{address}:{self.port}"
        self.connections = 0
        self.lost_replies = 0
        # Everything that clients have sent, unless the relay is a slow one.
        self.heard = bytearray()
        # Hang up on a connection that has carried this many bytes back.
        self.reply_limit = float("inf")
        self._target = (target, target_port)
        self._rate = bytes_per_second
        self._trap: tuple[bytes, Callable[[], object]] | None = None
        self._closed = threading.Event()
        self._listener = socket.create_server((address, self.port))
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self) -> Relay:
        return self

    def __exit__(self, *details) -> None:
        self._closed.set()
        _hang_up(self._listener)
        self._listener.close()

    def lose_reply(self, marker: bytes, applied: Callable[[], object]) -> None:
        """Pass on the next request that holds `marker`, hold back the reply until `applied()`, and hang up."""
        self._trap = (marker, applied)

    def _accept(self) -> None:
        while not self._closed.is_set():
            try:
                client, _ = self._listener.accept()
            except OSError:
                return
            self.connections += 1
            threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as server:
            muted = threading.Event()
            threading.Thread(target=self._carry_replies, args=(server, client, muted), daemon=True).start()
            try:
                while data := client.recv(65536):
                    if self._rate:
                        self._closed.wait(len(data) / self._rate)
                    else:
                        self.heard += data
                    if self._trap and self._trap[0] in data:
                        (_, applied), self._trap = self._trap, None
                        muted.set()
                        threading.Thread(target=self._cut_once, args=(applied, client), daemon=True).start()
                    server.sendall(data)
            finally:
                _hang_up(server)

    def _cut_once(self, applied: Callable[[], object], client: socket.socket) -> None:
        eventually(applied, "etcd to apply the call")
        self.lost_replies += 1
        _hang_up(client)

    def _carry_replies(self, server: socket.socket, client: socket.socket, muted: threading.Event) -> None:
        carried = 0
        with contextlib.suppress(OSError):
            while carried < self.reply_limit and (data := server.recv(65536)):
                carried += len(data)
                if not muted.is_set():
                    client.sendall(data)
        _hang_up(client)


def _hang_up(sock: socket.socket) -> None:
    with contextlib.suppress(OSError):
        sock.shutdown(socket.SHUT_RDWR)
