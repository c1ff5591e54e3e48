"""Cancelling a downgrade, which is possible while one member still has the minor that all had before."""

from __future__ import annotations

from .....module_utils._model.operations.upgrade import CancelDowngrade
from .....module_utils._model.versions import matches
from ...._analysis.advice.advice import command
from ...._analysis.advice.upgrades import has_other_archive
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.downgrade import can_go_back, downgrade_under_way, enabled_downgrade, members_above
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...._analysis.hosts.world import World
from ...._analysis.unfinished import unfinished_downgrade
from ...core.guards import require_quorum
from ...core.steps import Draft, Plan
from ...roll import rolling
from . import downgrade, version_change


def plan(world: World, placement: Placement) -> Plan:
    """The members go back first. So an interrupted run still finds the downgrade, and can go either way."""
    require_quorum(world, placement)
    begun = downgrade_under_way(placement)
    if not begun:
        nothing = (
            f"{world.options.group}: No downgrade is under way, so there is nothing to cancel. For a newer etcd, set "
            "etcd_version and leave etcd_abandon out."
        )
        return Plan(warnings=() if world.taken else (nothing,))
    if not can_go_back(placement, begun):
        (work,) = unfinished_downgrade(world, placement)
        raise Refusal(
            str(work.as_finding(world)),
            "It is too late to cancel, as every member has the older minor. Upgrade afterwards.",
            code=RefusalCode.UNFINISHED_WORK,
        )
    draft = Draft(world, placement.cluster, placement.record)
    missing = _missing_members(placement)
    if missing:
        return _without_all_members(draft, placement, missing)
    due = [placed for placed in placement.members if not _has_release(placed, begun.origin)]
    if due:
        _bring_back(draft, placement, due, begun.origin)
    _cancel_in_etcd(draft, placement)
    downgrade.forget(draft, placement)
    return draft.plan()


def _has_release(placed: PlacedMember, release: str) -> bool:
    """An interrupted run may have replaced the program, and not yet restarted the member."""
    return matches(placed.member.version, release) and matches(placed.host.node.software.version, release)


def _missing_members(placement: Placement) -> list[str]:
    usable = [placed.member.id for placed in placement.members if placed.member.healthy]
    return [placement.where(member) for member in placement.cluster.members if member.id not in usable]


def _without_all_members(draft: Draft, placement: Placement, missing: list[str]) -> Plan:
    """A lost member can be replaced only once etcd has ended the downgrade, so that must not wait for it."""
    world = draft.world
    reason = (
        f"{listed(missing)}: The member is not healthy, so no member gets its former etcd back. Fix that as "
        f"{command('status', world)} says, and then run {command('upgrade', world, etcd_abandon='true')}."
    )
    _cancel_in_etcd(draft, placement)
    if not draft.steps:
        raise Refusal(reason, code=RefusalCode.UNHEALTHY)
    draft.leave_undone(reason)
    return draft.plan()


def _bring_back(draft: Draft, placement: Placement, due: list[PlacedMember], release: str) -> None:
    world = draft.world
    for placed in due:
        rolling.check_restartable(placed.host)
    rolling.require_valid_certificates(world, due)
    # The inventory may still name the archive of the older version.
    with_archive = not has_other_archive(world, release)
    work = [
        (placed.host, [version_change.fetching(world, placed, release, with_archive=with_archive)]) for placed in due
    ]
    version_change.prepare(draft, placement, release, work)
    version_change.roll_out(draft, placement, due, release, "Return", raises_cluster=True)


def _cancel_in_etcd(draft: Draft, placement: Placement) -> None:
    """Only the newer etcdctl has the command."""
    enabled = enabled_downgrade(placement)
    newer = [placed for placed in members_above(placement, enabled) if placed.member.healthy]
    if enabled and newer:
        work = [(newer[0].host, [CancelDowngrade(newer[0].member.id)])]
        draft.add("Cancel the downgrade in etcd, from {hosts}", work)
