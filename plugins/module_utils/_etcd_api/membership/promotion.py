"""Waiting for a learner to catch up, for as long as it makes progress, and promoting it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator

from ..._base.errors import QuorateError
from ..._base.outcome import Outcome
from ..._base.poll import attempts
from ..._model.connection import Connection
from ..._model.members.cluster import Cluster, Member, commit_index
from ..._model.members.match import existing
from ..._model.members.quorum import no_quorum
from ..._model.releases import SERIES, forgets_promotions
from ..client.connect import connect
from ..client.metrics import read_metrics
from ..health.watch import ClusterWatch, NoAccessError
from ..wire.errors import EtcdError

# A learner that gets from one commit index to the next within this time keeps up with the cluster.
_ROUND_SECONDS = 2
_NOT_YET = (
    "can only promote a learner member which is in sync with leader",
    "can only promote a learner member",
    "re-configuration failed due to not enough started members",
    "unhealthy cluster",
    "no leader",
    "not leader",
)


def promote(
    connection: Connection,
    *,
    member_id: str,
    cluster_id: str = "",
    start_wait: float = 30,
    stall_wait: float = 60,
    alive: Callable[[], None] | None = None,
    progress: Callable[[], object] | None = None,
) -> Outcome:
    """Return once the member serves as a voter. For one that is a voter already, this only waits.

    The member has `start_wait` seconds to start, and then `stall_wait` from one sign of progress to the next. A
    changing value of `progress` is such a sign. `alive` is called on each poll, and may raise.
    """
    watch = ClusterWatch(connection, cluster_id)
    timer = _ProgressTimer()
    catch_up = _CatchUpCheck()
    ours = False
    for cluster, survey_error in _surveys(watch):
        member = existing(cluster, member_id)
        if not member.is_learner and member.healthy:
            break
        if alive:
            alive()
        error = None
        if member.is_learner and not survey_error and catch_up.keeps_up(cluster, member):
            error = _send(watch, cluster, member)
            ours = ours or error is None or error.unanswered
        if not error:  # While etcd refuses a learner that keeps up, the clients' writes must not pass for progress.
            timer.note(member, progress() if progress else None)
        limit = stall_wait if member.started else start_wait
        if timer.idle() > limit and not timer.receives_snapshot(watch, cluster, member):
            raise QuorateError(survey_error or _diagnosis(cluster, member, limit, str(error or "")))
    if not ours:
        return Outcome()
    return Outcome(True, (f"Promoted {member.label} to a voter.",), promotion_warnings(cluster))


def promotion_warnings(cluster: Cluster) -> tuple[str, ...]:
    versions = sorted({member.version for member in cluster.members if forgets_promotions(member.version)})
    if not versions:
        return ()
    return (
        f"etcd {', '.join(versions)} does not save a promotion in its v3 store. That is harmless on 3.5, but can break "
        f"the upgrade to 3.6. Upgrade every member to {SERIES[3, 6].entered_from} or later first, which repairs the "
        "store.",
    )


def _surveys(watch: ClusterWatch) -> Iterator[tuple[Cluster, str]]:
    """Survey again and again. If a survey fails, yield the last good one together with the error."""
    cluster = watch.look()
    yield cluster, ""
    for dummy in attempts(math.inf):
        survey_error = ""
        try:
            cluster = watch.look()
        except NoAccessError:
            raise
        except QuorateError as error:
            survey_error = str(error)
        yield cluster, survey_error


class _CatchUpCheck:
    """Whether a learner keeps up. etcd's own test, 90% of the leader's index, lets one pass that is hours behind."""

    def __init__(self) -> None:
        self._goal = 0
        self._set_at = -math.inf

    def keeps_up(self, cluster: Cluster, learner: Member) -> bool:
        if not (learner.healthy and cluster.has_quorum):
            return False
        if learner.raft_applied_index >= self._goal and time.monotonic() - self._set_at > _ROUND_SECONDS:
            self._goal = commit_index(cluster)
            self._set_at = time.monotonic()
        return learner.raft_applied_index >= self._goal


class _ProgressTimer:
    """The time since the last sign of progress."""

    def __init__(self) -> None:
        self._seen: tuple[object, ...] = ()
        self._highest_index = 0
        self._since = time.monotonic()
        self._failed_sends: int | None = None

    def note(self, member: Member, own_measure: object) -> None:
        self._highest_index = max(self._highest_index, member.raft_applied_index)  # A missed probe reads as 0.
        seen = (member.started, member.is_learner, self._highest_index, own_measure)
        if seen != self._seen:
            self._seen = seen
            self._since = time.monotonic()

    def idle(self) -> float:
        return time.monotonic() - self._since

    def receives_snapshot(self, watch: ClusterWatch, cluster: Cluster, member: Member) -> bool:
        """Whether the leader is sending it one, and not over and over. The member answers nothing meanwhile."""
        leader = cluster.member(cluster.leader)
        if not (leader and leader.reachable):
            return False
        metrics = read_metrics(watch.connection, leader.endpoint)
        failed = metrics.number(f'etcd_network_snapshot_send_failures{{To="{member.id}"}}')
        sending = metrics.number(f'etcd_network_snapshot_send_inflights_total{{To="{member.id}"}}')
        if not sending or self._failed_sends not in (None, failed):
            return False
        self._failed_sends = failed
        self._since = time.monotonic()
        return True


def _send(watch: ClusterWatch, cluster: Cluster, learner: Member) -> EtcdError | None:
    # A follower would pass the call on, but most versions drop the login on the way.
    receiver = max(cluster.healthy_voters, key=lambda voter: voter.id == cluster.leader)
    try:
        with connect(watch.connection, receiver.endpoint) as client:
            client.promote(learner.id)
    except EtcdError as error:
        if error.unanswered or error.reason in _NOT_YET:
            return error
        raise
    return None


def _diagnosis(cluster: Cluster, member: Member, seconds: float, refusal: str) -> str:
    role = "learner" if member.is_learner else "voter"
    if not member.started:
        return (
            f"The {role} {member.label} has never started, or cannot reach the members: there was no sign of it for "
            f"{seconds:g} s. Start etcd there with the joiner's settings and read its log, or remove the member."
        )
    if not cluster.has_quorum:
        return f"{member.label} cannot become a working voter. {no_quorum(cluster)}"
    if not member.healthy:
        return (
            f"The {role} {member.label} has started, but has not served and has made no progress for {seconds:g} s "
            f"({member.error.rstrip('.')}). Read its log, and check that the members and this host reach its ports."
        )
    if refusal:
        return f"etcd has refused for {seconds:g} s to promote {member.label}. {refusal} Read the leader's log."
    return (
        f"The learner {member.label} is still catching up, at index {member.raft_applied_index} of "
        f"{commit_index(cluster)}, but has not moved for {seconds:g} s. Check its disk and its path to the leader."
    )
