"""Which cluster the hosts are about, where their data and their views disagree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...module_utils._base.urls import split_list, valid_urls
from ...module_utils._model.cluster import DEFAULT_MEMBER_ID, Cluster, Member, quorum
from ...module_utils._model.desired_endpoints import uses_cluster
from ...module_utils._model.match import fits
from .identity import PEER_URLS, answers_to
from .world import Host, World


@dataclass(frozen=True)
class CandidateCluster:
    """One cluster, and the hosts that hold its data."""

    cluster: Cluster
    hosts: tuple[Host, ...]

    @property
    def is_lone(self) -> bool:
        return len(self.hosts) <= 1 and len(self.cluster.members) <= 1

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(url for member in self.cluster.members for url in (*member.client_urls, *member.peer_urls))


@dataclass(frozen=True)
class Candidates:
    # The group's cluster.
    chosen: CandidateCluster | None
    # The other clusters that are no mere lone joiners, and so must stop a run.
    rivals: tuple[CandidateCluster, ...] = ()
    # Clusters that a restore has replaced, and that have a quorum all the same.
    returned: tuple[CandidateCluster, ...] = ()


def find_candidates(world: World) -> Candidates:
    candidates = _candidates(world.seen)
    if len(candidates) <= 1:
        return Candidates(next(iter(candidates), None))
    records = [host.node.record for host in world.seen]
    cancelled = [record for record in records if record.is_cancelled(records)]
    restores = [record.restore for record in records if record.restore and record not in cancelled]
    replaced = {old for restore in restores for old in restore.replaces.split(",")}
    abandoned = {new for record in cancelled for new in record.new_cluster_ids}

    def used(candidate: CandidateCluster) -> bool:
        servers = (server.apiserver for server in world.servers)
        return any(
            uses_cluster(server, cluster_id=candidate.cluster.id, member_urls=candidate.urls) for server in servers
        )

    def given_up(candidate: CandidateCluster) -> bool:
        if any(_has_taken_over(other, candidate) for other in candidates):
            return True
        named = all(host.name in world.options.replace and host.options.reset_stale_data for host in candidate.hosts)
        return candidate.cluster.id in replaced | abandoned or (named and candidate.is_lone and bool(candidate.hosts))

    tests: tuple[Callable[[CandidateCluster], bool], ...] = (
        lambda candidate: not given_up(candidate),
        lambda candidate: not candidate.is_lone,
        used,
        lambda candidate: not all(url.is_loopback for url in valid_urls(candidate.urls)),
        lambda candidate: not all(host.options.reset_stale_data for host in candidate.hosts),
    )
    best = sorted(candidates, key=lambda one: -max((member.revision for member in one.cluster.members), default=0))
    for test in tests:
        best = [candidate for candidate in best if test(candidate)] or best
    others = [candidate for candidate in candidates if candidate is not best[0] and not given_up(candidate)]
    rivals = tuple(
        other
        for other in others
        if other in best or not other.is_lone or used(other) or _is_as_likely(world, other, best[0])
    )
    if best[0].cluster.id in replaced:
        return Candidates(best[0], rivals)
    returned = (old for old in candidates if old.cluster.id in replaced and old.hosts and old.cluster.quorum == "yes")
    return Candidates(best[0], rivals, tuple(returned))


def _is_as_likely(world: World, lone: CandidateCluster, chosen: CandidateCluster) -> bool:
    """Whether a live cluster of one may as well be the group's, as most of the chosen cluster's hosts are not in it."""
    if not any(host.node.setup.pid for host in lone.hosts):
        return False
    urls = valid_urls(url for member in chosen.cluster.members for url in member.peer_urls)
    in_its_place = any(answers_to(host, url.host) for host in lone.hosts for url in urls)
    singled_out = all(host.options.reset_stale_data for host in lone.hosts) and not any(
        host.options.reset_stale_data for host in chosen.hosts
    )
    return not (in_its_place or singled_out) and len(world.hosts) - len(lone.hosts) < quorum(len(chosen.cluster.voters))


def _has_taken_over(live: CandidateCluster, stray: CandidateCluster) -> bool:
    """Whether one host waits for a quorum that cannot come, as a working cluster has all its peers' addresses.

    A member of a restored cluster gets there when it loses its log and starts with the state `new`.
    """
    if stray.is_lone or len(stray.hosts) != 1 or stray.cluster.has_quorum or not live.cluster.has_quorum:
        return False
    taken = {url for member in live.cluster.members for url in member.peer_urls}
    peers = [member for member in stray.cluster.members if member.id != stray.hosts[0].node.data.member_id]
    return all(peer.peer_urls and taken.issuperset(peer.peer_urls) for peer in peers)


def _candidates(hosts: Sequence[Host]) -> list[CandidateCluster]:
    holders: dict[tuple[str, str], list[Host]] = {}
    for host in hosts:
        data = host.node.data
        if data.cluster_id and not data.disposable:
            holders.setdefault((data.cluster_id, host.name if _stands_alone(host, hosts) else ""), []).append(host)
    candidates = [
        CandidateCluster(_merged(key[0], group, hosts if not key[1] else group), tuple(group))
        for key, group in holders.items()
    ]
    # A host with no data may still see the cluster that its configuration names.
    for host in hosts:
        view = host.node.cluster
        known = {candidate.cluster.id for candidate in candidates}
        if view and view.id not in known and not host.node.data.exists and any(m.client_urls for m in view.members):
            candidates.append(CandidateCluster(view, ()))
    return candidates


def _stands_alone(host: Host, hosts: Sequence[Host]) -> bool:
    """IDs are hashes of URL and token, so two clusters may share them: localhost ones, and a founder's wiped twin."""
    view, data = host.node.cluster, host.node.data
    twins = [other for other in hosts if other is not host and other.node.data.cluster_id == data.cluster_id]
    twins = [other for other in twins if not other.node.data.disposable]
    if view and view.id == data.cluster_id and len(view.members) > 1:
        return False
    local = all(url.is_loopback for url in valid_urls(_placeholder(host).peer_urls))
    if (local or data.member_id == DEFAULT_MEMBER_ID) and any(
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
    compared = max(views, key=lambda view: sum(bool(member.data_hash) for member in view.members), default=best)

    def clearest(member: Member) -> Member:
        sightings = [seen for seen in (view.member(member.id) for view in (best, *views)) if seen]
        seen = max(sightings, key=_clarity)
        data_hash = (compared.member(member.id) or member).data_hash
        return replace(seen, is_learner=member.is_learner, peer_urls=member.peer_urls, data_hash=data_hash)

    members = [clearest(member) for member in best.members]
    if not best.has_quorum:
        # Without quorum the list may be old or missing, so data of this cluster counts as a member.
        gone = {removal.id for host in holders for removal in host.node.record.removals}
        unlisted = (host for host in holders if not best.member(host.node.data.member_id))
        members += [
            _placeholder(host)
            for host in unlisted
            if host.node.data.member_id not in gone and not _is_removed(host, best)
        ]
    evidence = next((view.quorum_evidence for view in views if view.quorum_evidence), "")
    return replace(best, members=tuple(members), quorum_evidence=evidence)


def _clarity(seen: Member) -> tuple[bool, ...]:
    """Its own word counts most. Then comes any sign of life, as a firewall may turn away one host alone."""
    return seen.healthy, seen.reachable and not seen.unknown, seen.reachable, seen.unknown, not seen.silent


def _is_removed(host: Host, view: Cluster) -> bool:
    """Whether the cluster has told it so, or has registered a new member at its address."""
    waiting = (member for member in view.members if not member.started)
    return host.node.failure == "removed" or any(
        fits(member, peer_urls=_placeholder(host).peer_urls) for member in waiting
    )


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
        unknown=bool(host.node.setup.pid) and not host.node.cluster,
    )
