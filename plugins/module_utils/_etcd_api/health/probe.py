"""Asking one URL which member is behind it and how that member is."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from ..._base.errors import QuorateError
from ..._base.poll import attempts
from ..._model.connection import Connection
from ..client.client import Client
from ..client.connect import connect
from ..client.metrics import read_metrics
from ..client.replies import Listing, Status
from ..wire.errors import LEADER_CHANGED, EtcdError, SlowLoginError, UnusableTransportError

# Long enough for a hand-over of the leadership, during which members know no leader.
_LEADERLESS_SECONDS = 0.5


@dataclass(frozen=True)
class Probe:
    url: str
    status: Status | None = None
    healthy: bool = False
    error: str = ""
    denied: str = ""
    # It gave a status, and something other than its health kept it from serving a read.
    unknown: bool = False
    # A voter's member list. It is current if the voter is healthy.
    listing: Listing | None = None


def probe(connection: Connection, url: str, cluster_id: str) -> Probe:
    try:
        with connect(connection, url) as client:
            return _probe(connection, client, cluster_id)
    except QuorateError as error:
        return Probe(url, error=str(error))


def _probe(connection: Connection, client: Client, cluster_id: str) -> Probe:
    for dummy in attempts(_LEADERLESS_SECONDS):
        status = _status(connection, client)
        if status.has_leader:
            break
    found = Probe(client.endpoint, status)
    if status.cluster_id not in ("", cluster_id):
        return found
    if not status.has_leader:
        return dataclasses.replace(found, error="it knows no leader")
    if status.is_learner:
        return dataclasses.replace(found, healthy=True)
    error = _read(client)
    if error and error.reason == "rpc not supported for learner":
        # The status came from its metrics, which do not say so of a learner that began from a snapshot.
        return dataclasses.replace(found, status=dataclasses.replace(status, is_learner=True), healthy=True)
    if error and error.unanswered:
        # An election drops the reads that are under way.
        found = dataclasses.replace(found, status=_status(connection, client))
        if _has_new_leader(error, status, found.status):
            error = _read(client)
    if isinstance(error, UnusableTransportError) and not error.unanswered:
        return dataclasses.replace(found, error=str(error), denied=str(error), unknown=True)
    is_read_unanswered = error is not None and error.unanswered and not error.denied
    # A status without a cluster ID has come from the member's metrics, which say that it has a leader.
    only_metrics_answered = is_read_unanswered and not status.cluster_id
    if isinstance(error, SlowLoginError) or only_metrics_answered:
        return dataclasses.replace(found, error=str(error), unknown=True)
    # etcd checks credentials and the CORRUPT alarm only after a quorum has confirmed the read.
    if error and not (error.denied or error.reason == "corrupt cluster"):
        return dataclasses.replace(found, error=f"it serves no linearizable read: {error.message}")
    denied = str(error) if error and error.denied else ""
    return dataclasses.replace(found, healthy=True, denied=denied, listing=_listing(client))


def _has_new_leader(error: EtcdError, before: Status, after: Status | None) -> bool:
    """The term in a status is that of the last applied entry, so it can still be the old one just after an election."""
    if not after or not after.has_leader:
        return False
    return error.reason == LEADER_CHANGED or after.raft_term != before.raft_term


def _status(connection: Connection, client: Client) -> Status:
    try:
        status = client.status()
    except EtcdError:
        # Newer versions want a login even for this, which neither a learner nor a member without quorum grants.
        from_metrics = read_metrics(connection, client.endpoint).status() if client.has_answered else None
        if from_metrics is None:
            raise
        return from_metrics
    if status.db_size_in_use:
        return status
    return dataclasses.replace(status, db_size_in_use=read_metrics(connection, client.endpoint).db_size_in_use)


def _read(client: Client) -> EtcdError | None:
    try:
        client.revision()
    except EtcdError as error:
        return error
    return None


def _listing(client: Client) -> Listing | None:
    try:
        return client.members()
    except EtcdError:
        return None
