"""What a way of talking to etcd must offer."""

from __future__ import annotations

import abc
from typing import Any, Dict

# A request or a reply, with the field names of etcd's gRPC API. Bytes are base64, a number may be a decimal
# string, and a field that is zero may be missing.
Message = Dict[str, Any]
# etcd checks a password with bcrypt, which is slow by design, and slower on a busy host.
LOGIN_SECONDS = 60


class Transport(abc.ABC):
    """Calls to one member. Every failure is an EtcdError, and no call is ever sent twice."""

    name: str
    # The login token, which is sent with every call once the client has set it.
    token = ""

    @abc.abstractmethod
    def call(self, method: str, request: Message, timeout: float) -> Message:
        """Call a gRPC method, named as in "Cluster/MemberList"."""

    @abc.abstractmethod
    def snapshot(self, path: str, timeout: float) -> None:
        """Stream the member's database, with its checksum, into a file. `timeout` bounds a silence."""

    def login(self, user: str, password: str, timeout: float) -> str:
        return str(self.call("Auth/Authenticate", {"name": user, "password": password}, timeout)["token"])

    @abc.abstractmethod
    def close(self) -> None:
        """Let go of the connection."""
