"""What answers on etcd endpoints when this host dials them with the API server's certificates."""

from __future__ import annotations

import socket
import ssl
import threading
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from .._cluster.model import Member
from .._urls import Url, is_ip, valid_urls
from .grpc import Channel
from .model import ApiServer
from .tls import Tls
from .wanted import address, shares_address

# A serializable count of the key that kube-apiserver's own health check reads.
_HEALTH_READ = b"\x0a\x10/registry/health\x38\x01\x48\x01"


@dataclass(frozen=True)
class Answer:
    cluster_id: str = ""
    is_learner: bool = False
    is_peer_port: bool = False
    members: tuple[Member, ...] = ()
    # The client URL of the member that answered, when the endpoint is only another name for it.
    alias: str = ""
    error: str = ""

    @property
    def serves(self) -> bool:
        return bool(self.cluster_id) and not self.is_learner and not self.is_peer_port


def probe(endpoints: Iterable[str], tls: Tls, timeout: float) -> dict[str, Answer]:
    """Ask all endpoints at once. Sockets and SQL addresses are left out."""
    urls = {endpoint: url for endpoint in endpoints for url in [address(endpoint)] if url}
    answers = dict.fromkeys(urls, Answer(error=f"no answer within {timeout:g} s"))

    def ask(endpoint: str, url: Url) -> None:
        scheme = url.scheme if "://" in endpoint or tls == Tls() else "https"
        try:
            answers[endpoint] = _ask(replace(url, scheme=scheme), tls, timeout)
        except (OSError, ValueError) as error:
            answers[endpoint] = Answer(error=str(error))

    # A name look-up has no time-out of its own, so the threads are ones that can be left behind.
    threads = [threading.Thread(target=ask, args=item, daemon=True) for item in urls.items()]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + timeout
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    settled = dict(answers)
    members = [member for answer in settled.values() for member in answer.members]
    return {name: replace(answer, is_peer_port=_is_peer_port(urls[name], members)) for name, answer in settled.items()}


def identified(server: ApiServer, answers: Mapping[str, Answer]) -> ApiServer:
    """`server` with what the answers say of its endpoints."""

    def cluster(urls: tuple[str, ...]) -> str:
        votes = Counter(answers[url].cluster_id for url in urls if url in answers and answers[url].cluster_id)
        return max(votes, key=votes.__getitem__, default="")

    own = {url: answers[url] for url in sum(server.overrides, server.endpoints) if url in answers}
    return replace(
        server,
        cluster_id=cluster(server.endpoints),
        override_cluster_ids=tuple(map(cluster, server.overrides)),
        dead=tuple(url for url, answer in own.items() if not answer.serves),
        aliases={url: answer.alias for url, answer in own.items() if answer.alias},
    )


def _ask(url: Url, tls: Tls, timeout: float) -> Answer:
    with socket.create_connection((url.host, url.port), timeout) as plain:
        plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if url.scheme == "http":
            return _question(plain, url)
        context = tls.context()
        context.set_alpn_protocols(["h2"])
        try:
            with context.wrap_socket(plain, server_hostname=url.host) as secure:
                return _question(secure, url)
        except ssl.SSLCertVerificationError as error:
            raise OSError(f"its certificate is not trusted: {error.verify_message}") from None


def _question(connection: socket.socket, url: Url) -> Answer:
    channel = Channel(connection, url.scheme, str(url).partition("://")[2])
    status = channel.call("/etcdserverpb.Maintenance/Status")
    # With authentication on, some versions keep the status from all but root.
    reply = status or channel.call("/etcdserverpb.KV/Range", _HEALTH_READ)
    header = next(iter(reply.messages(1)), None) if reply else None
    if not header or not header.number(1):
        return Answer(error="it refuses this client, or is not etcd")
    listing = channel.call("/etcdserverpb.Cluster/MemberList")
    members = tuple(
        Member(f"{item.number(1):x}", "".join(item.texts(2)), item.texts(3), item.texts(4), bool(item.number(5)))
        for item in (listing.messages(2) if listing else ())
    )
    advertised = [text for member in members if member.id == f"{header.number(2):x}" for text in member.client_urls]
    is_learner = bool(status and status.number(10))
    return Answer(f"{header.number(1):x}", is_learner, members=members, alias=_alias(url, advertised))


def _alias(url: Url, advertised: list[str]) -> str:
    """A name with several addresses is a balancer, and a loopback address is a choice. Neither is an alias."""
    candidates = [other for other in valid_urls(advertised) if other.port == url.port]
    if url.is_loopback or url in candidates or not candidates:
        return ""
    mine = _addresses(url.host)
    return next((str(other) for other in candidates if len(mine) == 1 and mine <= _addresses(other.host)), "")


def _addresses(host: str) -> set[str]:
    try:
        return {host} if is_ip(host) else {str(found[4][0]) for found in socket.getaddrinfo(host, None)}
    except OSError:
        return set()


def _is_peer_port(url: Url, members: list[Member]) -> bool:
    """etcd answers gRPC on its peer port too, so only the member list tells the two apart."""
    clients = [text for member in members for text in member.client_urls]
    peers = [text for member in members for text in member.peer_urls]
    if url.port not in {other.port for other in valid_urls(clients)} and url.is_loopback:
        return url.port in {other.port for other in valid_urls(peers)}
    return shares_address([str(url)], clients + peers) and not shares_address([str(url)], clients)
