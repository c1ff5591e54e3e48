"""As much of HTTP/2 as a few small gRPC calls take."""

from __future__ import annotations

import socket
import struct

_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
# The types of frames.
_DATA = 0
_HEADERS = 1
_RESET = 3
_SETTINGS = 4
_GO_AWAY = 7
# The flags of frames.
_END_STREAM = _ACK = 1
_END_HEADERS = 4
# HTTP/2 lets a server send this much without being asked for more. A status or a member list is far smaller.
_WINDOW = 65535


class Http2Channel:
    """Unary calls on a connected socket, one after another. Raises OSError when the peer does not speak gRPC."""

    def __init__(self, connection: socket.socket, scheme: str, authority: str) -> None:
        self._connection = connection
        self._scheme = scheme
        self._authority = authority
        self._stream = -1
        connection.sendall(_PREFACE + _frame(_SETTINGS, 0, 0, b""))
        # A multiplexing listener reads the request before it answers, so nothing is awaited here.

    def call(self, method: str, request: bytes, token: str = "") -> bytes | None:
        """The reply, or None when the server refuses the call."""
        self._stream += 2
        headers = {
            ":method": "POST",
            ":scheme": self._scheme,
            ":path": method,
            ":authority": self._authority,
            "content-type": "application/grpc",
            "te": "trailers",
            **({"token": token} if token else {}),
        }
        block = b"".join(b"\0" + _string(name) + _string(value) for name, value in headers.items())
        self._connection.sendall(
            _frame(_HEADERS, _END_HEADERS, self._stream, block)
            + _frame(_DATA, _END_STREAM, self._stream, struct.pack(">BI", 0, len(request)) + request)
        )
        body = self._reply()
        if body and (body[:1] != b"\0" or int.from_bytes(body[1:5], "big") != len(body) - 5):
            raise OSError("the answer is not gRPC")
        return body[5:] if body else None

    def _reply(self) -> bytes:
        body = b""
        for dummy in range(100):
            size, kind, flags, stream = struct.unpack(">3sBBI", self._read(9))
            if int.from_bytes(size, "big") > _WINDOW or kind == _GO_AWAY:
                break
            payload = self._read(int.from_bytes(size, "big"))
            if kind == _SETTINGS and not flags & _ACK:
                self._connection.sendall(_frame(_SETTINGS, _ACK, 0, b""))
            if stream != self._stream:
                continue
            if kind == _DATA:
                body += payload
            ends_stream = kind in (_DATA, _HEADERS) and flags & _END_STREAM
            if kind == _RESET or ends_stream:
                return body
        raise OSError("the answer is not gRPC")

    def _read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            more = self._connection.recv(size - len(data))
            if not more:
                raise OSError("the connection was closed")
            data += more
        return data


def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def _string(text: str) -> bytes:
    """An HPACK string. From 127 bytes on, the rest of its length follows in groups of seven bits."""
    data = text.encode()
    if len(data) < 127:
        return bytes([len(data)]) + data
    length = [127]
    rest = len(data) - 127
    while rest >= 128:
        length.append(rest % 128 + 128)
        rest //= 128
    return bytes([*length, rest]) + data
