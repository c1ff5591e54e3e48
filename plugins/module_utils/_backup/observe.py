"""Observing a host's backup schedule, and the backups in its folder and in the repository."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import replace

from .._base.command import which
from .._base.digest import sha256_of
from .._base.errors import QuorateError
from .._member.local_member import LocalMember
from .._model.backups import BACKUP_SOURCE, HostBackups, RepositoryListing, Schedule, worth_listing
from .._model.node import Node
from .._model.operations.observe import BackupQuestions
from . import schedule_files, timer
from .folder import list_folder
from .restic import Repository, UnreadableSnapshotsError


def observe_backups(
    node: Node, local: LocalMember, repository: Repository | None, questions: BackupQuestions
) -> HostBackups:
    """`local` and `repository` are as this run's variables give them."""
    found = _schedule_state(node.setup.service, local, repository)
    restore = node.record.restore
    wanted = (questions.name, restore.source.partition(BACKUP_SOURCE)[2] if restore else "")
    if questions.calendar:
        try:
            timer.next_due(questions.calendar)
        except QuorateError as error:
            found = replace(found, calendar_error=str(error))
    if questions.list_folder:
        found = replace(found, in_folder=list_folder(questions.folder or (found.schedule or Schedule()).folder, wanted))
    if questions.list_repository and repository:
        found = replace(found, in_repository=_listing(repository, wanted))
    return found


def _schedule_state(service: str, local: LocalMember, repository: Repository | None) -> HostBackups:
    schedule = schedule_files.read_schedule(service)
    if not schedule or not schedule.calendar:
        return HostBackups(schedule)
    access, program = schedule_files.read_access(service), ""
    if os.path.isfile(timer.program_path(service)):
        with open(timer.program_path(service), "rb") as file:
            program = sha256_of(file)
    waits, is_backing_up = timer.timer_state(service)
    return HostBackups(
        schedule,
        program,
        timer_runs=waits and bool(access and program),
        has_credentials=bool(access),
        is_backing_up=is_backing_up,
        access_differs=access is not None and access.with_given(local, repository) != access,
        last_run=schedule_files.read_last_run(service),
        uploaded=schedule_files.read_uploaded(service, schedule.repository),
    )


def _listing(repository: Repository, wanted: Collection[str]) -> RepositoryListing:
    from .off_site import list_repository

    if not which("restic"):
        return RepositoryListing(lacks_restic=True)
    try:
        try:
            return RepositoryListing(worth_listing(list_repository(repository), wanted))
        except UnreadableSnapshotsError as damage:
            readable = list_repository(repository, skip_unreadable=True)
            return RepositoryListing(worth_listing(readable, wanted), unreadable=str(damage))
    except QuorateError as error:
        return RepositoryListing(error=str(error))
