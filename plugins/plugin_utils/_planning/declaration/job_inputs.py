"""The inputs that a job can declare: what its plan needs beyond the observation and the options.

An input does no I/O itself. It says what to read on the controller and what to ask the hosts, and the engine does that.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Protocol, TypeVar

from ....module_utils._model.backups.backups import NONE, is_local
from ....module_utils._model.node import Detail
from ....module_utils._model.operations.observe import BackupQuestions
from ....module_utils._model.salvage.rebuilt import Rebuilt
from ....module_utils._model.undelete import ReadBack, Undeleted
from ..._analysis.hosts.world import Exported, SnapshotFile, World
from ..._analysis.inputs.accounts import desired_accounts
from ..._analysis.inputs.options import Options
from ..backup.backup_choice import wanted_backup
from ..backup.backup_schedule import require_valid_calendar

T = TypeVar("T")


class InputReader(Protocol):
    """What the engine can read on the controller. `variable` is the one that gave the path, for error messages."""

    def variable(self, name: str) -> Any: ...

    def snapshot(self, path: str, variable: str) -> SnapshotFile: ...

    def task_file(self, path: str, variable: str) -> str: ...

    def client_files(self, folder: str) -> Exported: ...

    def step_value(self, key: str, kind: type[T]) -> dict[str, T]:
        """The value that this run's steps have given under this key, packed, by the host's name."""


class JobInput:
    """Each method is one moment of a run. An input overrides those that it has a use for."""

    # The keys of the values that the engine is to keep from the steps.
    step_values: tuple[str, ...] = ()

    def read_once(self, options: Options, reader: InputReader) -> dict[str, Any]:
        """Fields of the World that are read before the first plan, and then stay the same."""
        return {}

    def read_each_round(self, world: World, reader: InputReader) -> World:
        return world

    def details(self, options: Options) -> tuple[Detail, ...]:
        """The slower parts of the observation that a host with these options reads, beside the job's."""
        return ()

    def ask_host(self, options: Options, questions: BackupQuestions) -> BackupQuestions:
        """Add to what a host with these options is asked about backups."""
        return questions

    def needs_repository(self, options: Options, is_first_host: bool) -> bool:
        """Whether the planner is sure to ask this host for the repository's backups. Not waiting saves a round."""
        return False

    def check(self, world: World) -> None:
        """Raise a Refusal if the input is wrong. This comes before the job's plan."""


class UsersAndRoles(JobInput):
    """etcd_users, etcd_roles and etcd_auth_enabled."""

    def read_each_round(self, world: World, reader: InputReader) -> World:
        return replace(world, accounts=desired_accounts(reader.variable))


class BackupFolders(JobInput):
    """The backups in each host's folder."""

    def ask_host(self, options: Options, questions: BackupQuestions) -> BackupQuestions:
        return with_folder_listed(options, questions)


class BackupsToPrune(JobInput):
    """The backups that a new one may displace."""

    def ask_host(self, options: Options, questions: BackupQuestions) -> BackupQuestions:
        return replace(with_folder_listed(options, questions), find_displaceable=True)

    def needs_repository(self, options: Options, is_first_host: bool) -> bool:
        return is_first_host and bool(options.backup_keep or not options.backup_repository)


class BackupCalendar(JobInput):
    """etcd_backup_schedule, as systemd on the hosts judges it. A wrong one stops the job before any change."""

    def ask_host(self, options: Options, questions: BackupQuestions) -> BackupQuestions:
        if options.backup_schedule in ("", NONE):
            return questions
        questions = with_folder_listed(options, questions)
        return replace(questions, calendar=options.backup_schedule, find_displaceable=True)

    def check(self, world: World) -> None:
        require_valid_calendar(world)


class SourceBackup(JobInput):
    """The snapshot in etcd_restore_from, or the backups that etcd_restore_backup chooses from."""

    def read_once(self, options: Options, reader: InputReader) -> dict[str, Any]:
        if not options.restore_from:
            return {}
        return {"snapshot": reader.snapshot(options.restore_from, "etcd_restore_from")}

    def ask_host(self, options: Options, questions: BackupQuestions) -> BackupQuestions:
        # With no source, the refusal lists the backups with their numbers of keys.
        has_source = options.restore_backup or options.restore_from or options.restore_survivor
        questions = with_folder_listed(options, questions)
        return replace(questions, count_keys=not has_source, name=wanted_backup(options))

    def needs_repository(self, options: Options, is_first_host: bool) -> bool:
        if not options.restore_backup or options.backup_repository in ("", NONE):
            return False
        return is_first_host or is_local(options.backup_repository)


class SurvivorCopies(JobInput):
    """What the survivors' files hold, and what has come of each copy that this run has tried."""

    step_values = ("rebuilt",)

    def details(self, options: Options) -> tuple[Detail, ...]:
        return ("files",) if options.restore_survivor else ()

    def read_each_round(self, world: World, reader: InputReader) -> World:
        return replace(world, rebuilt=reader.step_value("rebuilt", Rebuilt))


class UndeleteProgress(JobInput):
    """What the steps of `undelete` have given so far."""

    step_values = ("undeleted", "read_back")

    def read_each_round(self, world: World, reader: InputReader) -> World:
        undeleted = next(iter(reader.step_value("undeleted", Undeleted).values()), None)
        read_back = next(iter(reader.step_value("read_back", ReadBack).values()), None)
        return replace(world, undeleted=undeleted, read_back=read_back)


class EarlierExport(JobInput):
    """What etcd_export_dir holds already."""

    def read_each_round(self, world: World, reader: InputReader) -> World:
        if not world.options.export_dir:
            return world
        return replace(world, exported=reader.client_files(world.options.export_dir))


class UserTaskFile(JobInput):
    """Where the file in etcd_maintain_tasks is, once that is shown to hold tasks."""

    def read_once(self, options: Options, reader: InputReader) -> dict[str, Any]:
        if not options.maintain_tasks:
            return {}
        return {"task_file": reader.task_file(options.maintain_tasks, "etcd_maintain_tasks")}


def with_folder_listed(options: Options, questions: BackupQuestions) -> BackupQuestions:
    return replace(questions, list_folder=True, folder=options.backup_dir)
