"""Judging a member by its peer port, where it advertises no client URL that another host can use.

At an address such as 127.0.0.1 each host finds its own member, so an answer there says nothing of the others.
"""

from __future__ import annotations

from dataclasses import dataclass

from ..._base.errors import QuorateError
from ..._base.network.routes import route_to
from ..._base.urls import Url, is_loopback, remote_urls, valid_urls
from ..._model.connection import Connection
from ..._model.members.cluster import Cluster, Member
from ..._model.versions import minor
from ..client.metrics import read_metrics
from ..wire.errors import EtcdError
from ..wire.web import fetch
from .listing import listing_at_peer_port

# From etcd 3.5 on, this page is served only after a linearizable read.
_DOWNGRADE_PAGE = "/downgrade/enabled"
_CONNECTED_PEERS = "etcd_network_active_peers"
_COUNTS_CONNECTED_PEERS = (3, 4)


@dataclass(frozen=True)
class PeerPortAnswer:
    # This completes a sentence about the member.
    remark: str
    # Something runs there that may be the member.
    may_run: bool = False
    # It is shown to take part in the cluster, so it keeps quorum while another member is away.
    votes: bool = False
    # Its host does not even refuse a connection.
    silent: bool = False


def has_only_a_peer_port(member: Member) -> bool:
    """Whether the peer port is the only place where this host can find the member."""
    if not member.started or remote_urls(member.client_urls):
        return False
    peers = valid_urls(remote_urls(member.peer_urls))
    return bool(peers) and not any(map(_is_this_host, peers))


def ask_peer_port(
    connection: Connection, peer_connection: Connection, cluster: Cluster, member: Member
) -> PeerPortAnswer:
    answers = [_ask(connection, peer_connection, cluster, member, url) for url in remote_urls(member.peer_urls)]
    return max(answers, key=lambda answer: (answer.votes, answer.may_run, not answer.silent))


def _is_this_host(url: Url) -> bool:
    """A host reaches its own address from that same address."""
    route = route_to(url)
    return route is not None and (route.source == route.target or is_loopback(route.source))


def _ask(
    connection: Connection, peer_connection: Connection, cluster: Cluster, member: Member, url: str
) -> PeerPortAnswer:
    try:
        listing = listing_at_peer_port(peer_connection, url, verify=verifies_peers(peer_connection))
    except QuorateError as error:
        # A fault in this host's own files says nothing of the member.
        contact = error.contact if isinstance(error, EtcdError) else "answered"
        remark = f"its peer port gives no member list ({str(error).rstrip('.')})"
        return PeerPortAnswer(remark, may_run=contact == "answered", silent=contact == "silent")
    # A founder that was wiped has its old IDs again, and only its member list differs.
    is_alone = len(listing.members) == 1 and len(cluster.members) > 1
    if listing.cluster_id != cluster.id or is_alone:
        return PeerPortAnswer(f"another cluster answers at {url}")
    if not cluster.has_quorum:
        return PeerPortAnswer("only its peer port answers", may_run=True)
    if _takes_part(connection, peer_connection, cluster, member, url):
        return PeerPortAnswer("its peer port shows that it is part of the quorum", may_run=True, votes=True)
    return PeerPortAnswer("its peer port does not show that it is part of the quorum", may_run=True)


def verifies_peers(peer_connection: Connection) -> bool:
    """Members that have no CA for their peers, as with --peer-auto-tls, do not verify each other either."""
    return bool(peer_connection.ca_cert)


def has_downgrade_enabled(peer_connection: Connection, url: str) -> bool:
    """etcd 3.5 tells this nowhere else. The answer is no if the port gives none."""
    try:
        page = fetch(peer_connection, url, _DOWNGRADE_PAGE, verify=False)
    except QuorateError:
        return False
    return page.status == 200 and page.body.strip() == b"true"


def _takes_part(
    connection: Connection, peer_connection: Connection, cluster: Cluster, member: Member, url: str
) -> bool:
    try:
        status = fetch(peer_connection, url, _DOWNGRADE_PAGE, verify=verifies_peers(peer_connection)).status
    except QuorateError:
        return False
    if status != 404:
        return status == 200
    # An older etcd has no such page, so a healthy voter is asked whether it is connected to the member.
    voter = cluster.healthy_voters[0]
    if minor(voter.version) < _COUNTS_CONNECTED_PEERS:
        # The member list is all that such a version can show.
        return True
    metrics = read_metrics(connection, voter.endpoint)
    return bool(metrics.number(f'{_CONNECTED_PEERS}{{Local="{voter.id}",Remote="{member.id}"}}'))
