"""A cluster as the modules return it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from ..._base.errors import QuorateError
from ..._base.outcome import Outcome
from ..._base.plain import to_plain
from ..._base.urls import parse_url
from ..._model.connection import Connection
from ..._model.members.cluster import Cluster, Member
from .cluster_warnings import cluster_warnings
from .survey import survey


def cluster_info(connection: Connection, *, peer_urls: Sequence[str] = ()) -> Outcome:
    cluster = survey(connection, peer_urls=[str(parse_url(url)) for url in peer_urls])
    if cluster.denied:
        raise QuorateError(cluster.denied)
    leader = cluster.member(cluster.leader)
    return Outcome(
        warnings=cluster_warnings(connection, cluster),
        values={
            "cluster_id": cluster.id,
            "leader": member_values(cluster, leader) if leader else None,
            "has_quorum": cluster.quorum == "yes",
            "quorum": cluster.quorum,
            "healthy": all(member.healthy for member in cluster.members) and not cluster.alarms,
            "spare_failures": cluster.spare_failures,
            "endpoints": sorted(cluster.endpoints),
            "alarms": cluster.alarms,
            "members": members_values(cluster),
        },
    )


def member_values(cluster: Cluster, member: Member) -> dict[str, Any]:
    return {**to_plain(member), "started": member.started, "is_leader": bool(member.id) and member.id == cluster.leader}


def members_values(cluster: Cluster) -> list[dict[str, Any]]:
    return [member_values(cluster, member) for member in _in_order(cluster.members)]


def members_text(members: Iterable[Member]) -> str:
    """One line for each member, for a diff."""
    return "".join(
        f"{member.name or '(unstarted)'} {'learner' if member.is_learner else 'voter'} {','.join(member.peer_urls)}\n"
        for member in _in_order(members)
    )


def _in_order(members: Iterable[Member]) -> list[Member]:
    return sorted(members, key=lambda member: (not member.started, member.name, member.id))
