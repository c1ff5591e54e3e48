"""The job `upgrade`: one minor at a time, one member at a time."""

from __future__ import annotations

from ....module_utils._model.members.cluster import rolling_order
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.trial import BeginTrial
from ....module_utils._model.operations.upgrade import CheckV2Store, FetchEtcd, UpgradeMember
from ....module_utils._model.releases import DEFAULT_RELEASE, NO_V2_STORE, series_of, stops_on_the_way
from ....module_utils._model.settings.corruption_checks import translated_checks
from ....module_utils._model.versions import dotted, matches, minor, parse_version
from ..._analysis.advice.advice import command
from ..._analysis.advice.upgrades import upgrade_steps, v2_fix
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.kubeadm import UPGRADE
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.world import Host, World
from ..backup.snapshot import plan_snapshot
from ..core.guards import INCOMPLETE, require_every_member, require_observable, require_sound
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..roll import rolling


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    require_sound(world, placement, "alarm", *INCOMPLETE)
    target = _target(world)
    require_every_member(placement)
    due = [placed for placed in placement.members if not matches(placed.member.version, target)]
    reasons = [reason for placed in due for reason in _refusals(world, placed, target)]
    sick = [placed for placed in placement.members if placed not in due and not placed.member.healthy]
    reasons += [_unhealthy(world, placed) for placed in sick if due]
    if reasons:
        is_healthy = all(placed.member.healthy for placed in placement.members)
        code = RefusalCode.UNSUPPORTED if is_healthy else RefusalCode.UNHEALTHY
        raise Refusal(*reasons, code=code)
    rolling.require_valid_certificates(world, due)
    draft = Draft(world, placement.cluster, placement.record)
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
    if not due:
        return draft.plan()

    last = max(due, key=lambda placed: rolling_order(placement.cluster, placed.member))

    def work(placed: PlacedMember, may_pause: bool) -> Operation:
        is_final = placed is last and minor(placed.member.version) != minor(target)
        return UpgradeMember(placed.member.id, target, may_pause, is_final, _translated(placed.host, target))

    preparing = [(placed.host, _preparing(world, placed, target)) for placed in due]
    draft.add(f"Fetch etcd {target} onto {{hosts}}, and check that it can take over", preparing)
    plan_snapshot(draft, placement)
    # Once the last member has a new minor, the cluster takes no older one back.
    reversible = len(due) > 1 or minor(due[0].member.version) == minor(target)
    trials = {}
    for placed in due:
        trials[placed.host.name] = BeginTrial(f"etcd {target}", _translated(placed.host, target), program=reversible)
    rolling.roll(draft, placement, due, f"Upgrade {{hosts}} to etcd {target}", work, trials=trials)
    return draft.plan()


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
    options = placed.host.options
    fetching = FetchEtcd(options.archive, options.archive_checksum, target, tuple(_translated(placed.host, target)))
    return [CheckV2Store(v2_fix(world, placed)), fetching] if _loses_v2_store(placed, target) else [fetching]


def _translated(host: Host, target: str) -> dict[str, str | None]:
    """The corruption checks stay on. `cluster` would put back what etcd_settings holds, so that is not changed."""
    setup = host.node.setup
    changes = translated_checks(setup.settings, target)
    is_locked = any(key in setup.origins and setup.origins[key].locked for key in changes)
    if is_locked or any(key in host.options.settings for key in changes):
        return {}
    return changes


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
    now = parse_version(placed.member.version)
    if parse_version(target) < now[: len(parse_version(target))]:
        return [
            f"{host.name}: {target} is older than the {dotted(now)} that it runs, and etcd is never downgraded. "
            "To go back, restore a snapshot."
        ]
    if host.node.setup.wrapper == "container" or not software.binary:
        return [
            f"{host.name}: etcd runs from a container or a script here. Change its version there, and run "
            f"{command('restart', world)}."
        ]
    if minor(target) == minor(placed.member.version):
        return []
    stops = stops_on_the_way(placed.member.version, target)
    if stops:
        cause = f"etcd cannot go from {dotted(now)} to {target} in one step."
        return [f"{host.name}: {cause} {upgrade_steps(world, [*stops, target])}"]
    if host.node.v2_keys and _loses_v2_store(placed, target):
        cause = f"The cluster holds {host.node.v2_keys} keys in etcd's v2 store, and etcd {target} would exit on them."
        return [f"{host.name}: {cause} {v2_fix(world, placed)}"]
    return _outdated_settings(host, target)


def _unhealthy(world: World, placed: PlacedMember) -> str:
    cause = f"The member is not healthy ({placed.member.error})."
    return f"{placed.host.name}: {cause} First run {command('cluster', world)}."


def _outdated_settings(host: Host, target: str) -> list[str]:
    """Which flags the new version lacks is asked of its program, once that has been fetched."""
    setup = host.node.setup
    reasons = [
        f"{host.name}: etcd {target} has dropped {key}={value}. Take it out of {setup.origins[key].path}."
        for key, value in series_of(target).dropped_values.items()
        if setup.settings.get(key) == value
    ]
    if setup.doubled_keys:
        reasons.append(
            f"{host.name}: {listed(setup.doubled_keys)} are given as both flag and variable, which etcd {target} "
            f"refuses. Take the flags out of {setup.unit_file}."
        )
    return reasons


JOB = Job(plan, details=("v2",))
