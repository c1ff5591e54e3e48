"""Which cluster the hosts are about, where their data and their views disagree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...module_utils._apiserver.wanted import uses_cluster
from ...module_utils._cluster.model import Cluster, Member
from ...module_utils._urls import split_list, valid_urls
from .identity import PEER_URLS
from .world import Host, World


@dataclass(frozen=True)
class Claim:
    """One cluster, and the hosts that hold its data."""

    cluster: Cluster
    hosts: tuple[Host, ...]

    @property
    def is_lone(self) -> bool:
        return len(self.hosts) <= 1 and len(self.cluster.members) <= 1

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(url for member in self.cluster.members for url in (*member.client_urls, *member.peer_urls))


def find_claims(world: World) -> tuple[Claim | None, tuple[Claim, ...]]:
    """The group's cluster, and the other clusters that are no mere lone joiners and so must stop a run."""
    claims = _claims(world.seen)
    if len(claims) <= 1:
        return next(iter(claims), None), ()
    restores = [host.node.record.restore for host in world.seen if host.node.record.restore]
    replaced = {old for restore in restores for old in restore.replaces.split(",")}

    def used(claim: Claim) -> bool:
        servers = (server.apiserver for server in world.servers)
        return any(uses_cluster(server, cluster_id=claim.cluster.id, member_urls=claim.urls) for server in servers)

    tests: tuple[Callable[[Claim], bool], ...] = (
        lambda claim: claim.cluster.id not in replaced,
        lambda claim: not claim.is_lone,
        used,
        lambda claim: not all(url.is_loopback for url in valid_urls(claim.urls)),
        lambda claim: not all(host.wishes.reset_stale_data for host in claim.hosts),
    )
    best = claims
    for test in tests:
        best = [claim for claim in best if test(claim)] or best
    others = [claim for claim in claims if claim is not best[0] and claim.cluster.id not in replaced]
    return best[0], tuple(claim for claim in others if claim in best or not claim.is_lone or used(claim))


def _claims(hosts: Sequence[Host]) -> list[Claim]:
    holders: dict[tuple[str, str], list[Host]] = {}
    for host in hosts:
        data = host.node.data
        if data.cluster_id and not data.disposable:
            holders.setdefault((data.cluster_id, host.name if _stands_alone(host, hosts) else ""), []).append(host)
    claims = [
        Claim(_merged(key[0], group, hosts if not key[1] else group), tuple(group)) for key, group in holders.items()
    ]
    # A host with no data may still see the cluster that its configuration names.
    for host in hosts:
        view = host.node.cluster
        known = {claim.cluster.id for claim in claims}
        if view and view.id not in known and not host.node.data.exists and any(m.client_urls for m in view.members):
            claims.append(Claim(view, ()))
    return claims


def _stands_alone(host: Host, hosts: Sequence[Host]) -> bool:
    """IDs are hashes of URL and token, so two clusters may share them: localhost ones, and a founder's wiped twin."""
    view, data = host.node.cluster, host.node.data
    twins = [other for other in hosts if other is not host and other.node.data.cluster_id == data.cluster_id]
    twins = [other for other in twins if not other.node.data.disposable]
    if view and view.id == data.cluster_id and len(view.members) > 1:
        return False
    if all(url.is_loopback for url in valid_urls(_placeholder(host).peer_urls)) and any(
        other.node.data.member_id == data.member_id for other in twins
    ):
        return True
    views = [other.node.cluster for other in twins if other.node.cluster]
    return bool(view and view.has_quorum and any(len(other.voters) > 1 and other.has_quorum for other in views))


def _merged(cluster_id: str, holders: Sequence[Host], hosts: Sequence[Host]) -> Cluster:
    """The most advanced view's member list. A member is healthy if any host finds it so."""
    viewers = [host for host in hosts if host in holders or not host.node.data.exists]
    views = [host.node.cluster for host in viewers if host.node.cluster and host.node.cluster.id == cluster_id]
    best = max(views, key=_progress, default=Cluster(cluster_id, ()))

    def clearest(member: Member) -> Member:
        sightings = [seen for seen in (view.member(member.id) for view in (best, *views)) if seen]
        seen = max(sightings, key=lambda seen: (seen.healthy, seen.reachable))
        return replace(seen, is_learner=member.is_learner, peer_urls=member.peer_urls)

    members = [clearest(member) for member in best.members]
    if not best.has_quorum:
        # Without quorum the list may be old or missing, so data of this cluster counts as a member.
        gone = {removal.id for host in holders for removal in host.node.record.removals}
        members += [_placeholder(host) for host in holders if not best.member(host.node.data.member_id)]
        members = [member for member in members if best.member(member.id) or member.id not in gone]
    return replace(best, members=tuple(members))


def _progress(view: Cluster) -> tuple[bool, int, int]:
    return view.has_quorum, max((member.raft_index for member in view.members), default=0), len(view.healthy_voters)


def _placeholder(host: Host) -> Member:
    settings = host.node.setup.settings
    return Member(
        host.node.data.member_id,
        settings.get("ETCD_NAME", "default"),
        split_list(settings.get(PEER_URLS, "")),
        split_list(settings.get("ETCD_ADVERTISE_CLIENT_URLS", "")),
        error=host.node.cluster_error,
    )
