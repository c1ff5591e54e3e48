"""Which survivor a restore starts from, and the evidence that no majority of the old cluster is running."""

from __future__ import annotations

from .....module_utils._model.members.cluster import Member, quorum
from .....module_utils._model.operations.restore import TrySurvivorCopy
from ...._analysis.advice.advice import command
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.placement import HostPlace, Placement, State
from ...._analysis.hosts.recovery import commit_indexes, survivors
from ...._analysis.hosts.world import Host, World
from ...core.steps import Draft

# The source of a restore that has no snapshot.
SURVIVOR = "survivor"


def choose_survivor(world: World, placement: Placement) -> Host:
    """Choose the best survivor whose copy has not failed in this run.

    Only a start shows whether data is damaged, so the caller must go on with `try_copy`.
    """
    require_no_majority(world, placement)
    wanted = _allowed_survivors(world, placement)
    usable = [host for host in wanted if not copy_has_failed(world, host)]
    if not usable:
        raise Refusal(*_copy_failures(world), _fix_for_failed_copies(world, placement), code=RefusalCode.DATA_AT_RISK)
    best = usable[0]
    indexes = commit_indexes(placement)
    ahead = max(indexes, key=indexes.__getitem__)
    if indexes[ahead] == indexes[best.name] or world.options.restore_allow_loss:
        return best
    cause = (
        f"{best.name}: It has committed up to index {indexes[best.name]}, and {ahead} up to {indexes[ahead]}, so "
        "writes would be lost."
    )
    if is_automatic(world):
        restore = _restore_command(world, with_loss=True)
        fix = f"The data on {ahead} cannot be used. To accept the loss, run {restore}."
    else:
        fix = (
            f"Set etcd_restore_survivor={ahead} or, if the data there is damaged, accept the loss with "
            "etcd_restore_allow_loss=true."
        )
    raise Refusal(
        *_copy_failures(world), f"{cause} {fix}", code=RefusalCode.DATA_AT_RISK, consent="etcd_restore_allow_loss"
    )


def is_automatic(world: World) -> bool:
    return world.options.restore_survivor.lower() in ("auto", "true")


def copy_has_failed(world: World, host: Host) -> bool:
    return bool(world.copy_errors.get(host.name))


def try_copy(draft: Draft, placement: Placement, host: Host, trying: TrySurvivorCopy) -> bool:
    """Start a copy of the founder's data, unless this run has done so. Return whether the round must end there."""
    world = draft.world
    if copy_has_failed(world, host):
        raise Refusal(*_copy_failures(world), _fix_for_failed_copies(world, placement), code=RefusalCode.DATA_AT_RISK)
    if host.name not in world.copy_errors:
        draft.add("Try a copy of the data on {hosts}", [(host, [trying])])
        # Check mode has only one round, and shows the plan for a copy that starts.
        return not world.check_mode
    for failure in _copy_failures(world):
        draft.warn(f"{failure} The restore uses {host.name} instead.")
    missing = _missing_entries(placement, host)
    if missing:
        draft.warn(f"{host.name}: It lacks the last {missing} of the log's entries, so those writes are lost.")
    return False


def _ranked(placement: Placement) -> list[Host]:
    """The survivors, the most advanced first. Among equals, one that shows no sign of damage leads."""
    indexes = survivors(placement)

    def rank(place: HostPlace) -> tuple[int, bool, bool, bool]:
        node = place.host.node
        is_learner = bool(place.member and place.member.is_learner)
        return -indexes[place.host.name], node.failure == "damaged", node.data.log_is_short, is_learner

    places = [place for place in placement.places if place.host.name in indexes]
    return [place.host for place in sorted(places, key=rank)]


def _allowed_survivors(world: World, placement: Placement) -> list[Host]:
    """The survivors that etcd_restore_survivor allows, the best first."""
    named = world.options.restore_survivor
    ranked = _ranked(placement)
    if not ranked:
        raise Refusal(
            f"{named}: No reachable host holds a member's data. Restore from a snapshot.", code=RefusalCode.HOST_MISSING
        )
    if is_automatic(world):
        return ranked
    names = {place.host.name for place in placement.places if place.member and place.member.name == named}
    wanted = [host for host in ranked if host.name == named or host.name in names]
    if not wanted:
        raise Refusal(
            f"{named}: This is not a reachable host that holds a member's data. The survivors are "
            f"{listed(survivors(placement))}.",
            code=RefusalCode.BAD_INPUT,
        )
    return wanted


def _copy_failures(world: World) -> list[str]:
    return [f"{name}: {error}" for name, error in world.copy_errors.items() if error]


def _missing_entries(placement: Placement, host: Host) -> int:
    """How many committed entries another host has, and this one has not."""
    indexes = commit_indexes(placement)
    if host.name not in indexes:
        return 0
    return max(indexes.values()) - indexes[host.name]


def _fix_for_failed_copies(world: World, placement: Placement) -> str:
    """What to do when the copy has failed for every survivor that etcd_restore_survivor allows."""
    others = [host for host in _ranked(placement) if not copy_has_failed(world, host)]
    if not others:
        return (
            f"{world.options.group}: No other host has a member's data. Restore a snapshot, with etcd_restore_backup "
            "or etcd_restore_from."
        )
    best = others[0]
    missing = _missing_entries(placement, best)
    # `auto` goes on to a third survivor, should this one's copy fail too.
    restore = _restore_command(world, with_loss=bool(missing) or world.options.restore_allow_loss)
    if not missing:
        return f"{best.name}: It has every committed log entry. Run {restore}."
    return f"{best.name}: It lacks the last {missing} of the log's entries. To accept that loss, run {restore}."


def _restore_command(world: World, with_loss: bool) -> str:
    variables = {"etcd_restore_survivor": "auto"}
    # Without it the command only asks for the confirmation, which nobody has seen yet.
    if world.options.restore_confirm:
        variables["etcd_restore_confirm"] = ",".join(world.options.restore_confirm)
    if with_loss:
        variables["etcd_restore_allow_loss"] = "true"
    return command("restore", world, **variables)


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
