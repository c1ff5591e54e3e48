"""The job `upgrade`: one minor at a time, one member at a time. With permission, it also goes down."""

from __future__ import annotations

from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.upgrade import CheckV2Store
from .....module_utils._model.releases import DEFAULT_RELEASE, NO_V2_STORE, stops_on_the_way
from .....module_utils._model.versions import matches, minor
from ...._analysis.advice.advice import command
from ...._analysis.advice.upgrades import upgrade_steps, v2_fix
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.abilities import abilities_of
from ...._analysis.hosts.downgrade import downgrade_under_way
from ...._analysis.hosts.kubeadm import UPGRADE
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...._analysis.hosts.world import World
from ...core.guards import INCOMPLETE, require_every_member, require_observable, require_sound
from ...core.steps import Draft, Plan
from ...declaration.job import Job
from ...roll import rolling
from . import cancellation, downgrade, version_change
from .settings import settings_refusals


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    if world.options.abandon:
        return cancellation.plan(world, placement)
    require_sound(world, placement, "alarm", *INCOMPLETE)
    target = _target(world)
    require_every_member(placement)
    downgrade.require_same_minor_as_begun(world, placement, target)
    due = [placed for placed in placement.members if _is_due(placement, placed, target)]
    _require_ready(world, placement, due, target)
    draft = Draft(world, placement.cluster, placement.record)
    _require_one_version(draft, target)
    if due:
        work = [(placed.host, _preparing(world, placed, target)) for placed in due]
        version_change.prepare(draft, placement, target, work)
        if any(downgrade.goes_down(placed, target) for placed in due):
            downgrade.note(draft, placement, target)
            downgrade.lower_the_cluster(draft, placement, target)
            version_change.roll_out(draft, placement, due, target, "Downgrade", raises_cluster=False)
        else:
            version_change.roll_out(draft, placement, due, target, "Upgrade", raises_cluster=True)
    downgrade.await_the_end(draft, placement, target)
    downgrade.forget(draft, placement)
    return draft.plan()


def _is_due(placement: Placement, placed: PlacedMember, target: str) -> bool:
    # An interrupted cancellation may have put the newer program back under a member that runs the older one.
    has_newer_program = downgrade_under_way(placement) and not matches(placed.host.node.software.version, target)
    return bool(has_newer_program) or not matches(placed.member.version, target)


def _require_ready(world: World, placement: Placement, due: list[PlacedMember], target: str) -> None:
    reasons = [reason for placed in due for reason in _refusals(world, placed, target)]
    sick = [placed for placed in placement.members if placed not in due and not placed.member.healthy]
    reasons += [_unhealthy(world, placed) for placed in sick if due]
    if reasons:
        is_healthy = all(placed.member.healthy for placed in placement.members)
        code = RefusalCode.UNSUPPORTED if is_healthy else RefusalCode.UNHEALTHY
        raise Refusal(*reasons, code=code)
    downgrade.require_possible(world, placement, target)
    rolling.require_valid_certificates(world, due)


def _require_one_version(draft: Draft, target: str) -> None:
    world = draft.world
    others = [host.name for host in world.seen if host.options.version != target]
    conflicting = [host.name for host in world.seen if not _fits_target(host.options.version, target)]
    if conflicting:
        raise Refusal(
            f"{listed(conflicting)}: etcd_version is not {target} here, and all members are upgraded to one version. "
            "Set it once for the group, or give it with -e.",
            code=RefusalCode.BAD_INPUT,
        )
    if others:
        draft.warn(
            f"{listed(others)}: etcd_version is not {target} here, but the whole cluster is upgraded to that version."
        )


def _fits_target(version: str, target: str) -> bool:
    """A host may name no version, or only the target's minor."""
    return not version or matches(target, version)


def _target(world: World) -> str:
    if not world.options.version:
        raise Refusal(
            f"{world.options.group}: No version was given. Set etcd_version, such as {DEFAULT_RELEASE}.",
            code=RefusalCode.BAD_INPUT,
        )
    return world.options.version


def _preparing(world: World, placed: PlacedMember, target: str) -> list[Operation]:
    fetching = version_change.fetching(world, placed, target)
    return [CheckV2Store(v2_fix(world, placed)), fetching] if _loses_v2_store(placed, target) else [fetching]


def _loses_v2_store(placed: PlacedMember, target: str) -> bool:
    """A member that does not answer has the new program already, and was checked before it got that."""
    return () < minor(placed.member.version) < NO_V2_STORE <= minor(target)


def _refusals(world: World, placed: PlacedMember, target: str) -> list[str]:
    host = placed.host
    software = host.node.software
    if not abilities_of(host).can_install:
        return [f"{host.name}: kubeadm runs etcd here, and decides its version. Run {UPGRADE}."]
    rolling.check_restartable(host)
    if not placed.member.healthy:
        # A member that an interrupted upgrade left stopped is taken up where it was.
        return [] if matches(software.version, target) else [_unhealthy(world, placed)]
    if host.node.setup.wrapper == "container" or not software.binary:
        return [
            f"{host.name}: etcd runs from a container or a script here. Change its version there, and run "
            f"{command('restart', world)}."
        ]
    if minor(target) == minor(placed.member.version):
        return []
    stops = stops_on_the_way(placed.member.version, target)
    if stops:
        cause = f"etcd cannot go from {placed.member.version} to {target} in one step."
        return [f"{host.name}: {cause} {upgrade_steps(world, [*stops, target])}"]
    if host.node.v2_keys and _loses_v2_store(placed, target):
        cause = f"The cluster holds {host.node.v2_keys} keys in etcd's v2 store, and etcd {target} would exit on them."
        return [f"{host.name}: {cause} {v2_fix(world, placed)}"]
    return list(settings_refusals(placed, target))


def _unhealthy(world: World, placed: PlacedMember) -> str:
    cause = f"The member is not healthy ({placed.member.error})."
    return f"{placed.host.name}: {cause} First run {command('cluster', world)}."


JOB = Job(plan, details=("v2",))
