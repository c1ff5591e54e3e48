"""Leases with a chosen ID and no key. Hosts can signal each other with them, and the revision does not move.

etcdctl cannot choose a lease's ID, and the gateway may be off. So these calls go over the built-in gRPC transport.
"""

from __future__ import annotations

from contextlib import closing, suppress

from ..._model.connection import Connection
from ..transports.builtin_grpc import BuiltinGrpc
from ..transports.transport import Message
from ..wire.errors import EtcdError
from .login_guard import require_known_member
from .metrics import read_metrics


class Leases:
    """A call that no endpoint serves raises EtcdError."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._tokens: dict[str, str] = {}

    def grant(self, lease_id: int, seconds: int) -> bool:
        """Return False if the lease exists already."""
        try:
            self._call("Lease/LeaseGrant", {"ID": lease_id, "TTL": seconds})
        except EtcdError:
            if self.age(lease_id) is None:
                raise
            return False
        return True

    def age(self, lease_id: int) -> int | None:
        """Seconds since it was granted or renewed, or None where there is no such lease."""
        reply = self._call("Lease/LeaseTimeToLive", {"ID": lease_id})
        return reply["grantedTTL"] - reply.get("TTL", 0) if reply.get("grantedTTL") else None

    def renew(self, lease_id: int) -> None:
        with suppress(EtcdError):
            self._call("Lease/LeaseKeepAlive", {"ID": lease_id})

    def revoke(self, lease_id: int) -> None:
        """A failure is ignored, because the lease expires by itself."""
        with suppress(EtcdError):
            if self.age(lease_id) is not None:
                self._call("Lease/LeaseRevoke", {"ID": lease_id})

    def _call(self, method: str, request: Message) -> Message:
        failure = EtcdError("etcd", "there is no endpoint")
        for endpoint in self._connection.endpoints:
            try:
                return self._call_at(endpoint, method, request)
            except EtcdError as error:
                failure = error
        raise failure

    def _call_at(self, endpoint: str, method: str, request: Message) -> Message:
        """The transport does not tell why a call is refused, so a login is tried after any refusal."""
        connection = self._connection
        with closing(BuiltinGrpc(connection, endpoint)) as transport:
            transport.token = self._tokens.get(endpoint, "")
            try:
                return transport.call(method, request, connection.timeout)
            except EtcdError as error:
                if error.unanswered or not connection.user:
                    raise
            require_known_member(connection, endpoint, read_metrics(connection, endpoint))
            transport.token = ""
            self._tokens[endpoint] = transport.login(connection.user, connection.password, connection.timeout)
            transport.token = self._tokens[endpoint]
            return transport.call(method, request, connection.timeout)
