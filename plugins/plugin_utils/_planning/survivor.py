"""Which survivor a restore starts from, and the evidence that no majority of the old cluster lives."""

from __future__ import annotations

from ...module_utils._model.cluster import quorum
from .._analysis.advice import command
from .._analysis.placement import Placement, State
from .._analysis.recovery import survivors
from .._analysis.wording import listed
from .._analysis.world import Host, Refusal, World

# The source of a restore that has no snapshot.
SURVIVOR = "survivor"


def choose_survivor(world: World, placement: Placement) -> Host:
    require_no_majority(world, placement)
    named, may_lose = world.options.restore_survivor, world.options.restore_allow_loss
    progress = survivors(placement)
    places = [place for place in placement.places if place.host.name in progress]
    if is_automatic(world):
        intact = [place.host for place in places if place.host.node.failure != "damaged"]
        chosen = intact if may_lose and intact else [place.host for place in places]
    else:
        chosen = [place.host for place in places if place.member and named in (place.host.name, place.member.name)]
    if not chosen:
        others = (
            f"The survivors are {listed(progress)}."
            if progress
            else ("No reachable host has such data. Restore from a snapshot.")
        )
        raise Refusal(f"{named}: This is not a reachable host that holds a member's data. {others}")
    best = max(chosen, key=lambda host: (progress[host.name], host.node.failure != "damaged"))
    ahead = max(progress, key=progress.__getitem__)
    if progress[ahead] > progress[best.name] and not may_lose:
        raise Refusal(
            f"{best.name}: It has committed up to index {progress[best.name]}, and {ahead} up to {progress[ahead]}, so "
            f"writes would be lost. Set etcd_restore_survivor={ahead} or, if the data there is damaged, accept the "
            "loss with etcd_restore_allow_loss=true."
        )
    return best


def is_automatic(world: World) -> bool:
    return world.options.restore_survivor.lower() in ("auto", "true")


def next_best(world: World, placement: Placement, failed: Host) -> str:
    """The way forward if the copy of this survivor's data does not start."""
    progress = survivors(placement)
    damaged = {place.host.name for place in placement.places if place.host.node.failure == "damaged"}
    others = sorted(progress.keys() - {failed.name, *damaged}, key=lambda name: (-progress[name], name))
    if not others:
        return "No other host has a member's data. Restore a snapshot, with etcd_restore_backup or etcd_restore_from."
    behind = max(progress.values()) - progress[others[0]]
    variables = {"etcd_restore_survivor": others[0], "etcd_restore_confirm": ",".join(world.options.restore_confirm)}
    if not behind:
        return f"{others[0]} has committed the same log entries. Run {command('restore', world, **variables)}."
    restore = command("restore", world, **variables, etcd_restore_allow_loss="true")
    return (
        f"{others[0]} lacks the last {behind} of the log's entries. To accept the loss of those writes, run {restore}."
    )


def require_no_majority(world: World, placement: Placement) -> None:
    """Every member and API server that can be reached must show that there is no quorum. Unseen is not down."""
    cluster, group = placement.cluster, world.options.group
    if cluster.has_quorum:
        raise Refusal(
            f"{group}: The cluster has quorum, so it needs no restore from a survivor. Use "
            f"{command('remove', world)} or {command('replace', world)}."
        )
    if cluster.quorum == "yes":
        raise Refusal(
            f"{group}: The cluster has quorum, as {cluster.quorum_evidence}. A restore from a survivor would make a "
            f"second cluster beside it. {command('status', world)} shows why this run cannot use the members."
        )
    unknown = [
        f"{placement.where(voter)}: The member {voter.label} runs, and may be part of a quorum: "
        f"{voter.error.rstrip('.')}. Fix what blocks the health check or, if you are sure that the member is not "
        "needed, stop it."
        for voter in cluster.voters
        if voter.unknown
    ]
    if unknown:
        raise Refusal(*unknown)


def require_stoppable(placement: Placement) -> None:
    """Old members that run on hosts which are away, or not in the group, must not be enough to go on taking writes."""
    cluster = placement.cluster
    in_reach = [place.member for place in placement.places if place.state is not State.AWAY]
    # Where a quorum lives or may live, those that give no sign may well be it.
    may_live = cluster.quorum != "no"
    away = [
        placement.where(voter)
        for voter in cluster.voters
        if (voter.reachable or voter.unknown or (may_live and voter.silent)) and voter not in in_reach
    ]
    if may_live and cluster.unlisted:
        away += [place.host.name for place in placement.places if place.state is State.AWAY and not place.member]
    # Where no member list can be had, the members that are away are not even known.
    unlisted = cluster.quorum_evidence and not any(voter.unknown for voter in cluster.voters if voter in in_reach)
    if len(away) >= quorum(len(cluster.voters) + cluster.unlisted) or unlisted:
        names = away or [place.host.name for place in placement.places if place.state is State.AWAY]
        raise Refusal(
            f"{listed(names) or cluster.id}: etcd may still be running here, where this run cannot reach it, and "
            "would keep the old cluster running beside the new one. Stop it there, or run again when those hosts are "
            "reachable."
        )
