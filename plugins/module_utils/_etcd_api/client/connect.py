"""A client for one member, over the transport that was asked for or the first that works.

With `auto`, the first of these that works is used:

- `gateway` calls etcd's JSON API with Python's standard library. It needs nothing installed, and works almost always.
- `etcdctl` needs that program. It is used if the gateway is turned off, if the port serves only gRPC, if OpenSSL
  rejects the server certificate, or if that certificate lacks the usage `clientAuth`. It is also used if authentication
  is on and the client certificate has a common name.
- `etcd3` needs the Python library of that name. It is meant for an execution environment that has no etcdctl.

`etcd3` is not the default, for two reasons. The collection installs no Python packages on managed hosts. And the
library's message definitions are older than learners, so the collection must declare the missing ones at run time.

An API server's endpoints are tested over gRPC, because that is the protocol that the API server uses. For this the same
client has a small built-in transport. It also resets a lost password, grants leases, and registers a
moved member's peer URLs. You cannot select it.
"""

from __future__ import annotations

import functools

from ..._base.errors import QuorateError
from ..._model.connection import Connection
from ..transports.gateway import Gateway
from ..transports.transport import Transport
from .client import Client
from .link import Link

_TRANSPORTS = ("gateway", "etcdctl", "etcd3")


def connect(connection: Connection, endpoint: str) -> Client:
    """Nothing is sent before the first call. Use the client in a `with` block."""
    if connection.transport not in ("auto", *_TRANSPORTS):
        raise QuorateError(f"There is no transport {connection.transport!r}. Use auto, {', '.join(_TRANSPORTS)}.")
    names = _TRANSPORTS if connection.transport == "auto" else (connection.transport,)
    return Client(Link(connection, endpoint, [functools.partial(_make, name, connection, endpoint) for name in names]))


def _make(name: str, connection: Connection, endpoint: str) -> Transport:
    if name == "etcdctl":
        from ..transports.etcdctl import Etcdctl

        return Etcdctl(connection, endpoint)
    if name == "etcd3":
        from ..transports.grpc_library import GrpcLibrary

        return GrpcLibrary(connection, endpoint)
    return Gateway(connection, endpoint)


def connect_as_grpc_client(connection: Connection, endpoint: str) -> Client:
    """A client that sees the member as kube-apiserver does. It reads, and can make a few small changes."""
    from ..transports.builtin_grpc import BuiltinGrpc

    return Client(Link(connection, endpoint, [functools.partial(BuiltinGrpc, connection, endpoint)]))
