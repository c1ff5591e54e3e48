"""One kept-alive HTTP connection to a member. It never goes through a proxy and never sends a request twice."""

from __future__ import annotations

import contextlib
import http.client
import select
import socket
import ssl
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.message import Message

from ..._base.urls import parse_url
from ..._model.connection import Connection
from .errors import Contact, EtcdError, UnusableTransportError
from .tls import rejection_cause, tls_context

MAX_BODY = 16 * 2**20


@dataclass(frozen=True)
class Page:
    status: int
    headers: Message
    body: bytes


class _Response(http.client.HTTPResponse):
    def begin(self) -> None:
        # A port that serves gRPC alone greets with an HTTP/2 frame, and resets the connection before any line ends.
        if self.fp.peek(1).startswith(b"\0"):
            raise http.client.BadStatusLine("HTTP/2")
        super().begin()


class Web:
    def __init__(self, connection: Connection, endpoint: str, *, verify: bool = True) -> None:
        url = parse_url(endpoint)
        self.endpoint = endpoint
        self._has_served = False
        self._http = (
            http.client.HTTPSConnection(url.host, url.port, context=tls_context(connection.tls_files, verify=verify))
            if url.scheme == "https"
            else http.client.HTTPConnection(url.host, url.port)
        )
        self._http.response_class = _Response

    def request(
        self, path: str, body: bytes | None, headers: Mapping[str, str], timeout: float, method: str = ""
    ) -> http.client.HTTPResponse:
        """By default GET, or POST if there is a body. Read the response inside `guard()`."""
        method = method or ("GET" if body is None else "POST")
        with self.guard():
            if self._http.sock and _readable(self._http.sock):  # The member has hung up since the last request.
                self.close()
            self._http.timeout = timeout
            if not self._http.sock:
                self._http.connect()
            self._http.sock.settimeout(timeout)
            # A port that hangs up in the middle of the request may have said why.
            with contextlib.suppress(BrokenPipeError, ConnectionResetError):
                self._http.request(method, path, body, dict(headers))
            response = self._http.getresponse()
            self._has_served = True
            return response

    def read(self, response: http.client.HTTPResponse) -> bytes:
        """The body, cut at MAX_BODY."""
        with self.guard():
            body = response.read(MAX_BODY)
            if len(body) == MAX_BODY:
                self.close()
            elif response.length:
                raise http.client.IncompleteRead(body)
            return body

    @contextlib.contextmanager
    def guard(self) -> Iterator[None]:
        """Turn a failure of the network into an EtcdError."""
        try:
            yield
        except (OSError, http.client.HTTPException) as error:
            contact = _contact(error, connected=bool(self._http.sock))
            self.close()
            # Its subclass RemoteDisconnected means that the port hung up, which is another case.
            not_http = type(error) is http.client.BadStatusLine  # pylint: disable=unidiomatic-typecheck
            # A port that serves gRPC alone hangs up, and OpenSSL refuses certificates that Go accepts.
            kind = UnusableTransportError if not_http or (contact == "answered" and not self._has_served) else EtcdError
            cause = "the port does not speak HTTP/1.1" if not_http else _cause(error)
            raise kind(self.endpoint, cause, unanswered=True, contact=contact) from None

    def close(self) -> None:
        self._http.close()


def fetch(connection: Connection, endpoint: str, path: str, *, verify: bool = True) -> Page:
    """GET one of the pages that etcd serves beside its API."""
    with contextlib.closing(Web(connection, endpoint, verify=verify)) as web:
        response = web.request(path, None, {}, connection.timeout)
        return Page(response.status, response.headers, web.read(response))


def knock(endpoint: str, timeout: float) -> None:
    """Raise unless something listens at the endpoint."""
    url = parse_url(endpoint)
    try:
        socket.create_connection((url.host, url.port), timeout).close()
    except OSError as error:
        raise EtcdError(endpoint, _cause(error), unanswered=True, contact=_contact(error, connected=False)) from None


def _readable(sock: socket.socket) -> bool:
    poller = select.poll()
    poller.register(sock, select.POLLIN)
    return bool(poller.poll(0))


def _contact(error: Exception, *, connected: bool) -> Contact:
    if connected:
        return "mute" if isinstance(error, socket.timeout) else "answered"
    return "refused" if isinstance(error, ConnectionError) else "silent"


def _cause(error: Exception) -> str:
    if isinstance(error, socket.timeout):
        return "no answer in time"
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not accepted ({rejection_cause(error)}); check the CA file and the host name"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({error.reason or error}); check the scheme and the client certificate"
    if isinstance(error, (ConnectionResetError, BrokenPipeError, http.client.HTTPException)):
        return "it closed the connection without a complete answer; a wrong scheme or client certificate can cause this"
    return str(getattr(error, "strerror", None) or error).lower()
