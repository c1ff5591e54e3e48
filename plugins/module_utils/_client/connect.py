"""A client for one member, over the transport that was asked for or the first that works."""

from __future__ import annotations

import functools

from .._errors import QuorateError
from .client import Client
from .connection import Connection
from .errors import EtcdError
from .gateway import Gateway
from .link import Link
from .transport import Transport

__all__ = ["Client", "EtcdError", "connect"]

_TRANSPORTS = ("gateway", "etcdctl", "etcd3")


def connect(connection: Connection, endpoint: str) -> Client:
    """Nothing is sent before the first call. Use the client in a `with` block."""
    if connection.transport not in ("auto", *_TRANSPORTS):
        raise QuorateError(f"There is no transport {connection.transport!r}. Use auto, {', '.join(_TRANSPORTS)}.")
    names = _TRANSPORTS if connection.transport == "auto" else (connection.transport,)
    return Client(Link(connection, endpoint, [functools.partial(_make, name, connection, endpoint) for name in names]))


def _make(name: str, connection: Connection, endpoint: str) -> Transport:
    if name == "etcdctl":
        from .etcdctl import Etcdctl

        return Etcdctl(connection, endpoint)
    if name == "etcd3":
        from .grpc_library import GrpcLibrary

        return GrpcLibrary(connection, endpoint)
    return Gateway(connection, endpoint)
