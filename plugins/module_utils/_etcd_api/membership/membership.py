"""Changing who is in a cluster. Each change surveys just before it acts, and is safe to repeat."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence

from ..._base.errors import QuorateError, refuse
from ..._base.outcome import Outcome, did
from ..._base.poll import attempts
from ..._base.urls import same_urls
from ..._model.connection import Connection
from ..._model.members.cluster import Cluster, Member, commit_index
from ..._model.members.joining import checked_name, checked_peer_urls, join_refusal, registered
from ..._model.members.match import existing, normal_id, share_url
from ..._model.members.quorum import no_quorum, removal_refusal, restart_refusal, voter_add_refusal
from ..client.client import Client
from ..health.watch import ClusterWatch
from ..wire.errors import EtcdError
from ..wire.web import knock
from .blocked_streams import STREAMS_PER_PEER, wait_out_blocked_streams
from .change import ChangeRequest, change


def register(
    connection: Connection,
    *,
    name: str,
    peer_urls: Sequence[str],
    learner: bool = True,
    cluster_id: str = "",
    wait: float = 30,
    allow_downtime: bool = False,
) -> tuple[Cluster, Member, bool]:
    """Add a member unless it is there. Returns the cluster afterwards, the member, and whether we added it."""
    name = checked_name(name)
    urls = checked_peer_urls(peer_urls)
    watch = ClusterWatch(connection, cluster_id)
    added: list[Member] = []

    def add(client: Client) -> None:
        added.append(client.add(urls, learner=learner))

    def decide(cluster: Cluster) -> ChangeRequest | None:
        if registered(cluster, name, urls):
            return None
        refuse(join_refusal(cluster, name, urls, learner=learner, allow_downtime=allow_downtime))
        return ChangeRequest(add, cluster.healthy_voters)

    cluster, ours = change(watch, f"add {name}", decide, wait)
    if added and not learner and voter_add_refusal(cluster):
        # Writes stand still until the joiner starts, and a survey would only wait for its time-outs.
        waiting = (dataclasses.replace(m, healthy=False, error="it waits for the new voter") for m in cluster.members)
        return dataclasses.replace(cluster, members=(*waiting, added[0]), leader=""), added[0], True
    if added:
        # A survey also makes each healthy voter apply the change, before the joiner asks one of them for the list.
        cluster = watch.wait_for(lambda now: "" if now.member(added[0].id) else f"{name} was added, but is gone.", wait)
    member = registered(cluster, name, urls)
    if not member:
        raise AssertionError(f"{name} is not in the member list.")
    return cluster, member, ours


def remove(
    connection: Connection, *, member_id: str, cluster_id: str = "", wait: float = 30, blame: bool = True
) -> Outcome:
    member_id = normal_id(member_id)
    watch = ClusterWatch(connection, cluster_id, blame=blame)
    handed = Outcome()
    label = member_id

    def decide(cluster: Cluster) -> ChangeRequest | None:
        nonlocal handed, label
        member = cluster.member(member_id)
        if member is None:
            return None
        label = member.label
        refuse(removal_refusal(cluster, member))
        if cluster.leader == member_id and member.reachable:
            handed = hand_over(watch.connection, member_id=member_id, cluster_id=cluster.id, wait=wait, blame=blame)
            cluster = watch.look()
            refuse(removal_refusal(cluster, member))
        for dummy in range(STREAMS_PER_PEER):
            leader = cluster.member(cluster.leader)
            if member.reachable or not leader or not wait_out_blocked_streams(leader.peer_urls):
                break
            cluster = watch.look()
            refuse(removal_refusal(cluster, member))
        others = [voter for voter in cluster.healthy_voters if voter.id != member_id]
        return ChangeRequest(lambda client: client.remove(member_id), others)

    dummy, ours = change(watch, f"remove the member {member_id}", decide, wait)
    return handed + (did(f"Removed {label} from the cluster.") if ours else Outcome())


def hand_over(
    connection: Connection, *, member_id: str, cluster_id: str = "", wait: float = 30, blame: bool = True
) -> Outcome:
    """If the member leads, make the most caught-up of the other healthy voters the leader."""
    member_id = normal_id(member_id)
    watch = ClusterWatch(connection, cluster_id, blame=blame)
    asked = False
    cause = "The leadership keeps coming back to it."
    for dummy in attempts(wait):
        cluster = watch.look()
        if asked and not cluster.leader:
            cause = no_quorum(cluster)
            continue
        if cluster.leader != member_id:
            successor = cluster.member(cluster.leader)
            return did(f"Moved the leadership to {successor.label}.") if asked and successor else Outcome()
        leader = existing(cluster, member_id)
        others = [voter for voter in cluster.working_voters if voter.id != member_id]
        if not (others and leader.reachable):
            return Outcome()
        asked = True
        try:
            with watch.client(leader) as client:
                client.move_leader(max(others, key=lambda voter: voter.raft_applied_index).id)
        except EtcdError as error:
            leader_has_changed = error.reason == "not leader" or error.reason.startswith("no leader")
            if not (error.unanswered or leader_has_changed):
                raise
            cause = str(error)
    raise QuorateError(f"Could not move the leadership away from the member {member_id}. {cause}")


def set_peer_urls(
    connection: Connection, *, member_id: str, peer_urls: Sequence[str], cluster_id: str = "", wait: float = 30
) -> Outcome:
    urls = checked_peer_urls(peer_urls)

    def decide(cluster: Cluster) -> ChangeRequest | None:
        member = existing(cluster, member_id)
        if same_urls(member.peer_urls, urls):
            return None
        refuse(readdress_refusal(connection, cluster, member, urls))
        return ChangeRequest(lambda client: client.update_member(member.id, urls), cluster.healthy_voters)

    cluster, ours = change(ClusterWatch(connection, cluster_id), f"change the peer URLs of {member_id}", decide, wait)
    label = existing(cluster, member_id).label
    return did(f"Set the peer URLs of {label} to {', '.join(urls)}.") if ours else Outcome()


def readdress_refusal(connection: Connection, cluster: Cluster, member: Member, urls: Sequence[str]) -> str:
    if member.is_learner:
        return (
            f"{member.label} is a learner, which etcd corrupts when its peer URLs change. Remove it and add it again."
        )
    if not cluster.has_quorum:
        return f"The peer URLs of {member.label} cannot be changed. {no_quorum(cluster)}"
    for other in cluster.members:
        in_use = other.client_urls
        if other.id != member.id:
            in_use = (*in_use, *other.peer_urls)
        if share_url(urls, in_use):
            return f"{other.label} already uses one of {', '.join(urls)}. Give {member.label} a peer URL of its own."
    if len(cluster.voters) > 1 and restart_refusal(cluster, member):
        try:
            for url in urls:
                knock(url, connection.timeout)
        except EtcdError as error:
            return f"Quorum depends on {member.label}, so make it listen at its new peer URL first. {error}"
    return ""


def wait_caught_up(
    connection: Connection, *, member_id: str, cluster_id: str, wait: float, alive: Callable[[], None] | None = None
) -> Cluster:
    """Wait until the member is healthy and has applied what was committed when the cluster first answered."""
    goal = 0

    def lack(cluster: Cluster) -> str:
        nonlocal goal
        goal = goal or commit_index(cluster)
        member = existing(cluster, member_id)
        if not member.healthy:
            return f"{member.label} is not healthy ({member.error.rstrip('.')}). Read its log."
        if not goal:
            return no_quorum(cluster)
        if member.raft_applied_index < goal:
            return f"{member.label} is still catching up, at index {member.raft_applied_index} of {goal}."
        return ""

    return ClusterWatch(connection, cluster_id).wait_for(lack, wait, alive)
