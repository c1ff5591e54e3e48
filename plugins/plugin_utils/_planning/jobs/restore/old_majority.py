"""The evidence that no majority of the old cluster runs, or would go on running beside the restored one."""

from __future__ import annotations

from .....module_utils._model.members.cluster import Member, quorum
from ...._analysis.advice.advice import command
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.placement import Placement, State
from ...._analysis.hosts.world import World


def require_no_majority(world: World, placement: Placement) -> None:
    """Every reachable member and API server must show that there is no quorum. A member that is not seen may be up."""
    cluster = placement.cluster
    group = world.options.group
    if cluster.has_quorum:
        raise Refusal(
            f"{group}: The cluster has quorum, so it needs no restore from a survivor. Use "
            f"{command('remove', world)} or {command('replace', world)}.",
            code=RefusalCode.BAD_INPUT,
        )
    if cluster.quorum == "yes":
        raise Refusal(
            f"{group}: The cluster has quorum, as {cluster.quorum_evidence}. A restore from a survivor would make a "
            f"second cluster beside it. {command('status', world)} shows why this run cannot use the members.",
            code=RefusalCode.DATA_AT_RISK,
        )
    unknown = [
        f"{placement.where(voter)}: The member {voter.label} runs, and may be part of a quorum: "
        f"{voter.error.rstrip('.')}. Fix what blocks the health check or, if you are sure that the member is not "
        "needed, stop it."
        for voter in cluster.voters
        if voter.unknown
    ]
    if unknown:
        raise Refusal(*unknown, code=RefusalCode.UNHEALTHY)


def require_stoppable(placement: Placement) -> None:
    """Refuse if old members that this run cannot stop could keep a quorum, and go on taking writes."""
    cluster = placement.cluster
    in_reach = [place.member for place in placement.places if place.state is not State.AWAY]
    may_have_quorum = cluster.quorum != "no"

    def may_be_running(voter: Member) -> bool:
        if voter.reachable or voter.unknown:
            return True
        # If there may be a quorum, the voters that do not answer may be the ones that form it.
        return may_have_quorum and voter.silent

    away = [placement.where(voter) for voter in cluster.voters if may_be_running(voter) and voter not in in_reach]
    if may_have_quorum and cluster.unlisted:
        away += [place.host.name for place in placement.places if place.state is State.AWAY and not place.member]
    # Without a member list, the members that are away are not known. A quorum that no voter here explains is theirs.
    has_unknown_voter_here = any(voter.unknown for voter in cluster.voters if voter in in_reach)
    has_quorum_elsewhere = cluster.quorum_evidence and not has_unknown_voter_here
    if len(away) >= quorum(len(cluster.voters) + cluster.unlisted) or has_quorum_elsewhere:
        names = away or [place.host.name for place in placement.places if place.state is State.AWAY]
        raise Refusal(
            f"{listed(names) or cluster.id}: etcd may still be running here, where this run cannot reach it, and "
            "would keep the old cluster running beside the new one. Stop it there, or run again when those hosts are "
            "reachable.",
            code=RefusalCode.HOST_MISSING,
        )
