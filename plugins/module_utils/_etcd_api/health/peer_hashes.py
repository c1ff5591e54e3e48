"""Comparing the members' data as etcd's initial corruption check does: at the peer ports, with no login."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial

from ..._base.background import in_background
from ..._base.errors import QuorateError
from ..._base.poll import attempts
from ..._model.connection import Connection
from ..._model.members.cluster import Cluster, Member, patience_for
from ..client.replies import KvHash
from ..wire.web import Web
from .peer_port import verifies_peers

_NEWEST = 0
# A healthy peer has applied the member's newest revision by then.
_CATCH_UP_SECONDS = 2


def differing_peers(
    peer_connection: Connection, cluster: Cluster, member: Member, own_urls: Sequence[str]
) -> list[Member]:
    """A peer that gives no hash of the same revisions is left out, as it does not keep etcd from starting either."""
    peers = [peer for peer in cluster.members if peer.id != member.id and (peer.reachable or peer.unknown)]
    if not peers:
        return []
    ask = partial(_hash_at_any, peer_connection, cluster.id, patience_for(member))
    own = ask(own_urls, _NEWEST)
    if not own:
        return []
    answers = [in_background(partial(ask, peer.peer_urls, own.revision)) for peer in peers]
    differing = []
    for peer, answer in zip(peers, answers):
        found = answer.result()
        if found and found.compact_revision == own.compact_revision and found.value != own.value:
            differing.append(peer)
    return differing


def _hash_at_any(
    peer_connection: Connection, cluster_id: str, timeout: float, urls: Sequence[str], revision: int
) -> KvHash | None:
    for url in urls:
        with suppress(QuorateError), closing(Web(peer_connection, url, verify=verifies_peers(peer_connection))) as web:
            return _hash(web, cluster_id, timeout, revision)
    return None


def _hash(web: Web, cluster_id: str, timeout: float, revision: int) -> KvHash | None:
    request = json.dumps({"revision": revision}).encode()
    for dummy in attempts(_CATCH_UP_SECONDS):
        body = web.read(web.request("/members/hashkv", request, {"X-Etcd-Cluster-ID": cluster_id}, timeout, "GET"))
        if b"future revision" not in body:
            break
    try:
        reply = json.loads(body)
        return KvHash(reply["hash"], reply["header"]["revision"], reply.get("compact_revision", 0))
    except (ValueError, LookupError, TypeError):
        # An error is plain text, and older releases have no such page.
        return None
