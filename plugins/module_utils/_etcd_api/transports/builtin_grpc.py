"""gRPC through the standard library, for a few small calls, such as those that show that a gRPC client is served.

kube-apiserver speaks gRPC, so an answer here proves its address, its certificates and the cluster's identity at once.
The JSON gateway cannot stand in for that, and a control-plane host seldom has etcdctl. Users cannot choose this
transport: it does not stream, or read the text of a refusal.
"""

from __future__ import annotations

import base64
import socket
import ssl
from contextlib import ExitStack
from typing import Any

from ..._base import protobuf
from ..._base.urls import parse_url
from ..._model.accounts import as_bytes
from ..._model.connection import Connection
from ..wire.errors import EtcdError, UnusableTransportError
from ..wire.tls import rejection_cause, tls_context
from .http2 import Http2Channel
from .messages import MESSAGES
from .transport import Message, Transport


class BuiltinGrpc(Transport):
    name = "builtin-grpc"

    def __init__(self, connection: Connection, endpoint: str) -> None:
        self._connection = connection
        self._endpoint = endpoint
        self._sockets = ExitStack()
        self._channel: Http2Channel | None = None

    def call(self, method: str, request: Message, timeout: float) -> Message:
        name = method.split("/")[1]
        try:
            self._channel = self._channel or self._open(timeout)
            reply = self._channel.call(f"/etcdserverpb.{method}", _encoded(f"{name}Request", request), self.token)
            if reply is not None:
                return _decoded(f"{name}Response", reply)
        except (OSError, ValueError) as error:
            self.close()
            raise EtcdError(self._endpoint, _cause(error), unanswered=True) from None
        raise EtcdError(self._endpoint, "it refuses this client, or is not etcd")

    def snapshot(self, path: str, timeout: float) -> None:
        raise UnusableTransportError(self._endpoint, "the built-in gRPC client takes no snapshots")

    def close(self) -> None:
        self._sockets.close()
        self._channel = None

    def _open(self, timeout: float) -> Http2Channel:
        url = parse_url(self._endpoint)
        stream = self._sockets.enter_context(socket.create_connection((url.host, url.port), timeout))
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if url.scheme == "https":
            context = tls_context(self._connection.tls_files)
            context.set_alpn_protocols(["h2"])
            stream = self._sockets.enter_context(context.wrap_socket(stream, server_hostname=url.host))
        return Http2Channel(stream, url.scheme, str(url).partition("://")[2])


def _cause(error: Exception) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted: {rejection_cause(error)}"
    return str(error) if isinstance(error, OSError) else "the answer is not etcd's"


def _encoded(message: str, request: Message) -> bytes:
    parts = []
    for item in MESSAGES[message]:
        given = request.get(item.name)
        if not given:
            continue
        values = given if item.is_list else [given]
        parts += [protobuf.encoded(item.number, _raw(item.kind, value)) for value in values]
    return b"".join(parts)


def _raw(kind: str, value: Any) -> int | bytes:
    if kind in MESSAGES:
        return _encoded(kind, value)
    if kind == "string":
        return as_bytes(value)
    return base64.b64decode(value) if kind == "bytes" else int(value)


def _decoded(message: str, data: bytes) -> Message:
    known = {item.number: item for item in MESSAGES[message]}
    reply: Message = {}
    for number, raw in protobuf.fields(data):
        if number in known:
            item = known[number]
            value = _value(item.kind, raw)
            reply[item.name] = [*reply.get(item.name, ()), value] if item.is_list else value
    return reply


def _value(kind: str, raw: int | bytes) -> Any:
    if isinstance(raw, int) != (kind in ("uint64", "int64", "bool")):
        raise ValueError("a field has the wrong type")
    if isinstance(raw, int):
        return raw
    if kind in MESSAGES:
        return _decoded(kind, raw)
    return base64.b64encode(raw).decode() if kind == "bytes" else raw.decode(errors="replace")
