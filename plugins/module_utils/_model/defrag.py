"""Which members are defragmented, and in which order."""

from __future__ import annotations

from collections.abc import Iterable

from .cluster import Cluster, Member, rolling_order
from .quorum import restart_refusal


def worth_defragmenting(member: Member, *, min_percent: float, min_bytes: int) -> bool:
    """Whether the waste reaches both limits. A learner refuses the call."""
    if member.is_learner or not member.reachable:
        return False
    # Before 3.3.9 not even the metrics tell the size in use, and then all of the file may be waste.
    waste = max(member.db_size - member.db_size_in_use, 0)
    return waste >= min_bytes and waste * 100 >= min_percent * member.db_size


def defragment_refusal(cluster: Cluster, member: Member, *, allow_downtime: bool) -> str:
    if member.is_learner:
        return f"{member.label} is a learner, which etcd does not defragment. Promote it first."
    if not member.healthy:
        return f"{member.label} cannot be defragmented, as it is not healthy ({member.error}). Fix that first."
    return "" if allow_downtime else restart_refusal(cluster, member)


def defrag_turns(cluster: Cluster, members: Iterable[Member], *, min_percent: float, min_bytes: int) -> list[Member]:
    """Those of `members` that are due, in turn. Under a NOSPACE alarm every voter is, whatever it would gain."""
    full = cluster.has_alarm("NOSPACE")
    due = (
        member
        for member in members
        if (full and not member.is_learner) or worth_defragmenting(member, min_percent=min_percent, min_bytes=min_bytes)
    )
    return sorted(due, key=lambda member: rolling_order(cluster, member))
