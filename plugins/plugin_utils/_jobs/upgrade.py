"""The job `upgrade`: one minor at a time, one member at a time."""

from __future__ import annotations

import re

from ...module_utils._node.software import matches
from ...module_utils._version import dotted, minor, parse_version
from .._planner.seating import Seated, Seating
from .._planner.steps import Draft, Operation, Plan, command, listed, op
from .._planner.world import Host, Refusal, World
from . import maintenance, rolling
from .guards import INCOMPLETE, require_every_member, require_observable, require_sound

# The settings that each minor no longer knows.
_DROPPED: dict[tuple[int, ...], str] = {
    (3, 4): r"ETCD_(PEER_)?CA_FILE",
    (3, 5): r"ETCD_(DEBUG|LOG_PACKAGE_LEVELS|LOG_OUTPUT)",
    (3, 6): r"ETCD_(PROXY.*|ENABLE_V2|EXPERIMENTAL_ENABLE_V2V3)",
    (3, 7): r"ETCD_EXPERIMENTAL_.*",
}
# The release that a cluster must have reached before it enters a minor.
_STEPPING_STONES: dict[tuple[int, ...], tuple[int, ...]] = {(3, 6): (3, 5, 32), (3, 7): (3, 6, 11)}


def plan(world: World, seating: Seating) -> Plan:
    require_observable(world)
    require_sound(world, seating, "alarm", *INCOMPLETE)
    target = _target(world)
    require_every_member(seating)
    due = [seated for seated in seating.members if not matches(seated.member.version, target)]
    reasons = [reason for seated in due for reason in _objections(world, seated, target)]
    sick = [seated for seated in seating.members if seated not in due and not seated.member.healthy]
    reasons += [_unhealthy(world, seated) for seated in sick if due]
    if reasons:
        raise Refusal(*reasons)
    draft = Draft(world, seating.cluster, seating.record)
    if not due:
        return draft.plan()

    def work(seated: Seated, may_pause: bool) -> Operation:
        return op("install.upgrade", member_id=seated.member.id, version=target, allow_downtime=may_pause)

    lacking = [seated.host for seated in due if not matches(seated.host.node.software.version, target)]
    draft.add(f"Fetch etcd {target} onto {{hosts}}", [(host, [_fetching(host, target)]) for host in lacking])
    maintenance.snapshot(draft, seating)
    rolling.roll(draft, seating, due, f"Upgrade {{hosts}} to etcd {target}", work)
    return draft.plan()


def _target(world: World) -> str:
    if not world.wishes.version:
        raise Refusal(f"{world.wishes.group}: No version is named. Set etcd_version, for example to 3.5 or 3.5.30.")
    return world.wishes.version


def _fetching(host: Host, target: str) -> Operation:
    return op("install.fetch", version=target, source=host.wishes.archive, checksum=host.wishes.archive_checksum)


def _objections(world: World, seated: Seated, target: str) -> list[str]:
    host, software = seated.host, seated.host.node.software
    rolling.check_restartable(host)
    if not seated.member.healthy:
        # A member that an interrupted upgrade left stopped is taken up where it was.
        return [] if matches(software.version, target) else [_unhealthy(world, seated)]
    now, goal = parse_version(seated.member.version), minor(target)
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
    if goal == now[:2]:
        return []
    following = (now[0], now[1] + 1)
    stone = _STEPPING_STONES.get(following, ())
    if goal > following or now < stone:
        first = command("upgrade", world, etcd_version=dotted(stone if now < stone else following))
        return [f"{host.name}: etcd cannot go from {dotted(now)} to {target} in one step. First run {first}."]
    return _outdated_settings(host, target)


def _unhealthy(world: World, seated: Seated) -> str:
    cause = f"The member is not healthy ({seated.member.error})."
    return f"{seated.host.name}: {cause} First run {command('cluster', world)}."


def _outdated_settings(host: Host, target: str) -> list[str]:
    setup, goal = host.node.setup, minor(target)
    dropped = [key for key in setup.settings if re.fullmatch(_DROPPED.get(goal, ""), key)]
    if goal == (3, 5) and setup.settings.get("ETCD_LOGGER") == "capnslog":
        dropped.append("ETCD_LOGGER")
    reasons = [
        f"{host.name}: etcd {target} has dropped {key}. Take it out of {setup.origins[key].path}." for key in dropped
    ]
    if setup.doubled_keys:
        reasons.append(
            f"{host.name}: {listed(setup.doubled_keys)} are given as both flag and variable, which etcd {target} "
            f"refuses. Take the flags out of {setup.unit_file}."
        )
    return reasons
