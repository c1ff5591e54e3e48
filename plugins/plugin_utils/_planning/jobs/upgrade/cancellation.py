"""Cancelling a downgrade, which etcd allows while one member still runs the newer minor."""

from __future__ import annotations

from .....module_utils._model.operations.downgrade import CancelDowngrade
from .....module_utils._model.versions import minor, parse_version
from ...._analysis.advice.advice import command
from ...._analysis.advice.upgrades import has_other_archive
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.downgrade import downgrade_target, members_above
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...._analysis.hosts.world import World
from ...core.guards import require_quorum
from ...core.steps import Draft, Plan
from ...roll import rolling
from . import version_change


def plan(world: World, placement: Placement) -> Plan:
    """The members go back first. So an interrupted run still finds the downgrade enabled, and can go either way."""
    require_quorum(world, placement)
    target = downgrade_target(placement)
    newer = [placed for placed in members_above(placement, target) if placed.member.healthy]
    if not target or not newer:
        return _with_nothing_to_cancel(world, placement)
    release = max((placed.member.version for placed in newer), key=parse_version)
    draft = Draft(world, placement.cluster, placement.record)
    due = [placed for placed in placement.members if _has_older_minor(placed, release)]
    missing = _missing_members(placement)
    if due and missing:
        # A lost member can be replaced only once the downgrade has ended, so that must not wait for it.
        draft.leave_undone(
            f"{listed(placed.host.name for placed in due)}: The downgrade is cancelled, but etcd {target} stays here "
            f"because {listed(missing)} is not healthy. Fix that as {command('status', world)} says, and then run "
            f"{command('upgrade', world, etcd_version=release)}."
        )
    elif due:
        _bring_back(draft, placement, due, release)
    draft.add("Cancel the downgrade, from {hosts}", [(newer[0].host, [CancelDowngrade(newer[0].member.id)])])
    return draft.plan()


def _has_older_minor(placed: PlacedMember, release: str) -> bool:
    """An interrupted run may have replaced the program, and not yet restarted the member."""
    versions = (placed.member.version, placed.host.node.software.version)
    return any(minor(version) < minor(release) for version in versions if version)


def _missing_members(placement: Placement) -> list[str]:
    usable = [placed.member.id for placed in placement.members if placed.member.healthy]
    return [placement.where(member) for member in placement.cluster.members if member.id not in usable]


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
    version_change.roll_out(draft, placement, due, release, "Return", raises_cluster=False)


def _with_nothing_to_cancel(world: World, placement: Placement) -> Plan:
    missing = _missing_members(placement)
    if missing:
        raise Refusal(
            f"{listed(missing)}: The member is not healthy, and no other shows a downgrade that can be cancelled. "
            f"Run {command('status', world)}.",
            code=RefusalCode.UNHEALTHY,
        )
    versions = sorted({member.version for member in placement.cluster.members}, key=parse_version)
    nothing = (
        f"{world.options.group}: No downgrade to another minor is under way, so there is nothing to cancel. The "
        f"members run etcd {listed(versions)}. For a newer one, set etcd_version and leave etcd_abandon out."
    )
    return Plan(warnings=() if world.taken else (nothing,))
