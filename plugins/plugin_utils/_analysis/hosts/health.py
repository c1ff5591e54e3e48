"""Each member's health, corrected by what no single survey sees: the hosts, the data hashes and the API servers."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._model.kubernetes.desired_endpoints import shares_address
from ....module_utils._model.members.cluster import CORRUPT, Cluster, Member
from ....module_utils._model.members.data_hashes import agreeing, differing
from .world import Host, NeedHashes, World


def judged(world: World, cluster: Cluster) -> Cluster:
    _ask_for_hashes(world, cluster)
    cluster = replace(cluster, members=tuple(_corrected_by_host(world, cluster, member) for member in cluster.members))
    cluster = _corrected_by_hashes(cluster)
    if cluster.has_quorum or not cluster.id:
        return replace(cluster, quorum_evidence="")
    if not any(host.node.cluster and host.node.cluster.id == cluster.id for host in world.seen):
        cluster = replace(cluster, unlisted=len(world.hosts) - len(world.seen))
    evidence = cluster.quorum_evidence or _by_apiservers(world, cluster)
    # If there is a quorum, the voters that do not answer are likely to be the ones that form it.
    members = (replace(member, unknown=True) if evidence and member.silent else member for member in cluster.members)
    return replace(cluster, members=tuple(members), quorum_evidence=evidence)


def _hosts_of(world: World, cluster: Cluster, member: Member) -> list[Host]:
    return [
        host for host in world.seen if (host.node.data.cluster_id, host.node.data.member_id) == (cluster.id, member.id)
    ]


def _ask_for_hashes(world: World, cluster: Cluster) -> None:
    """The leader's host compares the data by itself. If this run got no hashes from it, another host must do that."""
    if not world.may_ask_for_hashes or any(voter.data_hash for voter in cluster.voters):
        return
    for voter in cluster.voters:
        if voter.healthy or voter.error == CORRUPT:
            hosts = _hosts_of(world, cluster, voter)
            if hosts:
                raise NeedHashes(hosts[0].name)


def _corrected_by_host(world: World, cluster: Cluster, member: Member) -> Member:
    """A member whose process is frozen, or exits over and over, is known to be unhealthy, and not just unknown."""
    failures = [host.node.failure for host in _hosts_of(world, cluster, member) if host.node.failure]
    if member.reachable or not failures:
        return member
    error = "its process is frozen" if "frozen" in failures else member.error
    return replace(member, unknown=False, silent=False, error=error)


def _corrected_by_hashes(cluster: Cluster) -> Cluster:
    wrong = differing(cluster)
    right = agreeing(cluster)
    # A corrupt leader raises the alarm against the others, so the alarm may name a member whose data is right.
    alarm_may_be_false = wrong or not cluster.has_quorum

    def corrected(member: Member) -> Member:
        if member in wrong:
            return replace(member, healthy=False, error="its data differs from the majority's")
        if member in right and member.error == CORRUPT and alarm_may_be_false:
            return replace(member, healthy=True, error="")
        return member

    return replace(cluster, members=tuple(map(corrected, cluster.members)))


def _by_apiservers(world: World, cluster: Cluster) -> str:
    """The evidence of a quorum that an API server gives, or an empty string."""
    urls = [url for member in cluster.members for url in (*member.client_urls, *member.peer_urls)]
    for host in world.servers:
        seen = host.apiserver.sees_quorum
        # An empty ID means that the server only reports that its etcd works.
        if cluster.id in seen or ("" in seen and shares_address(host.apiserver.endpoints, urls)):
            return f"the API server on {host.name} sees"
    return ""
