"""The line to one member: which transport carries it, and logging in when etcd asks for it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from .._model.connection import Connection
from .errors import EtcdError, UnusableTransportError, is_etcds
from .transports.transport import Message, Transport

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
        self._failures: list[EtcdError] = []
        # The token for each method that etcd has denied without one.
        self._tokens: dict[str, str] = {}

    @property
    def transport_name(self) -> str:
        return self._transport.name if self._transport else ""

    def close(self) -> None:
        if self._transport:
            self._transport.close()
        self._transport = None
        self._tokens.clear()

    def read(self, method: str, request: Message) -> Message:
        """A call that is safe to repeat over the next transport."""
        send = functools.partial(_call, method, request, self._connection.timeout)
        return self._over_any(functools.partial(self._logged_in, method, send))

    def change(self, method: str, request: Message, timeout: float | None = None) -> Message:
        """A call that is never repeated if it may have been applied."""
        if not (self._transport and self.has_answered):
            self.read("Maintenance/Status", {})  # Finds a transport that works.
        send = functools.partial(_call, method, request, timeout or self._connection.timeout)
        return self._over_any(functools.partial(self._logged_in, method, send), repeatable=False)

    def snapshot(self, path: str) -> None:
        silence = max(self._connection.timeout, _SNAPSHOT_SILENCE)
        self._over_any(functools.partial(self._logged_in, "Snapshot", lambda way: way.snapshot(path, silence)))

    def demands_login(self, method: str, request: Message) -> bool:
        """Whether authentication is on, judged by a read without credentials. etcd 3.3 and 3.4 have no call for it."""
        timeout = self._connection.timeout

        def attempt(transport: Transport) -> None:
            transport.token = ""
            transport.call(method, request, timeout)
            if self._connection.client_cert:  # Its CommonName may have served as the user.
                transport.login("quorate-probe", "none", timeout)

        try:
            self._over_any(attempt)
        except EtcdError as error:
            if error.denied or error.reason == "authentication is not enabled":
                return error.denied
            raise
        return False

    def _over_any(self, send: Callable[[Transport], T], *, repeatable: bool = True) -> T:
        while self._makers:
            try:
                self._transport = self._transport or self._makers[0]()
                result = send(self._transport)
            except UnusableTransportError as error:
                if error.unanswered and not repeatable:
                    raise
                self._failures.append(error)
                self.close()
                del self._makers[0]
            except EtcdError as error:
                self.has_answered = self.has_answered or is_etcds(error.message)
                raise
            else:
                self.has_answered = True
                return result
        advice = "Install etcdctl on this host" if self._connection.transport == "auto" else "Use transport auto"
        causes = "; ".join(failure.message for failure in self._failures)
        unanswered = any(failure.unanswered for failure in self._failures)
        raise UnusableTransportError(self.endpoint, f"{causes}. {advice}", unanswered=unanswered)

    def _logged_in(self, method: str, send: Callable[[Transport], T], transport: Transport) -> T:
        """Log in only once etcd has denied a call: a login needs quorum, and many calls need no login."""
        user, password = self._connection.user, self._connection.password
        key = (transport.name, user, password, *sorted(self._connection.endpoints))
        for token in dict.fromkeys((self._tokens.get(method, ""), _TOKENS.get(key, self._tokens.get(method, "")))):
            transport.token = self._tokens[method] = token
            try:
                return send(transport)
            except EtcdError as error:
                if not (error.denied and user):
                    raise
            self.has_answered = True
        transport.token = ""
        token = transport.login(user, password, self._connection.timeout)
        transport.token = self._tokens[method] = _TOKENS[key] = token
        return send(transport)


def _call(method: str, request: Message, timeout: float, transport: Transport) -> Message:
    return transport.call(method, request, timeout)
