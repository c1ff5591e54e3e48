"""The connection to one member: which transport carries it, and logging in when etcd asks for it."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from ..._model.connection import Connection
from ..transports.transport import LOGIN_SECONDS, Message, Transport
from ..wire.errors import EtcdError, SlowLoginError, UnusableTransportError, comes_from_etcd
from .login_guard import require_known_member
from .metrics import Metrics, read_metrics

T = TypeVar("T")

# A login costs a bcrypt hash and a raft entry, and a learner grants none, so a process shares its tokens.
# Each token is kept for all endpoints of its connection. It must never go to another cluster, where the call would
# hang.
_TOKENS: dict[tuple[str, ...], str] = {}
_LOGGING_IN = threading.Lock()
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
        self._may_log_in = not connection.member_ids

    @property
    def transport_name(self) -> str:
        return self._transport.name if self._transport else ""

    def close(self) -> None:
        if self._transport:
            self._transport.close()
        self._transport = None
        self._tokens.clear()

    def read(self, method: str, request: Message, timeout: float | None = None) -> Message:
        """A call that is safe to repeat over the next transport."""
        send = functools.partial(_call, method, request, timeout or self._connection.timeout)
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

    def accepts_login(self, user: str, password: str) -> bool:
        def attempt(transport: Transport) -> None:
            transport.token = ""
            transport.login(user, password, LOGIN_SECONDS)

        try:
            self._over_any(attempt)
        except EtcdError as error:
            if not error.denied:
                raise
            # etcdctl logs in only to make a call, which this user need not be allowed.
            return error.reason == "permission denied"
        return True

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
                self.has_answered = self.has_answered or comes_from_etcd(error.message)
                if self._failures and error.unanswered and not self.has_answered:
                    raise EtcdError(
                        self.endpoint, self._causes(error), unanswered=True, contact=error.contact
                    ) from None
                raise
            else:
                self.has_answered = True
                return result
        fix = "Install etcdctl on this host" if self._connection.transport == "auto" else "Use transport auto"
        unanswered = any(failure.unanswered for failure in self._failures)
        raise UnusableTransportError(self.endpoint, f"{self._causes()}. {fix}", unanswered=unanswered)

    def _causes(self, *more: EtcdError) -> str:
        return "; ".join(failure.message for failure in (*self._failures, *more))

    def _logged_in(self, method: str, send: Callable[[Transport], T], transport: Transport) -> T:
        """Log in only once etcd has denied a call: a login needs quorum, and many calls need no login."""
        user = self._connection.user
        password = self._connection.password
        keys = [
            (transport.name, user, password, endpoint) for endpoint in self._connection.endpoints or [self.endpoint]
        ]
        own = self._tokens.get(method, "")

        def shared() -> str:
            return next((_TOKENS[key] for key in keys if key in _TOKENS), own)

        tried = tuple(dict.fromkeys((own, shared())))
        for token in tried:
            # Another endpoint may have granted the token, and in its place etcdctl sends the password itself.
            if token and not self._may_log_in:
                self._require_known_member(read_metrics(self._connection, self.endpoint))
            transport.token = self._tokens[method] = token
            try:
                return send(transport)
            except EtcdError as error:
                if not (error.denied and user):
                    raise
            self.has_answered = True
        metrics = read_metrics(self._connection, self.endpoint)
        self._require_known_member(metrics)
        if metrics.lacks_leader:
            # etcd would say so only after a long wait, during which no other thread could log in.
            raise EtcdError(self.endpoint, "etcdserver: no leader")
        with _LOGGING_IN:
            if shared() in tried:
                _TOKENS.update(dict.fromkeys(keys, self._login(transport)))
            transport.token = self._tokens[method] = shared()
        try:
            return send(transport)
        except EtcdError as error:
            # The token that another thread got may be one that only its own member takes.
            if error.reason != "invalid auth token":
                raise
        transport.token = self._tokens[method] = self._login(transport)
        return send(transport)

    def _require_known_member(self, metrics: Metrics) -> None:
        require_known_member(self._connection, self.endpoint, metrics)
        self._may_log_in = True

    def _login(self, transport: Transport) -> str:
        transport.token = ""
        seconds = max(self._connection.timeout, LOGIN_SECONDS)
        try:
            return transport.login(self._connection.user, self._connection.password, seconds)
        except EtcdError as error:
            if error.contact != "mute":
                raise
            raise SlowLoginError(
                self.endpoint, f"the login took over {seconds:g} s; raise etcd_timeout", unanswered=True
            ) from None


def _call(method: str, request: Message, timeout: float, transport: Transport) -> Message:
    return transport.call(method, request, timeout)
