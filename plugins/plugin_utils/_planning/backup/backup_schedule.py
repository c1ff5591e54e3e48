"""Steps that give every member the same backup schedule, and remove it from hosts that are not members."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._model.backups.backups import NONE, Schedule
from ....module_utils._model.operations.backup import RemoveSchedule, RunScheduledBackup
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import BorrowBackupCredentials, InstallSchedule
from ..._analysis.advice.advice import command
from ..._analysis.backups.backups import has_ca_key, has_failed_backup, newest_schedule
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.world import Host, World
from ..core.steps import Draft
from .pruning import keep_of_new_schedule

_SET_TITLE = "Set the backup schedule on {hosts}"


def require_valid_calendar(world: World) -> None:
    for host in world.seen:
        if host.node.backups.calendar_error:
            raise Refusal(
                f"{host.name}: etcd_backup_schedule is `{host.options.backup_schedule}`, and "
                f"{host.node.backups.calendar_error}",
                code=RefusalCode.BAD_INPUT,
            )


def has_schedule(world: World, placement: Placement) -> bool:
    """Whether the cluster has a schedule or will get one. A joiner then needs another round to get it."""
    return (world.options.backup_schedule or newest_schedule(placement).calendar) not in ("", NONE)


def keep_schedule(draft: Draft, placement: Placement, *, follow_variables: bool = True) -> None:
    """Give every member the desired schedule.

    Without etcd_backup_schedule, that is the members' own schedule, and no other variable changes it.
    """
    calendar = draft.world.options.backup_schedule if follow_variables else ""
    present = newest_schedule(placement)
    members = [placed for placed in placement.members if draft.cluster.member(placed.member.id)]
    hosts = [placed.host for placed in members]
    if calendar == NONE or not (calendar or present.calendar):
        desired = Schedule(present.serial + 1) if present.calendar else present
        with_timer = [host for host in hosts if (host.node.backups.schedule or Schedule()).calendar]
        work = [(host, [RemoveSchedule(desired.serial)]) for host in with_timer]
        draft.add("Remove the backup schedule from {hosts}", work)
    else:
        desired = _from_variables(draft, placement, present) if calendar else present
        desired = replace(desired, takers=_takers(draft, present, members))
        from_variables = bool(calendar) or _may_have_better_passwords(draft.world, hosts, present)
        has_new_passwords = from_variables and any(host.node.backups.access_differs for host in hosts)
        if desired != present or has_new_passwords or any(host.node.backups.login_is_rejected for host in hosts):
            desired = replace(desired, serial=present.serial + 1)
        _install(draft, hosts, present, desired, from_variables)
    away = [place.host.name for place in placement.places if place.member and not place.host.seen]
    if away and calendar and desired != present:
        draft.leave_undone(
            f"{listed(away)}: The change of the backup schedule does not reach this host. Once it is back, run "
            f"{command('backup', draft.world)}."
        )


def run_failed_schedule(draft: Draft, placement: Placement) -> None:
    """Run the scheduled backup where the last one failed or was missed. Nothing else shows that it works again."""
    world = draft.world
    if has_schedule(world, placement):
        failed = [placed.host for placed in placement.members if has_failed_backup(world, placed.host)]
        title = "Run the scheduled backup on {hosts}, to see that it works. It prunes as it always does"
        draft.add(title, [(host, [RunScheduledBackup()]) for host in failed])


def dropping(host: Host) -> list[Operation]:
    return [RemoveSchedule()] if host.node.backups.schedule else []


def removing_foreign_schedule(draft: Draft, placement: Placement, host: Host, name: str) -> list[Operation]:
    """Remove a joiner's schedule, unless it is this cluster's, as after a `replace` or in a restore."""
    return [] if draft.is_restoring or name in newest_schedule(placement).takers else dropping(host)


def _may_have_better_passwords(world: World, hosts: Sequence[Host], present: Schedule) -> bool:
    """Whether the timer may fail because of its stored passwords, and this run names the same repository.

    This run's passwords are tested before they replace the stored ones.
    """
    is_same_repository = bool(present.repository) and world.options.backup_repository == present.repository
    return is_same_repository and any(host.node.backups.last_run.error for host in hosts)


def _from_variables(draft: Draft, placement: Placement, present: Schedule) -> Schedule:
    options = draft.world.options
    if options.backup_keep:
        keep = options.backup_keep
    elif present.calendar:
        keep = present.keep
    else:
        keep = keep_of_new_schedule(draft, placement)
    return replace(
        present,
        calendar=options.backup_schedule,
        folder=options.backup_dir or present.folder,
        keep=keep,
        repository="" if options.backup_repository == NONE else options.backup_repository or present.repository,
        verify_data=options.verify_data,
        allow_v2_loss=options.allow_v2_loss,
    )


def _takers(draft: Draft, present: Schedule, members: Sequence[PlacedMember]) -> tuple[str, ...]:
    """The names of the members that take the backups, in their order.

    The present order is kept, so that the files gather in one place. Among new members, those with the CA's key come
    first.
    """
    staying = (name for name in present.takers if any(member.name == name for member in draft.cluster.members))
    new = (placed.member.name for placed in sorted(members, key=lambda placed: not has_ca_key(placed.host)))
    return tuple(dict.fromkeys(filter(None, (*staying, *new))))


def _install(draft: Draft, hosts: Sequence[Host], present: Schedule, desired: Schedule, from_variables: bool) -> None:
    world = draft.world
    sources = [host for host in hosts if host.node.backups.schedule == present and host.node.backups.has_credentials]
    outdated = [host for host in hosts if not _is_current(world, host, desired)]
    if desired.repository and not sources and world.options.backup_repository != desired.repository:
        _report_lost_passwords(draft, outdated, desired)
        return
    if sources and any(host not in sources for host in outdated):
        reading = BorrowBackupCredentials(sources[0].node.setup.service)
        draft.add_once("Read the backup schedule's passwords from {hosts}", sources[0], reading)
    work = []
    for host in outdated:
        inherits_passwords = bool(sources) and host not in sources
        work.append((host, [InstallSchedule(desired, inherits_passwords, from_variables)]))
    details = []
    if (desired.calendar, desired.keep) != (present.calendar, present.keep):
        details.append(f"It runs `{desired.calendar}`. Each backup deletes all but the newest {desired.keep}.")
    has_new_repository = desired.repository not in ("", present.repository)
    if has_new_repository:
        # If two hosts created the repository at once, one would end up with a key that opens nothing.
        draft.add(_SET_TITLE, work[:1], details=details)
        draft.add(_SET_TITLE, work[1:])
    else:
        draft.add(_SET_TITLE, work, details=details)


def _is_current(world: World, host: Host, desired: Schedule) -> bool:
    backups = host.node.backups
    is_intact = backups.timer_runs and not backups.changed_file
    return is_intact and backups.schedule == desired and backups.program == world.backup_program


def _report_lost_passwords(draft: Draft, hosts: Sequence[Host], desired: Schedule) -> None:
    if not hosts:
        return
    draft.leave_undone(
        f"{listed(host.name for host in hosts)}: No reachable member has the password for {desired.repository}, so "
        "the backup schedule is not set here. Run quorate.etcd.backup with etcd_backup_repository and "
        "etcd_backup_password."
    )
