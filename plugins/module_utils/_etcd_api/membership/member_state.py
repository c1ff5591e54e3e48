"""Bringing one member into a wanted state: the job of etcd_member."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from ..._base.errors import QuorateError, refuse
from ..._base.outcome import Diff, Outcome, did
from ..._base.urls import parse_url, same_urls
from ..._model.connection import Connection
from ..._model.members.cluster import Cluster, Member, commit_index, without_member
from ..._model.members.joining import (
    checked_name,
    checked_peer_urls,
    has_learners,
    join_refusal,
    joiner_settings,
    registered,
)
from ..._model.members.match import existing, find_exact_member
from ..._model.members.quorum import removal_refusal
from ..health import cluster_warnings
from ..health.report import member_values, members_text, members_values
from ..health.same_data import require_same_data
from ..health.watch import ClusterWatch, NoAccessError
from . import membership
from .absent_member import require_gone
from .promotion import promote, promotion_warnings

# With state `present`, how long a running learner gets to show that it has caught up.
_CATCH_UP_SECONDS = 2


def ensure_member(
    connection: Connection,
    *,
    state: str = "present",
    name: str = "",
    peer_urls: Sequence[str] = (),
    member_id: str = "",
    cluster_id: str = "",
    allow_downtime: bool = False,
    wait: float = 60,
    check_mode: bool = False,
) -> Outcome:
    if not (name or peer_urls or member_id):
        raise QuorateError("No member was given. Give its name, its peer_urls or its id.")
    if name and state != "absent":
        checked_name(name)
    urls = tuple(str(parse_url(url)) for url in peer_urls)
    job = _MemberChange(ClusterWatch(connection, cluster_id), wait, check_mode)
    before = job.cluster
    member: Member | None = None
    if state == "absent":
        leaving = find_exact_member(before, member_id, name, urls)
        if leaving is None:
            require_gone(before, member_id, name, urls)
        job.remove(leaving)
    else:
        if name and urls and not member_id:
            member = registered(before, name, urls) or job.register(name, urls, state, allow_downtime)
        else:
            member = find_exact_member(before, member_id, name, () if member_id else urls)
            if not member:
                raise QuorateError(
                    f"The cluster has no member {member_id or name or ', '.join(urls)}. "
                    "To add one, give name and peer_urls, and no id."
                )
            if member_id and urls:
                member = job.readdress(member, urls)
        if state != "learner":
            member = job.promote(member, insist=state == "voter")
    return job.outcome + _warnings(job.cluster, member) + _result(before, job.cluster, member, name)


class _MemberChange:
    """The steps, each of which leaves in `cluster` what the cluster is afterwards, or in check mode would be."""

    def __init__(self, watch: ClusterWatch, wait: float, check_mode: bool) -> None:
        self._watch = watch
        self._wait = wait
        self._check_mode = check_mode
        self.cluster = watch.look()
        self.outcome = Outcome()
        self._is_compared = False

    def register(self, name: str, urls: Sequence[str], state: str, allow_downtime: bool) -> Member:
        learner = state == "learner" or has_learners(self.cluster)
        role = "learner" if learner else "voter"
        urls = checked_peer_urls(urls)
        refuse(join_refusal(self.cluster, name, urls, learner=learner, allow_downtime=allow_downtime))
        self._require_same_data(f"{name} cannot be added")
        if self._check_mode:
            self.outcome += did(f"Would add {name} as a {role}.")
            return self._predict(Member("", peer_urls=tuple(urls), is_learner=learner))
        self.cluster, member, ours = membership.register(
            self._watch.connection,
            name=name,
            peer_urls=urls,
            learner=learner,
            cluster_id=self.cluster.id,
            wait=self._wait,
            allow_downtime=allow_downtime,
        )
        if ours:
            self.outcome += did(f"Added {name} as a {role}.")
        return member

    def readdress(self, member: Member, urls: Sequence[str]) -> Member:
        if same_urls(member.peer_urls, urls):
            return member
        connection = self._watch.connection
        urls = checked_peer_urls(urls)
        if self._check_mode:
            refuse(membership.readdress_refusal(connection, self.cluster, member, urls))
            self.outcome += did(f"Would set the peer URLs of {member.label} to {', '.join(urls)}.")
            return self._predict(dataclasses.replace(member, peer_urls=tuple(urls)))
        self.outcome += membership.set_peer_urls(
            connection, member_id=member.id, peer_urls=urls, cluster_id=self.cluster.id, wait=self._wait
        )
        return self._look_again(member)

    def promote(self, member: Member, *, insist: bool) -> Member:
        waits_for_health = insist and not self._check_mode and not member.healthy
        if not member.is_learner and not waits_for_health:
            if not member.started:
                self._warn(f"{member.label.strip()} counts as a voter but has not started. Start it now.")
            return member
        if not (insist or self._has_caught_up(member)):
            lack = f"is at index {member.raft_applied_index} of {commit_index(self.cluster)}"
            self._warn(
                f"{member.label.strip()} is still a learner: it {lack if member.healthy else 'does not serve yet'}. "
                "Once it runs, run this task again or use state voter."
            )
            return member
        if member.is_learner:
            self._require_same_data(f"{member.label} cannot be promoted")
        if self._check_mode:
            self.outcome += Outcome(True, ("Would promote it to a voter.",), promotion_warnings(self.cluster))
            return self._predict(dataclasses.replace(member, is_learner=False))
        self.outcome += promote(
            self._watch.connection,
            member_id=member.id,
            cluster_id=self.cluster.id,
            start_wait=self._wait,
            stall_wait=self._wait,
        )
        return self._look_again(member)

    def remove(self, member: Member | None) -> None:
        if member is None:
            self.outcome += Outcome(notes=("The cluster has no such member.",))
            return
        if self._check_mode:
            refuse(removal_refusal(self.cluster, member))
            self.outcome += did(f"Would remove {member.label}.")
            self.cluster = without_member(self.cluster, member)
            return
        self.outcome += membership.remove(
            self._watch.connection, member_id=member.id, cluster_id=self.cluster.id, wait=self._wait
        )
        self.cluster = self._watch.wait_for(
            lambda cluster: f"{member.label} was removed, but is still listed." if cluster.member(member.id) else "",
            self._wait,
        )

    def _require_same_data(self, change: str) -> None:
        if self._is_compared:
            return
        cluster = self._watch.look(alarms=True)
        self.outcome += require_same_data(self._watch.connection, cluster, change)
        self._is_compared = True

    def _has_caught_up(self, learner: Member) -> bool:
        if not learner.healthy:
            return False
        try:
            membership.wait_caught_up(
                self._watch.connection, member_id=learner.id, cluster_id=self.cluster.id, wait=_CATCH_UP_SECONDS
            )
        except NoAccessError:
            raise
        except QuorateError:
            return False
        return True

    def _look_again(self, member: Member) -> Member:
        self.cluster = self._watch.look()
        return existing(self.cluster, member.id)

    def _predict(self, member: Member) -> Member:
        others = (other for other in self.cluster.members if other.id != member.id)
        self.cluster = dataclasses.replace(self.cluster, members=(*others, member))
        return member

    def _warn(self, warning: str) -> None:
        self.outcome += Outcome(warnings=(warning,))


def _warnings(after: Cluster, member: Member | None) -> Outcome:
    """The task's own member is left out, because it has had its warning already."""
    warnings = [*cluster_warnings.of_alarms(after), *cluster_warnings.of_versions(after)]
    # While a new voter holds up the writes, no member is healthy.
    if after.has_quorum:
        warnings += cluster_warnings.of_members(after, but=member)
    # A learner is about to change the number of voters.
    if len(after.voters) == len(after.members):
        warnings += cluster_warnings.of_size(after)
    return Outcome(warnings=tuple(warnings))


def _result(before: Cluster, after: Cluster, member: Member | None, name: str) -> Outcome:
    old = members_text(before.members)
    new = members_text(after.members)
    name = name or (member.name if member else "")
    return Outcome(
        diffs=(Diff(f"members of the cluster {after.id}", old, new),) if old != new else (),
        values={
            "cluster_id": after.id,
            "member": member_values(after, member) if member else None,
            "members": members_values(after),
            "settings": joiner_settings(after, member, name) if member and name else {},
        },
    )
