"""Backups that outlive the cluster: the repository, the schedule and the drill."""

from __future__ import annotations

import os
import shutil
import time
from dataclasses import replace

from .._backup import authority, off_site, restic, schedule_files, timer
from .._backup.drill import run_drill
from .._backup.schedule_files import Access, given_repository, repository_to_use
from .._backup.take import BackupOrder, take_backup
from .._base.errors import QuorateError
from .._base.files import write_file
from .._base.folders import schedule_folder
from .._base.outcome import Outcome, did
from .._member.host.image_programs import etcd_program
from .._member.host.software import read_software
from .._model.backups.backups import Schedule, ScheduledRun, newest_first, unit_of
from .._model.backups.retention import newest_of_each_history
from .._model.operations.backup import (
    BackUpOffSite,
    InstallRestic,
    KeepScheduleLogin,
    RemoveSchedule,
    RestoreCa,
    RunScheduledBackup,
    VerifyBackup,
    WriteSchedule,
    WriteTimerProgram,
)
from .step.context import Context
from .step.table import handles

_NO_CREDENTIALS = "This host has no password for the repository. Give etcd_backup_repository and etcd_backup_password."


@handles(InstallRestic)
def install_restic(context: Context, operation: InstallRestic) -> Outcome:
    return did("Installed restic.") if restic.install_restic() else Outcome()


@handles(BackUpOffSite)
def back_up_off_site(context: Context, operation: BackUpOffSite) -> Outcome:
    setup = context.local.setup()
    repository = repository_to_use(setup.service, context.secrets)
    if not repository:
        raise QuorateError(_NO_CREDENTIALS)
    order = BackupOrder(
        operation.folder,
        operation.retention,
        context.cluster_id,
        operation.member_id,
        operation.allow_v2_loss,
        repository,
        operation.repository_retention,
    )
    taken = take_backup(context.connection(setup), order, setup)
    return replace(taken, values={"snapshot": taken.values})


@handles(WriteSchedule)
def write_schedule(context: Context, operation: WriteSchedule) -> Outcome:
    """The schedule's own file comes last, so that a run which stops midway is seen to be unfinished."""
    service = context.local.setup().service
    schedule = operation.schedule
    access = _access(context, service, operation)
    before = schedule_files.read_schedule(service)
    if schedule.repository and not access.repository:
        raise QuorateError(_NO_CREDENTIALS)
    changed = bool(access.repository) and restic.install_restic()
    stored = []
    if access.repository and operation.from_variables:
        stored = off_site.list_repository(access.repository, create=True, skip_unreadable=True)
    changed |= schedule_files.write_access(service, access)
    with open(operation.source, "rb") as program:
        changed |= write_file(timer.program_path(service), program.read(), mode=0o600)
    if not before or before.calendar != schedule.calendar:
        schedule_files.write_last_run(service, ScheduledRun(next_due=timer.next_due(schedule.calendar)))
    changed |= timer.start_timer(service, schedule)
    changed |= schedule_files.write_schedule(service, schedule)
    newest = newest_of_each_history(stored, context.cluster_id)
    if newest:
        schedule_files.note_upload(service, schedule.repository, newest_first(newest)[0].name, newest)
    return did(f"The timer {unit_of(service)}.timer is set to {schedule.calendar}.") if changed else Outcome()


def _access(context: Context, service: str, operation: WriteSchedule) -> Access:
    inherited = context.secrets.get("inherited")
    stored = schedule_files.inherited_access(service, inherited) if inherited else schedule_files.read_access(service)
    access = stored or Access()
    takes_given = operation.from_variables or not access.repository
    access = access.with_given(context.local, given_repository(context.secrets) if takes_given else None)
    return access if operation.schedule.repository else replace(access, repository=None)


@handles(KeepScheduleLogin)
def keep_schedule_login(context: Context, operation: KeepScheduleLogin) -> Outcome:
    service = context.local.setup().service
    stored = schedule_files.read_access(service)
    changed = stored and schedule_files.write_access(service, stored.with_given(context.local, None))
    return did("Scheduled backups now log in as this run does.") if changed else Outcome()


@handles(RunScheduledBackup)
def run_scheduled_backup(context: Context, operation: RunScheduledBackup) -> Outcome:
    service = context.local.setup().service
    failure = timer.run_service(service)
    if failure:
        cause = schedule_files.read_last_run(service).error or failure
        raise QuorateError(f"The scheduled backup still fails on this host: {cause}")
    return did("The scheduled backup works again.")


@handles(WriteTimerProgram)
def write_timer_program(context: Context, operation: WriteTimerProgram) -> Outcome:
    with open(operation.source, "rb") as program:
        return Outcome(write_file(timer.program_path(context.local.setup().service), program.read(), mode=0o600))


@handles(RemoveSchedule)
def remove_schedule(context: Context, operation: RemoveSchedule) -> Outcome:
    service = context.local.setup().service
    timer.remove_timer(service)
    shutil.rmtree(schedule_folder(service), ignore_errors=True)
    if operation.serial:
        schedule_files.write_schedule(service, Schedule(operation.serial))
    return did("Removed the backup schedule.")


@handles(RestoreCa)
def restore_ca(context: Context, operation: RestoreCa) -> Outcome:
    repository = repository_to_use(context.local.setup().service, context.secrets)
    if not repository:
        raise QuorateError(_NO_CREDENTIALS)
    restic.install_restic()
    authority.restore_ca(repository, operation.backup, operation.ca_file)
    return did(f"The old CA is back in {operation.ca_file}.")


@handles(VerifyBackup)
def verify_backup(context: Context, operation: VerifyBackup) -> Outcome:
    setup = context.local.setup()
    backup = replace(operation.backup, path=operation.source or operation.backup.path)
    repository = repository_to_use(setup.service, context.secrets) if backup.restic_id else None
    if backup.restic_id and not repository:
        raise QuorateError(_NO_CREDENTIALS)
    binary = etcd_program(setup) if setup.static_pod else read_software(setup).binary
    found = run_drill(backup, repository, os.path.abspath(binary), operation.folder, context.wait).values
    facts = {
        "name": backup.name,
        "repository": repository.shown if repository else "",
        "cluster_id": backup.cluster_id,
        "size": backup.size,
        "age": max(int(time.time() - backup.taken), 0),
        "has_ca": bool(backup.cas),
        "has_ca_key": bool(backup.ca_keys),
    }
    return Outcome(values={"verified_backup": {**facts, **found}})
