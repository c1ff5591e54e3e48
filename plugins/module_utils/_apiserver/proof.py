"""Whether a member that has been changed still serves this host's API server."""

from __future__ import annotations

from collections.abc import Sequence

from .._etcd_api.client.connect import connect_as_grpc_client
from .._etcd_api.health.proof import failure_to_serve, lasting_refusal
from .._model.connection import Connection
from .._model.kubernetes.desired_endpoints import address
from .._model.settings.tls_files import TlsFiles
from .probe import as_dialled, probe
from .source import discover

_SECONDS = 2


def apiserver_refusal(
    path: str, endpoints: Sequence[str], advertised: Sequence[str], controls: Sequence[str], write: bool
) -> str:
    """Why the server would not be served, or an empty string."""
    source = discover.require(path)
    connection = Connection(timeout=_SECONDS).with_tls_files(source.tls)

    def failure(endpoint: str) -> str:
        url = address(endpoint)
        if not url:
            return ""
        dialled = str(as_dialled(endpoint, url, source.tls))
        return failure_to_serve(lambda: connect_as_grpc_client(connection, dialled), source.health_key, write=write)

    def ask() -> str:
        # An earlier step of this run may have taken an endpoint away.
        own = sum((urls for dummy, urls in source.flags.overrides), source.flags.endpoints)
        cause = next(filter(None, (failure(endpoint) for endpoint in endpoints if endpoint in own)), "")
        if cause:
            return cause
        causes = [failure(url) for url in advertised]
        if not causes or not all(causes):
            return ""
        # A server that reaches no member at its advertised URL goes through a balancer, or was shut out before.
        if all(map(failure, controls)):
            return ""
        return causes[0]

    return lasting_refusal(ask)


def refusal_of(endpoints: Sequence[str], tls: TlsFiles, health_key: str) -> str:
    """Why no endpoint lets a client with these files in, or an empty string."""

    def ask() -> str:
        answers = probe(endpoints, tls, health_key, _SECONDS).values()
        return "" if any(answer.serves for answer in answers) else next((answer.error for answer in answers), "")

    return lasting_refusal(ask)
