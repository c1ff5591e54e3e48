"""Whether the backup schedule is kept."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.backups import Schedule, unit_of
from ....module_utils._model.findings import WARNING, Finding
from ..advice import run
from ..backups import are_folders_listed, newest_in_folders, newest_schedule, newest_uploaded
from ..placement import Placement
from ..wording import duration
from ..world import Host, World

# A timer gets this long to start its backup. The members' timers may fire this far apart.
_GRACE_SECONDS, _SPREAD_SECONDS = 60, 5


def of_backups(world: World, placement: Placement) -> Iterator[Finding]:
    schedule = newest_schedule(placement)
    if not schedule.serial or not are_folders_listed(placement):
        return
    for placed in placement.members:
        cause = _fault_of(placed.host, schedule)
        if cause:
            yield Finding(WARNING, "backup-stale", placed.host.name, cause, *run("backup", world))
    if schedule.calendar:
        yield from _of_missed_backup(world, placement, schedule)


def _fault_of(host: Host, schedule: Schedule) -> str:
    backups = host.node.backups
    own = backups.schedule or Schedule()
    if own.calendar and own != schedule:
        return "This member has missed a change of the backup schedule."
    if schedule.calendar and not backups.timer_runs:
        return f"The timer {unit_of(host.node.setup.service)}.timer does not run here, so backups may be missed."
    return ""


def _of_missed_backup(world: World, placement: Placement, schedule: Schedule) -> Iterator[Finding]:
    """Times are compared as the hosts' own clocks gave them, since each timer goes by its own."""
    hosts, held = [placed.host for placed in placement.members], newest_in_folders(placement)
    newest = newest_uploaded(placement) if schedule.repository else held and held[1]
    misses = [(*miss, host) for host in hosts for miss in _misses(world, host)]
    if not misses:
        return
    due, why, host = max(misses, key=lambda miss: miss[0])
    if newest and newest.taken >= due - _SPREAD_SECONDS:
        return
    where = f" in {schedule.repository}" if schedule.repository else ""
    state = f"The newest good backup{where} is {duration(world.now - newest.taken)} old." if newest else ""
    cause = f"{state or f'There is no good backup{where}.'} The schedule is `{schedule.calendar}`, and {why}"
    text = "Fix the cause, and take one with {command}." if host.node.backups.last_run.error else "Run {command}."
    yield Finding(WARNING, "backup-stale", host.name, cause, *run("backup", world, text))


def _misses(world: World, host: Host) -> Iterator[tuple[float, str]]:
    """When a backup was due that this host has not seen to, and what came of it."""
    backups, now = host.node.backups, world.clocks[host.name]
    last = backups.last_run
    if last.error:
        yield last.started, f"the last run here failed: {last.error}"
    elif 0 < last.next_due < now - _GRACE_SECONDS and not _is_anyone_backing_up(world):
        yield last.next_due, f"the backup that was due {duration(now - last.next_due)} ago has not been taken."


def _is_anyone_backing_up(world: World) -> bool:
    return any(host.node.backups.is_backing_up for host in world.seen)
