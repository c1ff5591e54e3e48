"""The quorum rules: whether a cluster keeps taking writes through a step. Each gives "" or the refusal."""

from __future__ import annotations

from .cluster import Cluster, Member, quorum

ALLOW_DOWNTIME = "allow_downtime (etcd_allow_downtime in the playbooks)"


def removal_refusal(cluster: Cluster, member: Member) -> str:
    if not member.is_learner and len(cluster.voters) == 1:
        return (
            f"{member.label} is the last voter, and removing it would lose the cluster's data. Add another member "
            "first."
        )
    if not cluster.has_quorum:
        return f"{member.label} cannot be removed. {no_quorum(cluster)}"
    left = _healthy_without(cluster, member)
    needed = quorum(len(cluster.voters) - 1)
    if member.is_learner or left >= needed:
        return ""
    return (
        f"Removing {member.label} would leave {left} healthy of {len(cluster.voters) - 1} voters, and quorum needs "
        f"{needed}. {fix_for_sick_voters(cluster, but=member)}"
    )


def restart_refusal(cluster: Cluster, member: Member) -> str:
    """This rule also covers everything else that takes a member out of service for a while."""
    left = _healthy_without(cluster, member)
    needed = quorum(len(cluster.voters))
    if member.is_learner or left >= needed:
        return ""
    if not cluster.has_quorum:
        # A member that does not answer has nothing left to lose, and its restart may be the fix.
        return f"{member.label} must stay up. {no_quorum(cluster)}" if member.reachable or member.unknown else ""
    cause = (
        f"Writes would stop while {member.label} is down: that leaves {left} healthy of {len(cluster.voters)} voters, "
        f"and quorum needs {needed}."
    )
    if not needs_every_voter(cluster):
        return f"{cause} {fix_for_sick_voters(cluster, 'replace', but=member)}"
    return f"{cause} Grow the cluster to three, or accept the pause with {ALLOW_DOWNTIME}."


def needs_every_voter(cluster: Cluster) -> bool:
    """Among three or more, quorum is only ever at stake because others are down. No permission covers that."""
    return len(cluster.voters) <= 2


def voter_add_refusal(cluster: Cluster) -> str:
    """A voter counts from the moment it is added, long before it can vote."""
    healthy = len(cluster.healthy_voters)
    needed = quorum(len(cluster.voters) + 1)
    if healthy >= needed:
        return ""
    cause = (
        f"Writes would stop until the new voter has started: quorum will need {needed} voters, "
        f"and the cluster has {healthy} healthy."
    )
    if sick_voters(cluster):
        return f"{cause} {fix_for_sick_voters(cluster)}"
    return f"{cause} Upgrade to etcd 3.4 or later, which has learners, or accept the pause with {ALLOW_DOWNTIME}."


def no_quorum(cluster: Cluster) -> str:
    """Why no change can be made, for a cluster in which no voter is seen to be healthy."""
    if cluster.quorum == "yes":
        return (
            f"The cluster has quorum, as {cluster.quorum_evidence}, but no voter can be used from here: "
            f"{sick_voters(cluster)}."
        )
    if cluster.quorum == "unknown":
        return (
            f"It is not known whether the cluster has quorum. No voter is seen to be healthy: {sick_voters(cluster)}."
        )
    return (
        f"{lost_quorum(cluster)} Start the missing members or, if they are lost for good, run the playbook "
        "quorate.etcd.restore."
    )


def lost_quorum(cluster: Cluster) -> str:
    return (
        f"The cluster has no quorum, which needs {quorum(len(cluster.voters))} of its {len(cluster.voters)} voters. "
        f"Not healthy: {sick_voters(cluster)}."
    )


def fix_for_sick_voters(cluster: Cluster, verb: str = "remove", but: Member | None = None) -> str:
    """The fix for the voters that are not healthy. It never suggests removing one whose health is unknown."""
    if any(voter.unknown for voter in cluster.voters if not (but and voter.id == but.id)):
        return f"First find out the health of {sick_voters(cluster, but)}."
    return f"First bring back or {verb} {sick_voters(cluster, but)}."


def sick_voters(cluster: Cluster, but: Member | None = None) -> str:
    """The voters that are not healthy, each with what is wrong, for a message."""
    others = [voter for voter in cluster.voters if not (but and voter.id == but.id)]
    sick = [voter for voter in others if voter not in cluster.working_voters]
    return ", ".join(f"{voter.label} ({voter.error.rstrip('.')})" if voter.error else voter.label for voter in sick)


def _healthy_without(cluster: Cluster, member: Member) -> int:
    return sum(voter.id != member.id for voter in cluster.working_voters)
