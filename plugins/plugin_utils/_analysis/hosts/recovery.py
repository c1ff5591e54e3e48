"""Which members can be started, whether that brings quorum back, and which hosts still hold data."""

from __future__ import annotations

from ....module_utils._model.members.cluster import Member, quorum
from ....module_utils._model.record import Record
from .placement import HostPlace, PlacedMember, Placement, StaleData, State
from .stuck_joins import why_join_is_stuck
from .world import Host, World


def can_regain_quorum(placement: Placement, *, include_unstartable: bool = False) -> bool:
    """Whether the cluster lacks quorum, and enough voters run or can be started to get it back."""
    if placement.cluster.has_quorum:
        return False
    voters = len(placement.cluster.voters)
    lost = len(lost_voters(placement, include_unstartable=include_unstartable))
    return voters - lost >= quorum(voters)


def has_lost_its_majority(placement: Placement) -> bool:
    """Whether so many voters are seen to have lost their data that no host's return would bring quorum back."""
    voters = placement.cluster.voters
    held = [place for place in placement.places if place.member in voters and place.host.seen]
    lost = [place for place in held if place.state is State.LOST or place.host.node.has_unusable_data]
    return bool(lost) and not placement.cluster.has_quorum and len(voters) - len(lost) < quorum(len(voters))


def lost_voters(placement: Placement, *, include_unstartable: bool = False) -> list[Member]:
    """The voters that neither run nor can be started from here."""
    running = [placed for placed in placement.members if placed.host.node.setup.pid and not _is_unstartable(placed)]
    startable = [*stopped_voters(placement, include_unstartable=include_unstartable), *unstarted_voters(placement)]
    available = {placed.member.id for placed in (*running, *startable)}
    return [voter for voter in placement.cluster.voters if not voter.reachable and voter.id not in available]


def unstarted_voters(placement: Placement) -> list[PlacedMember]:
    """The voters whose join a start can finish."""
    registered = (place for place in placement.places if place.state is State.REGISTERED)
    voters = [
        PlacedMember(place.host, place.member) for place in registered if place.member and not place.member.is_learner
    ]
    return [placed for placed in voters if not why_join_is_stuck(placement, placed.member)]


def stopped_voters(placement: Placement, *, include_unstartable: bool = False) -> list[PlacedMember]:
    """The voters that a start may bring back, including those that systemd restarts over and over."""
    silent = (placed for placed in placement.members if not placed.member.reachable and not placed.member.is_learner)
    down = (placed for placed in silent if not placed.host.node.is_running)
    return [
        placed
        for placed in down
        if placed.host.node.setup.exists and (include_unstartable or not _is_unstartable(placed))
    ]


def survivors(placement: Placement) -> list[Host]:
    """The hosts that hold a member's data."""
    return [place.host for place in placement.places if place.state in (State.MEMBER, State.MOVED)]


def with_unreadable_log(placement: Placement) -> list[Host]:
    """The members' hosts whose log no longer shows which member it belongs to. They do not count as survivors."""
    # While no member runs, the member list has only those whose log names them.
    is_list_complete = any(member.reachable for member in placement.cluster.members) and not placement.cluster.unlisted

    def may_be_a_member(place: HostPlace) -> bool:
        if place.state is State.OUTSIDE:
            return not is_list_complete and not placement.removal_of(place.host)
        return place.state is State.LOST

    foreign = (place for place in placement.places if place.stale_data is StaleData.FOREIGN)
    return [place.host for place in foreign if not place.host.node.data.cluster_id and may_be_a_member(place)]


def held_clusters(world: World, placement: Placement) -> str:
    """The cluster IDs that etcd_restore_confirm must name. The text is empty if the hosts hold no cluster."""
    holders = [host for host in world.seen if host.node.data.exists and not host.node.data.disposable]
    return ",".join(sorted({placement.cluster.id, *(host.node.data.cluster_id for host in holders)} - {""}))


def unfinished_restore(world: World, placement: Placement) -> Record | None:
    """The record is the new cluster's, and is written while the hosts still hold the old one, or hold none."""
    for record in sorted((host.node.record for host in world.seen), key=lambda record: -record.serial):
        concerned = ("", *record.new_cluster_ids, *(record.restore.replaced_ids if record.restore else ()))
        if record.serial and placement.cluster.id in concerned:
            return record if record.unfinished_restore else None
    return None


def _is_unstartable(placed: PlacedMember) -> bool:
    """Whether the member's journal or files show a failure that starting it again does not fix."""
    return placed.host.node.has_unusable_data
