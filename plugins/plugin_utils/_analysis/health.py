"""The last word on each member's health, from the views that no single survey has: hosts, hashes and API servers."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._model.cluster import CORRUPT, Cluster, Member
from ...module_utils._model.data_hashes import agreeing, differing
from ...module_utils._model.desired_endpoints import shares_address
from .world import Host, NeedHashes, World


def judged(world: World, cluster: Cluster) -> Cluster:
    _ask_for_hashes(world, cluster)
    cluster = _by_hashes(
        replace(cluster, members=tuple(_by_its_host(world, cluster, member) for member in cluster.members))
    )
    if cluster.has_quorum or not cluster.id:
        return replace(cluster, quorum_evidence="")
    if not any(host.node.cluster and host.node.cluster.id == cluster.id for host in world.seen):
        cluster = replace(cluster, unlisted=len(world.hosts) - len(world.seen))
    evidence = cluster.quorum_evidence or _by_apiservers(world, cluster)
    # Where a quorum lives, voters that cannot be reached are likely to be it.
    members = (replace(member, unknown=True) if evidence and member.silent else member for member in cluster.members)
    return replace(cluster, members=tuple(members), quorum_evidence=evidence)


def _hosts_of(world: World, cluster: Cluster, member: Member) -> list[Host]:
    return [
        host for host in world.seen if (host.node.data.cluster_id, host.node.data.member_id) == (cluster.id, member.id)
    ]


def _ask_for_hashes(world: World, cluster: Cluster) -> None:
    """The leader's host compares the data unasked. It may be out of this run's reach."""
    if world.may_ask_for_hashes and not any(voter.data_hash for voter in cluster.voters):
        usable = (voter for voter in cluster.voters if voter.healthy or voter.error == CORRUPT)
        for host in (host for voter in usable for host in _hosts_of(world, cluster, voter)):
            raise NeedHashes(host.name)


def _by_its_host(world: World, cluster: Cluster, member: Member) -> Member:
    """A process that is frozen, or exits over and over, is sick whatever its ports have shown."""
    failures = [host.node.failure for host in _hosts_of(world, cluster, member) if host.node.failure]
    if member.reachable or not failures:
        return member
    return replace(
        member, unknown=False, silent=False, error="its process is frozen" if "frozen" in failures else member.error
    )


def _by_hashes(cluster: Cluster) -> Cluster:
    wrong, right = differing(cluster), agreeing(cluster)

    def verdict(member: Member) -> Member:
        if member in wrong:
            return replace(member, healthy=False, error="its data differs from the majority's")
        # A corrupt leader raises the alarm against the others.
        if member in right and member.error == CORRUPT and (wrong or not cluster.has_quorum):
            return replace(member, healthy=True, error="")
        return member

    return replace(cluster, members=tuple(map(verdict, cluster.members)))


def _by_apiservers(world: World, cluster: Cluster) -> str:
    urls = [url for member in cluster.members for url in (*member.client_urls, *member.peer_urls)]
    for host in world.servers:
        seen = host.apiserver.sees_quorum
        if cluster.id in seen or ("" in seen and shares_address(host.apiserver.endpoints, urls)):
            return f"the API server on {host.name} sees"
    return ""
