"""Steps that give every member the same backup schedule, and take it from hosts that are none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._model.backups import NONE, Schedule
from ...module_utils._model.operations.backup import RemoveSchedule
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.controller import BorrowBackupCredentials, InstallSchedule
from .._analysis.advice import command
from .._analysis.backups import has_ca_key, newest_schedule
from .._analysis.placement import PlacedMember, Placement
from .._analysis.wording import listed
from .._analysis.world import Host, Refusal, World
from .steps import Draft

_SET = "Set the backup schedule on {hosts}"


def require_valid_calendar(world: World) -> None:
    for host in world.seen:
        if host.node.backups.calendar_error:
            raise Refusal(
                f"{host.name}: etcd_backup_schedule is `{host.options.backup_schedule}`, and "
                f"{host.node.backups.calendar_error}"
            )


def has_schedule(world: World, placement: Placement) -> bool:
    """Whether hosts that join have one to get, which takes another round."""
    return (world.options.backup_schedule or newest_schedule(placement).calendar) not in ("", NONE)


def keep_schedule(draft: Draft, placement: Placement, *, follow_variables: bool = True) -> None:
    """Without etcd_backup_schedule the members' own schedule is spread and repaired, and no variable changes it."""
    calendar = draft.world.options.backup_schedule if follow_variables else ""
    present = newest_schedule(placement)
    members = [placed for placed in placement.members if draft.cluster.member(placed.member.id)]
    hosts = [placed.host for placed in members]
    if calendar == NONE or not (calendar or present.calendar):
        desired = Schedule(present.serial + 1) if present.calendar else present
        timed = [host for host in hosts if (host.node.backups.schedule or Schedule()).calendar]
        draft.add("Remove the backup schedule from {hosts}", [(one, [RemoveSchedule(desired.serial)]) for one in timed])
    else:
        desired = _from_variables(draft.world, present) if calendar else present
        desired = replace(desired, takers=_takers(draft, present, members))
        if desired != present or (calendar and any(host.node.backups.access_differs for host in hosts)):
            desired = replace(desired, serial=present.serial + 1)
        _install(draft, hosts, present, desired, from_variables=bool(calendar))
    away = [place.host.name for place in placement.places if place.member and not place.host.seen]
    if away and calendar and desired != present:
        draft.warn(
            f"{listed(away)}: The change of the backup schedule does not reach this host. Once it is back, run "
            f"{command('backup', draft.world)}."
        )


def dropping(host: Host) -> list[Operation]:
    return [RemoveSchedule()] if host.node.backups.schedule else []


def dropping_anothers(draft: Draft, placement: Placement, host: Host, name: str) -> list[Operation]:
    """A newcomer keeps a schedule only if that is this cluster's, as after a `replace` or in a restore."""
    return [] if draft.is_restoring or name in newest_schedule(placement).takers else dropping(host)


def _from_variables(world: World, present: Schedule) -> Schedule:
    options = world.options
    return replace(
        present,
        calendar=options.backup_schedule,
        folder=options.backup_dir or present.folder,
        keep=options.backup_keep or present.keep,
        repository="" if options.backup_repository == NONE else options.backup_repository or present.repository,
        verify_data=options.verify_data,
        allow_v2_loss=options.allow_v2_loss,
    )


def _takers(draft: Draft, present: Schedule, members: Sequence[PlacedMember]) -> tuple[str, ...]:
    """The order stays, so that the files gather in one place. Of new ones, those with the CA's key come first."""
    staying = (name for name in present.takers if any(member.name == name for member in draft.cluster.members))
    new = (placed.member.name for placed in sorted(members, key=lambda placed: not has_ca_key(placed.host)))
    return tuple(dict.fromkeys(filter(None, (*staying, *new))))


def _install(draft: Draft, hosts: Sequence[Host], present: Schedule, desired: Schedule, from_variables: bool) -> None:
    world = draft.world
    lenders = [host for host in hosts if host.node.backups.schedule == present and host.node.backups.has_credentials]
    due = [host for host in hosts if not _is_current(world, host, desired)]
    if desired.repository and not lenders and world.options.backup_repository != desired.repository:
        _say_passwords_are_lost(draft, due, desired)
        return
    if lenders and any(host not in lenders for host in due):
        borrowing = BorrowBackupCredentials(lenders[0].node.setup.service)
        draft.add_once("Read the backup schedule's passwords from {hosts}", lenders[0], borrowing)
    work = [(host, [InstallSchedule(desired, bool(lenders) and host not in lenders, from_variables)]) for host in due]
    # Of two hosts that create a repository at once, one would end up with a key that opens nothing.
    alone = 1 if desired.repository not in ("", present.repository) else 0
    draft.add(_SET, work[:alone])
    draft.add(_SET, work[alone:])


def _is_current(world: World, host: Host, desired: Schedule) -> bool:
    backups = host.node.backups
    return backups.schedule == desired and backups.timer_runs and backups.program == world.backup_program


def _say_passwords_are_lost(draft: Draft, hosts: Sequence[Host], desired: Schedule) -> None:
    draft.warn(
        f"{listed(host.name for host in hosts)}: No reachable member has the password for {desired.repository}, so "
        "the backup schedule is not set here. Run quorate.etcd.backup with etcd_backup_repository and "
        "etcd_backup_password."
    )
