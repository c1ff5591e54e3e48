"""Whether the cluster has a backup, and whether its backup schedule is kept."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .....module_utils._model.backups.backups import Schedule, unit_of
from .....module_utils._model.findings import ERROR, WARNING, Finding
from ...advice.advice import command, run
from ...backups.backups import (
    are_folders_listed,
    has_failed_backup,
    is_overdue,
    newest_in_folders,
    newest_schedule,
    newest_uploaded,
)
from ...backups.histories import folder_variable
from ...core.wording import duration
from ...hosts.placement import Placement
from ...hosts.world import Host, World


def of_backups(world: World, placement: Placement) -> Iterator[Finding]:
    """A fault is a warning while another member takes the backups. If none does, the newest fault is the error."""
    if not are_folders_listed(placement) or not placement.members:
        return
    schedule = newest_schedule(placement)
    hosts = [placed.host for placed in placement.members]
    faulty = [host for host in hosts if _fault_of(world, host, schedule)]
    host_with_error = _host_with_error(world, hosts, schedule)
    for host in faulty:
        cause = _fault_of(world, host, schedule)
        advice = run("backup", world)
        if host.node.backups.last_run.error:
            advice = run("backup", world, "Fix the cause. Then {command} repairs the schedule, and runs it once.")
        if host is host_with_error:
            cause = f"{cause} No other member takes them instead. {_newest_backup(world, placement, schedule)}"
        yield Finding(ERROR if host is host_with_error else WARNING, "backup-stale", host.name, cause, *advice)
    if not host_with_error:
        yield from _of_no_backup(world, placement, schedule)


def _fault_of(world: World, host: Host, schedule: Schedule) -> str:
    backups = host.node.backups
    own = backups.schedule or Schedule()
    if own.calendar and own != schedule:
        return "This member has missed a change of the backup schedule."
    if not schedule.calendar:
        return ""
    if backups.last_run.error:
        return f"Scheduled backups fail here: {backups.last_run.error.rstrip('.')}."
    if not backups.timer_runs:
        return f"The timer {unit_of(host.node.setup.service)}.timer does not run here, so backups are missed."
    if is_overdue(world, host):
        late = duration(world.clocks[host.name] - backups.last_run.next_due)
        return f"Backups are due `{schedule.calendar}`, and the one that was due {late} ago has not been taken."
    if backups.login_is_rejected:
        return "etcd rejects the login that is stored here for the scheduled backups."
    if backups.program != world.backup_program:
        return "Scheduled backups here run the program of another release of this collection."
    if backups.changed_file:
        return f"Scheduled backups here need {backups.changed_file}, which has been changed or deleted."
    return ""


def _host_with_error(world: World, hosts: Sequence[Host], schedule: Schedule) -> Host | None:
    """The host whose fault is an error. There is none unless a backup was missed, or no member will take the next."""
    if not schedule.calendar:
        return None
    if all(not host.node.backups.timer_runs or host.node.backups.login_is_rejected for host in hosts):
        return hosts[0]
    failed = [host for host in hosts if has_failed_backup(world, host)]
    if not failed or any(_has_handled_backup(host) for host in hosts if host not in failed):
        return None
    return max(failed, key=lambda host: (bool(host.node.backups.last_run.error), host.node.backups.last_run.started))


def _has_handled_backup(host: Host) -> bool:
    """Only the timer's own runs count. A backup by hand says nothing of the next scheduled one."""
    backups = host.node.backups
    if backups.is_backing_up:
        return True
    last = backups.last_run
    return bool(last.started) and (last.is_confirmed or not last.left_to)


def _newest_backup(world: World, placement: Placement, schedule: Schedule) -> str:
    if schedule.repository:
        newest = newest_uploaded(placement)
        where = f" in {schedule.repository}"
    else:
        in_folder = newest_in_folders(placement)
        newest = in_folder.backup if in_folder else None
        where = ""
    if not newest:
        return f"There is no good backup{where}."
    return f"The newest good backup{where} is {duration(world.now - newest.taken)} old."


def _of_no_backup(world: World, placement: Placement, schedule: Schedule) -> Iterator[Finding]:
    if newest_in_folders(placement) or newest_uploaded(placement):
        return
    if schedule.calendar and not any(placed.host.node.backups.last_run.started for placed in placement.members):
        # Its first backup is not due yet.
        return
    cause = "No backup of this cluster was found in the hosts' backup folders."
    text = "Take one with {command}."
    if not schedule.calendar:
        daily = command("backup", world, etcd_backup_schedule="daily")
        text = f"Take one with {{command}}, or one every day with {daily}. For another folder, set etcd_backup_dir."
    advice = run("backup", world, text, **folder_variable(world))
    yield Finding(WARNING, "no-backup", world.options.group, cause, *advice)
