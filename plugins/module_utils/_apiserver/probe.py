"""What answers on etcd endpoints when this host dials them with the API server's certificates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from typing import TypeVar

from .._base.background import in_background
from .._base.errors import QuorateError
from .._base.network.dns import resolve
from .._base.urls import Url, valid_urls
from .._etcd_api.client.connect import connect_as_grpc_client
from .._etcd_api.wire.errors import EtcdError
from .._model.connection import Connection
from .._model.kubernetes.apiserver import ApiServer
from .._model.kubernetes.desired_endpoints import address, shares_address
from .._model.members.cluster import Member
from .._model.settings.tls_files import TlsFiles

T = TypeVar("T")


@dataclass(frozen=True)
class EndpointAnswer:
    cluster_id: str = ""
    is_learner: bool = False
    is_peer_port: bool = False
    has_leader: bool = False
    members: tuple[Member, ...] = ()
    # The client URL of the member that answered, when the endpoint is only another name for it.
    alias: str = ""
    error: str = ""

    @property
    def serves(self) -> bool:
        return bool(self.cluster_id) and not self.is_learner and not self.is_peer_port


def probe(endpoints: Iterable[str], tls: TlsFiles, health_key: str, timeout: float) -> dict[str, EndpointAnswer]:
    """Ask all endpoints at once. Sockets and SQL addresses are left out."""
    urls = {}
    for endpoint in endpoints:
        url = address(endpoint)
        if url:
            urls[endpoint] = url
    connection = Connection(timeout=timeout).with_tls_files(tls)

    def ask(endpoint: str, url: Url) -> Future[EndpointAnswer]:
        return in_background(lambda: _ask(connection, as_dialled(endpoint, url, tls), health_key))

    asked = {endpoint: ask(endpoint, url) for endpoint, url in urls.items()}
    # A name look-up has no time-out of its own.
    done, dummy = wait(asked.values(), timeout)
    silent = EndpointAnswer(error=f"no answer within {timeout:g} s")
    settled = {endpoint: answer.result() if answer in done else silent for endpoint, answer in asked.items()}
    members = [member for answer in settled.values() for member in answer.members]
    return {name: replace(answer, is_peer_port=_is_peer_port(urls[name], members)) for name, answer in settled.items()}


def as_dialled(endpoint: str, url: Url, tls: TlsFiles) -> Url:
    """An endpoint with no scheme uses TLS if the server has files for it."""
    return url if "://" in endpoint or tls == TlsFiles() else replace(url, scheme="https")


def identified(server: ApiServer, answers: Mapping[str, EndpointAnswer]) -> ApiServer:
    """`server` with what the answers say of its endpoints."""

    def cluster(urls: tuple[str, ...]) -> str:
        votes = Counter(answers[url].cluster_id for url in urls if url in answers and answers[url].cluster_id)
        return max(votes, key=votes.__getitem__, default="")

    own = {url: answers[url] for url in sum(server.overrides, server.endpoints) if url in answers}
    return replace(
        server,
        cluster_id=cluster(server.endpoints),
        override_cluster_ids=tuple(map(cluster, server.overrides)),
        sees_quorum=tuple(sorted({answer.cluster_id for answer in own.values() if answer.has_leader})),
        dead=tuple(url for url, answer in own.items() if not answer.serves),
        refusals={url: answer.error for url, answer in own.items() if answer.error},
        aliases={url: answer.alias for url, answer in own.items() if answer.alias},
    )


def _ask(connection: Connection, url: Url, health_key: str) -> EndpointAnswer:
    try:
        with connect_as_grpc_client(connection, str(url)) as client:
            # With authentication on, some versions keep the status from all but root.
            status = _unless_refused(client.status) or client.identity(health_key)
            listing = _unless_refused(client.members)
    except QuorateError as error:
        return EndpointAnswer(error=error.message if isinstance(error, EtcdError) else str(error).rstrip("."))
    if not status.cluster_id:
        return EndpointAnswer(error="it is not etcd")
    members = listing.members if listing else ()
    advertised = [text for member in members if member.id == status.member_id for text in member.client_urls]
    return EndpointAnswer(
        status.cluster_id,
        status.is_learner,
        has_leader=status.has_leader,
        members=members,
        alias=_alias(url, advertised),
    )


def _unless_refused(call: Callable[[], T]) -> T | None:
    try:
        return call()
    except EtcdError as error:
        if error.unanswered:
            raise
        return None


def _alias(url: Url, advertised: list[str]) -> str:
    """Return the advertised URL for which `url` is only another name, or an empty string.

    A name with several addresses is a load balancer, and a loopback address was chosen on purpose. Neither is an alias.
    """
    # A port may serve both schemes, and advertise one.
    candidates = [replace(other, scheme=url.scheme) for other in valid_urls(advertised) if other.port == url.port]
    if url.is_loopback or url in candidates or not candidates:
        return ""
    addresses = set(resolve(url.host))
    if len(addresses) != 1:
        return ""
    return next((str(other) for other in candidates if addresses <= set(resolve(other.host))), "")


def _is_peer_port(url: Url, members: list[Member]) -> bool:
    """etcd answers gRPC on its peer port too, so only the member list tells the two apart."""
    clients = [text for member in members for text in member.client_urls]
    peers = [text for member in members for text in member.peer_urls]
    if url.port not in {other.port for other in valid_urls(clients)} and url.is_loopback:
        return url.port in {other.port for other in valid_urls(peers)}
    return shares_address([str(url)], clients + peers) and not shares_address([str(url)], clients)
