"""Backups: what one says of itself, the schedule that takes them, and what a host knows of both."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timezone

from ..members.cluster import Cluster
from .control_plane_files import ControlPlaneFiles, DataNeeds
from .database import DatabaseFacts
from .history import HistoryMarks

DEFAULT_FOLDER = "/var/backups/etcd"
# The subfolder in which `undelete` saves the live history.
SAVED_HISTORIES = "undelete"
# The number that a new schedule stores, if the user gives none.
DEFAULT_KEEP = 7
# More revisions than a busy cluster makes in weeks. A restore begins this far above the highest revision that it knows.
REVISION_MARGIN = 1_000_000_000
# The members' timers may fire this far apart.
TIMER_SPREAD_SECONDS = 5
# The value that turns the schedule or the repository off.
NONE = "none"
# A restore from a backup has this, and the backup's name, as its source in the members' record.
BACKUP_SOURCE = "backup:"
_NAME = re.compile(r"etcd-([0-9a-f]+)-(\d{8}T\d{6}\.\d{6})Z(-no-quorum)?")
_TIME = "%Y%m%dT%H%M%S.%f"


@dataclass(frozen=True)
class Backup:
    # The snapshot's file name, which holds `cluster_id`, `taken` and `with_quorum`.
    name: str
    cluster_id: str = ""
    taken: float = 0
    with_quorum: bool = True
    size: int = 0
    revision: int = 0
    # The oldest etcd that is sure to start on it.
    version: str = ""
    member_names: tuple[str, ...] = ()
    client_urls: tuple[str, ...] = ()
    peer_urls: tuple[str, ...] = ()
    # The number of keys that the live cluster had at the revision.
    keys: int | None = None
    # These three are unknown for a damaged file, and for a backup that release 1.1.0 has put into a repository.
    marks: HistoryMarks | None = None
    auth_enabled: bool | None = None
    accounts: str = ""
    # Where it lies in a host's folder.
    path: str = ""
    # The rest is known of a backup in a repository alone.
    restic_id: str = ""
    sha256: str = ""
    # SHA-256 fingerprints of the CAs by which the members knew their clients.
    cas: tuple[str, ...] = ()
    # The files in the backup that hold their keys.
    ca_keys: tuple[str, ...] = ()
    # What a control plane needs to read the data, and which of that the backup holds.
    needs: DataNeeds = field(default_factory=DataNeeds)
    control_plane_files: ControlPlaneFiles | None = None


@dataclass(frozen=True)
class Schedule:
    """The same on every member. It holds no secret."""

    # The copy with the highest serial counts, as a host may have been down for a change.
    serial: int = 0
    # Empty once the schedule has been removed.
    calendar: str = ""
    folder: str = DEFAULT_FOLDER
    keep: int = DEFAULT_KEEP
    # Without its login.
    repository: str = ""
    verify_data: bool = True
    allow_v2_loss: bool = False
    # The names of the members that have the timer. The first one that is healthy takes the backup.
    takers: tuple[str, ...] = ()


@dataclass(frozen=True)
class ScheduledRun:
    """What came of the timer's last run on one host, by that host's clock."""

    # 0 before the first.
    started: float = 0
    next_due: float = 0
    # The member whose turn it was, if not this one's.
    left_to: str = ""
    error: str = ""
    # This member has seen that the other one's backup succeeded.
    is_confirmed: bool = False


@dataclass(frozen=True)
class RepositoryListing:
    backups: tuple[Backup, ...] = ()
    # The names of the backups that a new one of this host's cluster may displace, the newest first.
    displaceable: tuple[str, ...] = ()
    error: str = ""
    # The error is that the repository, or its bucket, does not exist.
    is_missing: bool = False
    lacks_restic: bool = False
    # The message about snapshots that restic cannot read. With it, `backups` may lack the newest one.
    unreadable: str = ""


@dataclass(frozen=True)
class HostBackups:
    schedule: Schedule | None = None
    # The SHA-256 of the program that the timer runs.
    program: str = ""
    # The timer is enabled and waits, and has its program and its passwords.
    timer_runs: bool = False
    # A unit of the timer, or the script that it starts, if that is missing or not as this release writes it.
    changed_file: str = ""
    has_credentials: bool = False
    is_backing_up: bool = False
    # This run's variables have other passwords, or another way to reach etcd, than the schedule.
    access_differs: bool = False
    # etcd rejects the login that the schedule has stored.
    login_is_rejected: bool = False
    last_run: ScheduledRun = ScheduledRun()
    # The name of the newest good backup that this host has put into the schedule's repository.
    uploaded: str = ""
    # The newest backup of each history of the cluster that this host has last seen there.
    last_seen_in_repository: tuple[Backup, ...] = ()
    # The rest is read on request only.
    calendar_error: str = ""
    in_folder: tuple[Backup, ...] | None = None
    # `undelete` has saved the live history beside them within the last day.
    has_saved_history: bool = False
    # As in a RepositoryListing.
    displaceable: tuple[str, ...] = ()
    # What the member's own database says, or else the one that an unfinished restore has set aside.
    database: DatabaseFacts = field(default_factory=DatabaseFacts)
    in_repository: RepositoryListing | None = None


def snapshot_name(cluster_id: str, *, with_quorum: bool) -> str:
    return f"etcd-{cluster_id}-{datetime.now(timezone.utc).strftime(_TIME)}Z{'' if with_quorum else '-no-quorum'}.db"


def backup_named(name: str) -> Backup | None:
    """What the name tells, if it begins as `snapshot_name` makes it."""
    found = _NAME.match(name)
    if not found:
        return None
    cluster_id, time_text, no_quorum = found.groups()
    try:
        taken = datetime.strptime(time_text, _TIME).replace(tzinfo=timezone.utc)
    except ValueError:
        return None
    return Backup(name, cluster_id, taken.timestamp(), with_quorum=not no_quorum)


def newest_first(backups: Iterable[Backup]) -> list[Backup]:
    return sorted(backups, key=lambda backup: backup.taken, reverse=True)


def order_of_turns(schedule: Schedule, cluster: Cluster) -> tuple[str, ...]:
    """The names of the members that can take a backup. Every member works out the same order."""
    able = {voter.name for voter in cluster.healthy_voters} & set(schedule.takers)
    able = able or {voter.name for voter in cluster.voters if voter.reachable}
    return tuple(name for name in schedule.takers if name in able)


def is_local(repository: str) -> bool:
    """Whether it is a folder, of which each host may have its own."""
    return repository.startswith(("/", "local:"))


def unit_of(service: str) -> str:
    """The name of the schedule's timer and of its service, without the ending."""
    return f"quorate-{service.replace('@', '-')}-backup"
