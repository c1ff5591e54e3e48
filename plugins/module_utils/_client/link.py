"""The line to one member: which transport carries it, and logging in when etcd asks for it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from .connection import Connection
from .errors import EtcdError, UnusableTransportError, is_etcds
from .transport import Message, Transport

T = TypeVar("T")

# A login costs a bcrypt hash and a raft entry, and a learner grants none, so a process shares its tokens.
_TOKENS: dict[tuple[str, ...], str] = {}
_SNAPSHOT_SILENCE = 30


class Link:
    def __init__(self, connection: Connection, endpoint: str, makers: Sequence[Callable[[], Transport]]) -> None:
        self.endpoint = endpoint
        self.has_answered = False
        self._connection = connection
        self._makers = list(makers)
        self._transport: Transport | None = None
        self._failures: list[str] = []

    @property
    def transport_name(self) -> str:
        return self._transport.name if self._transport else ""

    def close(self) -> None:
        if self._transport:
            self._transport.close()
        self._transport = None

    def read(self, method: str, request: Message) -> Message:
        """A call that is safe to repeat over the next transport."""
        send = functools.partial(_call, method, request, self._connection.timeout)
        return self._over_any(lambda transport: self._logged_in(transport, send))

    def change(self, method: str, request: Message, timeout: float | None = None) -> Message:
        """A call that goes out over one transport only, which a read has shown to work."""
        return self._logged_in(
            self._proven(), functools.partial(_call, method, request, timeout or self._connection.timeout)
        )

    def snapshot(self, path: str) -> None:
        silence = max(self._connection.timeout, _SNAPSHOT_SILENCE)
        self._logged_in(self._proven(), lambda transport: transport.snapshot(path, silence))

    def demands_login(self, method: str, request: Message) -> bool:
        """Whether authentication is on, judged by a read without credentials. etcd 3.3 and 3.4 have no call for it."""
        timeout = self._connection.timeout

        def attempt(transport: Transport) -> None:
            token, transport.token = transport.token, ""
            try:
                transport.call(method, request, timeout)
                if self._connection.client_cert and transport.name != "gateway":
                    # Over gRPC the certificate's name may have served as the user.
                    transport.login("quorate-probe", "none", timeout)
            finally:
                transport.token = token

        try:
            self._over_any(attempt)
        except EtcdError as error:
            if error.denied or error.reason == "authentication is not enabled":
                return error.denied
            raise
        return False

    def _proven(self) -> Transport:
        if not (self._transport and self.has_answered):
            self.read("Maintenance/Status", {})
        assert self._transport
        return self._transport

    def _over_any(self, send: Callable[[Transport], T]) -> T:
        while self._makers:
            try:
                self._transport = self._transport or self._makers[0]()
                result = send(self._transport)
            except UnusableTransportError as error:
                self._failures.append(error.message)
                self.close()
                del self._makers[0]
            except EtcdError as error:
                self.has_answered = self.has_answered or is_etcds(error.message)
                raise
            else:
                self.has_answered = True
                return result
        advice = "Install etcdctl on this host" if self._connection.transport == "auto" else "Use transport auto"
        raise UnusableTransportError(self.endpoint, f"{'; '.join(self._failures)}. {advice}")

    def _logged_in(self, transport: Transport, send: Callable[[Transport], T]) -> T:
        """Log in only once etcd has denied a call: a login needs quorum, and many calls need no login."""
        user, password = self._connection.user, self._connection.password
        key = (transport.name, user, password, *sorted(self._connection.endpoints))
        try:
            return send(transport)
        except EtcdError as error:
            if not (error.denied and user):
                raise
        self.has_answered = True
        if _TOKENS.get(key, transport.token) != transport.token:
            transport.token = _TOKENS[key]
            try:
                return send(transport)
            except EtcdError as error:
                if not error.denied:
                    _TOKENS.pop(key, None)  # Another cluster's token can make a member wait instead of refuse.
                    raise
        transport.token = ""
        transport.token = _TOKENS[key] = transport.login(user, password, self._connection.timeout)
        return send(transport)


def _call(method: str, request: Message, timeout: float, transport: Transport) -> Message:
    return transport.call(method, request, timeout)
