"""Giving disk space back: compacting the history, defragmenting members, and lifting a NOSPACE alarm."""

from __future__ import annotations

from .._base.errors import QuorateError, refuse
from .._base.outcome import Diff, Outcome, did
from .._model.connection import Connection
from .._model.members.cluster import Cluster, Member, patience_for
from .._model.members.defrag import below_limits, defrag_turns, defragment_refusal, in_mib, not_defragmentable
from .._model.members.match import existing, find_member
from .._model.members.quorum import no_quorum
from .._model.releases import COMPACTION_COMMITS
from .._model.versions import minor
from .client.metrics import read_metrics
from .health import cluster_warnings
from .health.watch import ClusterWatch
from .membership.membership import hand_over, wait_caught_up
from .wire.errors import ALREADY_COMPACTED, EtcdError

# One commit stores the compaction. Its pages are free once the reader of the older data has ended, which etcd does in
# the background and so sometimes a commit later. The commit after that counts them.
_COMMITS_UNTIL_PAGES_COUNT_AS_FREE = 3


def defragment(
    connection: Connection, *, member_id: str, cluster_id: str = "", allow_downtime: bool = False
) -> Outcome:
    """A member answers nothing while it is defragmented, so this is as careful as a restart."""
    watch = ClusterWatch(connection, cluster_id)

    def checked() -> tuple[Cluster, Member]:
        cluster = watch.look()
        member = existing(cluster, member_id)
        refuse(defragment_refusal(cluster, member, allow_downtime=allow_downtime))
        return cluster, member

    cluster, member = checked()
    outcome = Outcome()
    if cluster.leader == member.id:
        outcome = hand_over(watch.connection, member_id=member.id, cluster_id=cluster.id)
        cluster, member = checked()
    unanswered_error = None
    with watch.client(member) as client:
        try:
            client.defragment(timeout=patience_for(member))
        except EtcdError as error:
            if not error.unanswered:
                raise
            unanswered_error = error
    cluster = wait_caught_up(watch.connection, member_id=member.id, cluster_id=cluster.id, wait=patience_for(member))
    size = existing(cluster, member.id).db_size
    if unanswered_error and size >= member.db_size:
        raise QuorateError(
            f"{member.label} is healthy, but did not confirm the defragmentation. {unanswered_error} Run this again."
        )
    return outcome + Outcome(
        True,
        (f"Defragmented {member.label} from {in_mib(member.db_size)} to {in_mib(size)}.",),
        diffs=(_size_diff(member, size),),
    )


def compact(connection: Connection, *, cluster_id: str = "") -> Outcome:
    """Drop all history. Afterwards every healthy voter reports its true size in use."""
    watch = ClusterWatch(connection, cluster_id)
    cluster = _with_quorum(watch.look())
    first = cluster.healthy_voters[0]
    with watch.client(first) as client:
        revision = client.revision()
    changed = _compact_at(watch, first, revision)
    for _commit in range(_COMMITS_UNTIL_PAGES_COUNT_AS_FREE):
        _commit_on_each_voter(watch, cluster, revision)
    return did(f"Compacted the history up to revision {revision}.") if changed else Outcome()


def disarm_nospace(connection: Connection, *, cluster_id: str = "") -> Outcome:
    watch = ClusterWatch(connection, cluster_id)
    cluster = _with_quorum(watch.look(alarms=True))
    alarms = [alarm for alarm in cluster.alarms if alarm.kind == "NOSPACE"]
    if not alarms:
        return Outcome()
    for member in cluster.members:
        metrics = read_metrics(connection, member.endpoint) if member.reachable else None
        quota = metrics.number("etcd_server_quota_backend_bytes") if metrics else 0
        if 0 < quota <= member.db_size:
            raise QuorateError(
                f"The NOSPACE alarm would come straight back: the database of {member.label} has "
                f"{in_mib(member.db_size)} with a quota of {in_mib(quota)}. Compact and defragment, delete keys, "
                "or raise ETCD_QUOTA_BACKEND_BYTES."
            )
    with watch.client(cluster.healthy_voters[0]) as client:
        for alarm in alarms:
            client.disarm(alarm)
    return did("Disarmed the NOSPACE alarm.")


def reclaim_space(
    connection: Connection,
    *,
    name: str = "",
    member_id: str = "",
    cluster_id: str = "",
    min_percent: float,
    min_bytes: int,
    compact_first: bool = False,
    allow_downtime: bool = False,
    check_mode: bool = False,
) -> Outcome:
    """The whole job for one member or for all: compact if asked, defragment with the leader last, and disarm."""
    if not (0 <= min_percent <= 100 and min_bytes >= 0):
        raise QuorateError("Give min_percent from 0 to 100, and min_bytes of 0 or more.")
    watch = ClusterWatch(connection, cluster_id)
    cluster = _with_quorum(watch.look(alarms=True))
    chosen = find_member(cluster.members, id=member_id, name=name)
    if (name or member_id) and not chosen:
        raise QuorateError(f"The cluster has no member {member_id or name}. List its members with etcd_info.")
    full = cluster.has_alarm("NOSPACE")
    candidates = [chosen] if chosen else list(cluster.healthy_voters)

    def due(now: Cluster) -> list[Member]:
        members = (existing(now, member.id) for member in candidates)
        return defrag_turns(now, members, min_percent=min_percent, min_bytes=min_bytes)

    # A compaction cannot be rolled back, so every member that it may make due is checked first.
    for member in candidates:
        harmless = not (compact_first or member in due(cluster))
        refuse(defragment_refusal(cluster, member, allow_downtime=allow_downtime or harmless))
    skipped = [member for member in cluster.members if not chosen and member not in candidates]
    outcome = Outcome(warnings=tuple(map(not_defragmentable, skipped)))
    if compact_first and check_mode:
        outcome += _would_compact(connection, cluster.healthy_voters[0])
    elif compact_first:
        outcome += compact(watch.connection, cluster_id=cluster.id)
        cluster = watch.look(alarms=full)
    turns = due(cluster)
    now = [existing(cluster, member.id) for member in candidates]
    not_due = [member for member in now if member not in turns]
    if not_due:
        cause = below_limits(not_due, min_percent=min_percent, min_bytes=min_bytes)
        compact_too = "" if compact_first else ", or set compact=true to drop the keys' history first"
        outcome += Outcome(notes=(f"{cause} Lower min_bytes and min_percent{compact_too}.",))
    for member in turns:
        if check_mode:
            diff = _size_diff(member, member.db_size_in_use)
            outcome += Outcome(True, (f"Would defragment {member.label}.",), diffs=(diff,))
        else:
            outcome += defragment(
                watch.connection, member_id=member.id, cluster_id=cluster.id, allow_downtime=allow_downtime
            )
    if full and not chosen:
        if check_mode:
            outcome += did("Would disarm the NOSPACE alarm.")
        else:
            outcome += disarm_nospace(watch.connection, cluster_id=cluster.id)
    outcome += _warnings(watch, cluster, is_stale=outcome.changed and not check_mode)
    return outcome + Outcome(values={"defragmented": [member.name for member in turns], "cluster_id": cluster.id})


def _warnings(watch: ClusterWatch, cluster: Cluster, is_stale: bool) -> Outcome:
    """What is still wrong afterwards."""
    now = watch.look(alarms=True) if is_stale else cluster
    warnings = (
        *cluster_warnings.of_alarms(now),
        *cluster_warnings.of_quotas(watch.connection, now),
        *cluster_warnings.of_versions(now),
    )
    return Outcome(warnings=warnings)


def _commit_on_each_voter(watch: ClusterWatch, cluster: Cluster, compacted_revision: int) -> None:
    # Asking again waits until that member has compacted, and from 3.5 forces a commit.
    for voter in cluster.healthy_voters:
        _compact_at(watch, voter, compacted_revision)
    if any(minor(voter.version) < COMPACTION_COMMITS for voter in cluster.healthy_voters):
        # Older ones need a write, and this is the one that changes nothing and is allowed under a NOSPACE alarm.
        voter = _with_quorum(watch.look()).healthy_voters[0]
        with watch.client(voter) as client:
            client.update_member(voter.id, voter.peer_urls)
        watch.look()  # Its reads return once each voter has applied the write.
        for voter in cluster.healthy_voters:
            _compact_at(watch, voter, compacted_revision)


def _compact_at(watch: ClusterWatch, member: Member, revision: int) -> bool:
    with watch.client(member) as client:
        try:
            client.compact(revision, timeout=patience_for(member))
        except EtcdError as error:
            if error.reason != ALREADY_COMPACTED:
                raise
            return False
    return True


def _would_compact(connection: Connection, member: Member) -> Outcome:
    done = read_metrics(connection, member.endpoint).number("etcd_debugging_mvcc_compact_revision")
    return Outcome() if done == member.revision else did(f"Would compact the history up to revision {member.revision}.")


def _with_quorum(cluster: Cluster) -> Cluster:
    if not cluster.has_quorum:
        raise QuorateError(no_quorum(cluster))
    return cluster


def _size_diff(member: Member, size: int) -> Diff:
    return Diff(f"database of {member.label}", f"{in_mib(member.db_size)}\n", f"{in_mib(size)}\n")
