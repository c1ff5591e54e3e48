"""The members of other clusters that run on a host, and whether their clusters can do without that host."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .members.cluster import Cluster, Member, quorum
from .members.quorum import sick_voters
from .versions import minor


@dataclass(frozen=True)
class OtherMember:
    """An etcd that runs on a host beside the member that the run is about."""

    # Such as "in etcd-events.service" or "in a container (process 812)".
    where: str
    # What etcd_service would have to be for it. Empty where it has no unit of its own.
    service: str = ""
    member_id: str = ""
    # Its cluster as this host sees it, or None with the reason in `error`.
    cluster: Cluster | None = None
    error: str = ""
    # The version that it would run after a restart, where that is known.
    installed_version: str = ""

    @property
    def member(self) -> Member | None:
        return self.cluster.member(self.member_id) if self.cluster else None

    @property
    def is_healthy(self) -> bool:
        return bool(self.member and self.member.healthy)


def outage_refusals(others: Sequence[OtherMember], own_id: str, allow_downtime: bool) -> list[str]:
    """Why the host must not go down. `own_id` is the member that the run itself stops there."""
    refusals = (_refusal(other, others, own_id, allow_downtime) for other in others)
    return list(filter(None, refusals))


def loses_quorum(cluster: Cluster, others: Sequence[OtherMember], own_id: str) -> bool:
    return _healthy_elsewhere(cluster, others, own_id) < quorum(len(cluster.voters))


def _refusal(other: OtherMember, others: Sequence[OtherMember], own_id: str, allow_downtime: bool) -> str:
    cluster = other.cluster
    member = other.member
    opening = f"Another etcd runs here {other.where}, and your tasks or a reboot may stop it."
    if not cluster or not member:
        return (
            f"{opening} It is not known whether its cluster would keep its quorum: {other.error.rstrip('.')}. Let this "
            "host reach it or, if its cluster can do without it, stop it yourself. Then run again."
        )
    if member.version and other.installed_version and minor(member.version) != minor(other.installed_version):
        return (
            f"{opening} It runs etcd {member.version}, and would start as {other.installed_version}, with no check "
            f"and no snapshot. First run quorate.etcd.upgrade with etcd_service={other.service} and "
            f"etcd_version={other.installed_version}."
        )
    if not loses_quorum(cluster, others, own_id):
        return ""
    voters = len(cluster.voters)
    cause = (
        f"{opening} Its cluster {cluster.id} would then have no quorum: that leaves "
        f"{_healthy_elsewhere(cluster, others, own_id)} healthy of {voters} voters, and quorum needs {quorum(voters)}."
    )
    if any(voter.unknown for voter in cluster.voters):
        return f"{cause} First let this host see the health of {sick_voters(cluster)}."
    if sick_voters(cluster):
        return f"{cause} First bring back {sick_voters(cluster)}."
    # As for the run's own cluster, the permission covers only a pause that no repair could avoid.
    if allow_downtime:
        return ""
    return (
        f"{cause} Give that cluster members on three hosts, or accept the pause with etcd_allow_downtime=true. If "
        "nobody uses it, stop it."
    )


def _healthy_elsewhere(cluster: Cluster, others: Sequence[OtherMember], own_id: str) -> int:
    here = {own_id, *(other.member_id for other in others if other.cluster and other.cluster.id == cluster.id)}
    return sum(voter.id not in here for voter in cluster.working_voters)
