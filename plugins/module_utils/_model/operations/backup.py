"""Operations for backups that outlive the cluster: the repository, the schedule and the drill."""

from __future__ import annotations

from dataclasses import dataclass

from ..backups.backups import Backup, Schedule
from ..backups.retention import Retention
from .base import Operation, WithSource


@dataclass(frozen=True)
class InstallRestic(Operation):
    """Install the distribution's restic, unless the host has one."""


@dataclass(frozen=True)
class BackUpOffSite(Operation):
    """Take a snapshot and put it into the repository: the given one, or else the schedule's. Gives `snapshot`."""

    uses_repository = True

    folder: str
    retention: Retention
    member_id: str
    allow_v2_loss: bool
    repository_retention: Retention


@dataclass(frozen=True)
class WriteSchedule(WithSource):
    """Its source is the timer's program. The secret `inherited`, if there is one, is another member's credentials."""

    uses_repository = True

    schedule: Schedule
    # The passwords in this run's variables replace the stored ones, and are tried first.
    from_variables: bool


@dataclass(frozen=True)
class RunScheduledBackup(Operation):
    """Start the service as its timer does, and fail unless it succeeds. Nothing else shows that the schedule works."""


@dataclass(frozen=True)
class WriteTimerProgram(WithSource):
    """Replace the program of a backup timer that this host has, and leave its schedule as it is."""


@dataclass(frozen=True)
class RemoveSchedule(Operation):
    """Delete the timer, its program and its passwords. No backup is deleted."""

    # With a serial, a note of the removal stays, which overrules a member that was down for it.
    serial: int = 0


@dataclass(frozen=True)
class RestoreCa(Operation):
    """Give this host the CA of a backup in the repository, with its key."""

    uses_repository = True

    backup: Backup
    ca_file: str


@dataclass(frozen=True)
class VerifyBackup(WithSource):
    """Restore the backup, or the uploaded `source`, below `folder`, and start etcd on it. Gives `verified_backup`."""

    uses_repository = True

    backup: Backup
    folder: str


@dataclass(frozen=True)
class KeepScheduleLogin(Operation):
    """Give the backup timer this run's way to reach etcd, with its user and password."""
