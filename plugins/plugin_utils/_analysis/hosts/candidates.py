"""Which cluster the hosts are about, where their data and their views disagree."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ....module_utils._base.urls import remote_urls, split_list, valid_urls
from ....module_utils._model.kubernetes.desired_endpoints import uses_cluster
from ....module_utils._model.members.cluster import DEFAULT_MEMBER_ID, Cluster, Member, quorum
from ....module_utils._model.members.match import fits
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
    def is_unused(self) -> bool:
        return bool(self.hosts) and all(host.node.data.unused for host in self.hosts)

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(url for member in self.cluster.members for url in (*member.client_urls, *member.peer_urls))


@dataclass(frozen=True)
class Candidates:
    # The group's cluster.
    chosen: CandidateCluster | None
    # The other clusters that must stop a run. A joiner's own cluster of one is not among them.
    rivals: tuple[CandidateCluster, ...] = ()
    # Clusters that a restore has replaced, and that have a quorum all the same.
    returned: tuple[CandidateCluster, ...] = ()


def find_candidates(world: World) -> Candidates:
    candidates = _candidates(world.seen)
    if len(candidates) <= 1:
        return Candidates(next(iter(candidates), None))
    records = [host.node.record for host in world.seen]
    cancelled = [record for record in records if record.is_cancelled(records)]
    replaced = {old for record in records if record not in cancelled for old in record.replaced_cluster_ids}
    of_cancelled_restores = {new for record in cancelled for new in record.new_cluster_ids}

    def is_used(candidate: CandidateCluster) -> bool:
        servers = (server.apiserver for server in world.servers)
        return any(
            uses_cluster(server, cluster_id=candidate.cluster.id, member_urls=candidate.urls) for server in servers
        )

    def is_given_up(candidate: CandidateCluster) -> bool:
        if any(_has_taken_over(other, candidate) for other in candidates):
            return True
        if candidate.cluster.id in replaced | of_cancelled_restores:
            return True
        named = all(host.name in world.options.replace and host.options.reset_stale_data for host in candidate.hosts)
        return named and candidate.is_lone and bool(candidate.hosts)

    def is_worth_keeping(candidate: CandidateCluster) -> bool:
        """An unused cluster is kept only if the operator has given up another host's data, and not its own."""
        if not candidate.is_unused:
            return True
        giving_up = [host for host in world.seen if host.options.reset_stale_data and not host.node.data.unused]
        return bool(giving_up) and not any(host.options.reset_stale_data for host in candidate.hosts)

    # The most important preference comes first. One that no remaining candidate meets is skipped.
    preferences: tuple[Callable[[CandidateCluster], bool], ...] = (
        lambda candidate: not is_given_up(candidate),
        lambda candidate: not candidate.is_lone,
        is_used,
        is_worth_keeping,
        lambda candidate: not all(url.is_loopback for url in valid_urls(candidate.urls)),
        lambda candidate: not all(host.options.reset_stale_data for host in candidate.hosts),
    )
    best = sorted(candidates, key=lambda one: -max((member.revision for member in one.cluster.members), default=0))
    for is_preferred in preferences:
        best = [candidate for candidate in best if is_preferred(candidate)] or best
    chosen = best[0]

    def is_rival(other: CandidateCluster) -> bool:
        if other in best or not other.is_lone:
            return True
        return is_used(other) or _is_as_likely(world, other, chosen)

    others = [candidate for candidate in candidates if candidate is not chosen and not is_given_up(candidate)]
    rivals = tuple(filter(is_rival, others))
    if chosen.cluster.id in replaced:
        return Candidates(chosen, rivals)
    returned = (old for old in candidates if old.cluster.id in replaced and old.hosts and old.cluster.quorum == "yes")
    return Candidates(chosen, rivals, tuple(returned))


def _is_as_likely(world: World, lone: CandidateCluster, chosen: CandidateCluster) -> bool:
    """Whether a running cluster of one may just as well be the group's.

    That is so if the group's other hosts are too few to be a quorum of the chosen cluster.
    """
    if not any(host.node.setup.pid for host in lone.hosts):
        return False
    urls = valid_urls(url for member in chosen.cluster.members for url in member.peer_urls)
    has_members_address = any(answers_to(host, url.host) for host in lone.hosts for url in urls)
    may_reset_lone = all(host.options.reset_stale_data for host in lone.hosts)
    may_reset_chosen = any(host.options.reset_stale_data for host in chosen.hosts)
    if has_members_address or (may_reset_lone and not may_reset_chosen):
        return False
    return len(world.hosts) - len(lone.hosts) < quorum(len(chosen.cluster.voters))


def _has_taken_over(live: CandidateCluster, stray: CandidateCluster) -> bool:
    """Whether one host waits for a quorum that cannot come, as a working cluster has all its peers' addresses.

    A member of a restored cluster gets there when it loses its log and starts with the state `new`.
    """
    if stray.is_lone or len(stray.hosts) != 1:
        return False
    if stray.cluster.has_quorum or not live.cluster.has_quorum:
        return False
    taken = {url for member in live.cluster.members for url in member.peer_urls}
    peers = [member for member in stray.cluster.members if member.id != stray.hosts[0].node.data.member_id]
    return all(peer.peer_urls and taken.issuperset(peer.peer_urls) for peer in peers)


def _candidates(hosts: Sequence[Host]) -> list[CandidateCluster]:
    # The key is the cluster's ID and, for a host that only shares that ID with the others, the host's name.
    holders: dict[tuple[str, str], list[Host]] = {}
    for host in hosts:
        data = host.node.data
        if data.cluster_id and not data.disposable:
            separate_host = host.name if _stands_alone(host, hosts) else ""
            holders.setdefault((data.cluster_id, separate_host), []).append(host)
    candidates = []
    for (cluster_id, separate_host), group in holders.items():
        # A stopped host gets its view from the peers in its file, whose own clusters may have the very same IDs.
        running = [host for host in group if host.node.setup.pid]
        viewers = running if separate_host else hosts
        candidates.append(CandidateCluster(_merged(cluster_id, group, viewers), tuple(group)))
    # A host with no data may still see the cluster that its configuration names.
    for host in hosts:
        view = host.node.cluster
        if not view or host.node.data.exists:
            continue
        known = {candidate.cluster.id for candidate in candidates}
        if view.id not in known and any(member.client_urls for member in view.members):
            candidates.append(CandidateCluster(view, ()))
    return candidates


def _stands_alone(host: Host, hosts: Sequence[Host]) -> bool:
    """Whether this host is a cluster of its own, although other hosts have the same cluster ID.

    IDs are hashes of the peer URL and the token. So clusters on localhost share them, and a founder that was wiped and
    started again gets its old ones.
    """
    view = host.node.cluster
    data = host.node.data
    # The view of a stopped host is a peer's, and an unused cluster has never had another member.
    is_in_larger_cluster = view and view.id == data.cluster_id and len(view.members) > 1
    if is_in_larger_cluster and not data.unused:
        return False
    others = [other for other in hosts if other is not host and not other.node.data.disposable]
    with_same_id = [other for other in others if other.node.data.cluster_id == data.cluster_id]
    is_local = all(url.is_loopback for url in valid_urls(_member_from_files(host).peer_urls))
    has_default_ids = is_local or data.member_id == DEFAULT_MEMBER_ID
    if has_default_ids and any(other.node.data.member_id == data.member_id for other in with_same_id):
        return True
    views = [other.node.cluster for other in with_same_id if other.node.cluster]
    return bool(view and view.has_quorum and any(len(other.voters) > 1 and other.has_quorum for other in views))


def _merged(cluster_id: str, holders: Sequence[Host], hosts: Sequence[Host]) -> Cluster:
    """Merge the hosts' views. The member list is the most advanced one, and a member is healthy if any host says so."""
    viewers = [host for host in hosts if host in holders or not host.node.data.exists]
    views = [host.node.cluster for host in viewers if host.node.cluster and host.node.cluster.id == cluster_id]
    best = max(views, key=_progress, default=Cluster(cluster_id, ()))
    compared = max(views, key=lambda view: sum(bool(member.data_hash) for member in view.members), default=best)

    def best_sighting(member: Member) -> Member:
        sightings = [seen for seen in (view.member(member.id) for view in (best, *views)) if seen]
        seen = max(sightings, key=_rank_of_sighting)
        if not seen.healthy and not remote_urls(member.client_urls):
            # Other hosts see only its peer port, which answers without a quorum too.
            seen = _own_sighting(cluster_id, member, holders) or seen
        data_hash = (compared.member(member.id) or member).data_hash
        return replace(seen, is_learner=member.is_learner, peer_urls=member.peer_urls, data_hash=data_hash)

    members = [best_sighting(member) for member in best.members]
    if not best.has_quorum:
        # Without quorum the list may be old or missing, so data of this cluster counts as a member.
        gone = {removal.id for host in holders for removal in host.node.record.removals}
        for host in holders:
            member_id = host.node.data.member_id
            if not best.member(member_id) and member_id not in gone and not _is_removed(host, best):
                members.append(_member_from_files(host))
    evidence = next((view.quorum_evidence for view in views if view.quorum_evidence), "")
    # A plan counts only on the members that are seen to be healthy.
    return replace(best, members=tuple(members), quorum_evidence=evidence, voting_unseen=())


def _own_sighting(cluster_id: str, member: Member, holders: Sequence[Host]) -> Member | None:
    """The member as its own host sees it."""
    for host in holders:
        view = host.node.cluster
        if host.node.data.member_id == member.id and view and view.id == cluster_id:
            return view.member(member.id)
    return None


def _rank_of_sighting(seen: Member) -> tuple[bool, ...]:
    """A member's own answer counts most. Then comes any sign of life, as a firewall may block only one host."""
    return seen.healthy, seen.reachable and not seen.unknown, seen.reachable, seen.unknown, not seen.silent


def _is_removed(host: Host, view: Cluster) -> bool:
    """Whether the cluster has told this host that it was removed, or has registered a new member at its address."""
    if host.node.failure == "removed":
        return True
    waiting = (member for member in view.members if not member.started)
    return any(fits(member, peer_urls=_member_from_files(host).peer_urls) for member in waiting)


def _progress(view: Cluster) -> tuple[bool, int, int]:
    return view.has_quorum, max((member.raft_index for member in view.members), default=0), len(view.healthy_voters)


def _member_from_files(host: Host) -> Member:
    """The host's member as its settings and its data describe it, without a member list."""
    settings = host.node.setup.settings
    data = host.node.data
    # etcd ignores the peer URLs in its settings once it has data.
    registered = next((member.peer_urls for member in data.members if member.id == data.member_id), ())
    return Member(
        host.node.data.member_id,
        settings.get("ETCD_NAME", "default"),
        registered or split_list(settings.get(PEER_URLS, "")),
        split_list(settings.get("ETCD_ADVERTISE_CLIENT_URLS", "")),
        error=host.node.cluster_error,
        unknown=bool(host.node.setup.pid) and not host.node.cluster and not host.node.has_left_address,
    )
