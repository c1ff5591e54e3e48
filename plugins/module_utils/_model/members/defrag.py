"""Which members are defragmented, and in which order."""

from __future__ import annotations

from collections.abc import Iterable

from .cluster import Cluster, Member, rolling_order
from .quorum import restart_refusal


def worth_defragmenting(member: Member, *, min_percent: float, min_bytes: int) -> bool:
    """Whether the waste reaches both limits. A learner refuses the call."""
    if member.is_learner or not member.reachable:
        return False
    waste = _waste(member)
    return waste >= min_bytes and waste * 100 >= min_percent * member.db_size


def below_limits(members: Iterable[Member], *, min_percent: float, min_bytes: int) -> str:
    """Why these members are left alone, with their figures."""
    figures = []
    for member in members:
        waste = _waste(member)
        percent = 100 * waste // member.db_size if member.db_size else 0
        figures.append(f"{member.label} would gain {in_mib(waste)}, or {percent}% of {in_mib(member.db_size)}")
    limits = f"{in_mib(min_bytes)} and {min_percent:g}%"
    return f"A member is defragmented only if it would gain at least {limits}: {'; '.join(figures)}."


def not_defragmentable(member: Member) -> str:
    """Why a member is left out whatever it would gain. Empty for a healthy voter."""
    if member.is_learner:
        return f"{member.label} is left out, as etcd does not defragment a learner."
    if not member.healthy:
        return f"{member.label} is left out, as it is not healthy ({member.error.rstrip('.') or 'it does not answer'})."
    return ""


def in_mib(size: int) -> str:
    return f"{size / 2**20:.1f} MiB"


def _waste(member: Member) -> int:
    # Before 3.3.9 not even the metrics tell the size in use, and then all of the file may be waste.
    return max(member.db_size - member.db_size_in_use, 0)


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
