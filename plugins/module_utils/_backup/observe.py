"""Observing a host's backup schedule, and the backups in its folder and in the repository."""

from __future__ import annotations

import glob
import os
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from .._base.command import which
from .._base.digest import sha256_of
from .._base.errors import QuorateError
from .._etcd_api.client.connect import connect
from .._etcd_api.snapshots.snapshot_facts import count_keys, snapshot_facts
from .._etcd_api.wire.errors import EtcdError
from .._member.service.local_member import LocalMember
from .._model.backups.backups import (
    BACKUP_SOURCE,
    SAVED_HISTORIES,
    Backup,
    HostBackups,
    RepositoryListing,
    Schedule,
    ScheduledRun,
    backup_named,
    is_local,
)
from .._model.backups.database import DatabaseFacts
from .._model.backups.retention import displaceable, worth_listing
from .._model.node import Data, Node
from .._model.operations.observe import BackupQuestions
from . import schedule_files, timer
from .folder import list_folder
from .restic import Repository, ResticError, UnreadableSnapshotsError
from .schedule_files import Access
from .stamp import read_stamp

_A_DAY = 24 * 3600


def observe_backups(
    node: Node, local: LocalMember, secrets: Mapping[str, str], questions: BackupQuestions
) -> HostBackups:
    """`local` and `secrets` are as this run's variables give them."""
    found = _schedule_state(node, local, schedule_files.given_repository(secrets))
    if questions.calendar:
        try:
            timer.next_due(questions.calendar)
        except QuorateError as error:
            found = replace(found, calendar_error=str(error))
    if not questions.list_folder:
        return found

    restore = node.record.restore
    wanted = (questions.name, restore.source.partition(BACKUP_SOURCE)[2] if restore else "")
    folder = questions.folder or (found.schedule or Schedule()).folder
    in_folder = list_folder(folder)
    listed = _listed(in_folder, wanted, questions)
    # The database is read after the folder, so that no backup is newer than it.
    database = _database(node.data if node.data.exists else node.set_aside)
    coming = _coming_backups(node.data, database) if questions.find_displaceable else []
    found = replace(
        found,
        in_folder=tuple(map(_with_keys, listed)) if questions.count_keys else listed,
        has_saved_history=_has_saved_history(folder, node.data.cluster_id),
        displaceable=_displaceable(in_folder, coming),
        database=database,
    )
    if questions.list_repository:
        repository = schedule_files.repository_to_use(node.setup.service, secrets)
        found = replace(found, in_repository=_listing(repository, wanted, in_folder, coming, questions))
    return found


def _listed(backups: Sequence[Backup], wanted: Collection[str], questions: BackupQuestions) -> tuple[Backup, ...]:
    return tuple(backups) if questions.list_all else worth_listing(backups, wanted)


def _has_saved_history(folder: str, cluster_id: str) -> bool:
    paths = glob.glob(f"{glob.escape(folder)}/{SAVED_HISTORIES}/*.db")
    saved = (backup_named(os.path.basename(path)) for path in paths)
    return any(one and one.cluster_id == cluster_id and time.time() - one.taken < _A_DAY for one in saved)


def _schedule_state(node: Node, local: LocalMember, repository: Repository | None) -> HostBackups:
    service = node.setup.service
    schedule = schedule_files.read_schedule(service)
    if not schedule or not schedule.calendar:
        return HostBackups(schedule)
    access = schedule_files.read_access(service)
    program = ""
    if os.path.isfile(timer.program_path(service)):
        with open(timer.program_path(service), "rb") as file:
            program = sha256_of(file)
    state = timer.timer_state(service)
    uploaded, last_seen = schedule_files.read_uploaded(service, schedule.repository)
    return HostBackups(
        schedule,
        program,
        timer_runs=state.waits and bool(access and program),
        changed_file=timer.changed_file(service, schedule),
        has_credentials=bool(access),
        is_backing_up=state.is_backing_up,
        access_differs=access is not None and access.with_given(local, repository) != access,
        login_is_rejected=access is not None and _is_rejected(node, access, local),
        last_run=_last_run(service, schedule, state.failure),
        uploaded=uploaded,
        last_seen_in_repository=last_seen,
    )


def _last_run(service: str, schedule: Schedule, unit_failure: str) -> ScheduledRun:
    """The stored result, completed by systemd's. A program that cannot start writes no result and no due time."""
    run = schedule_files.read_last_run(service)
    now = time.time()
    if not run.started:
        due = run.next_due or timer.due_after(schedule.calendar, min(schedule_files.written_at(service), now))
    elif run.started > now:
        # The clock has gone back since.
        due = timer.due_after(schedule.calendar, now)
    else:
        # A long backup may have run past some due times, and only the program has recorded that.
        due = max(timer.due_after(schedule.calendar, run.started), run.next_due)
    return replace(run, next_due=due, error=run.error or unit_failure)


def _is_rejected(node: Node, access: Access, local: LocalMember) -> bool:
    """Whether etcd accepts this run's login and rejects the one that the schedule has stored."""
    stored = access.local.given
    own = node.cluster.member(node.data.member_id) if node.cluster and not node.cluster.denied else None
    if not own or not own.healthy or not local.given.user:
        return False
    if (stored.user, stored.password) == (local.given.user, local.given.password):
        return False
    try:
        with connect(access.local.connection(node.setup), own.endpoint) as client:
            client.revision()
    except EtcdError as error:
        return error.denied
    return False


def _database(data: Data) -> DatabaseFacts:
    facts = DatabaseFacts()
    if data.exists:
        with suppress(OSError):
            facts = snapshot_facts(f"{data.path}/member/snap/db")
    return replace(facts, marks=facts.marks and replace(facts.marks, stamp=read_stamp(data)))


def _coming_backups(data: Data, database: DatabaseFacts) -> list[Backup]:
    """What this host would take now, with quorum and without."""
    if not database.marks:
        return []
    coming = Backup("", data.cluster_id, time.time(), revision=database.revision, marks=database.marks)
    return [coming, replace(coming, with_quorum=False)]


def _displaceable(backups: Sequence[Backup], coming: Iterable[Backup]) -> tuple[str, ...]:
    return tuple(name for backup in coming for name in displaceable(backups, backup))


def _with_keys(backup: Backup) -> Backup:
    with suppress(OSError):
        if backup.keys is None:
            return replace(backup, keys=count_keys(backup.path))
    return backup


def _listing(
    repository: Repository | None,
    wanted: Collection[str],
    in_folder: Sequence[Backup],
    coming: Sequence[Backup],
    questions: BackupQuestions,
) -> RepositoryListing:
    from .off_site import list_repository, with_marks_from

    if not repository:
        return RepositoryListing()
    if is_local(repository.location) and not os.path.isdir(repository.location.replace("local:", "", 1)):
        return RepositoryListing()
    if not which("restic"):
        return RepositoryListing(lacks_restic=True)
    unreadable = ""
    try:
        try:
            stored = list_repository(repository)
        except UnreadableSnapshotsError as damage:
            unreadable = str(damage)
            stored = list_repository(repository, skip_unreadable=True)
    except QuorateError as error:
        return RepositoryListing(error=str(error), is_missing=isinstance(error, ResticError) and error.is_missing)
    backups = with_marks_from(in_folder, stored)
    listed = _listed(backups, wanted, questions)
    return RepositoryListing(listed, _displaceable(backups, coming), unreadable=unreadable)
