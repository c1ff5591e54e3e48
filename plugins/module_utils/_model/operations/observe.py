"""Operations that read a host or a cluster."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ..members.cluster import Member
from ..node import Detail
from .base import Operation


@dataclass(frozen=True)
class BackupQuestions:
    """What is asked about backups, beside the state of the schedule."""

    # An expression that systemd is to judge.
    calendar: str = ""
    # Whether to list the backups in the folder, which by default is the schedule's.
    list_folder: bool = False
    folder: str = ""
    # The rest is for a host that lists its folder. The repository is the given one, or else the schedule's.
    list_repository: bool = False
    # Whether to find the backups that a new one may displace.
    find_displaceable: bool = False
    # Whether to count the keys of a listed backup that has no note of them.
    count_keys: bool = False
    # Whether to list all backups, and not only the newest few.
    list_all: bool = False
    # A backup that is listed however old it is.
    name: str = ""


@dataclass(frozen=True)
class ObserveHost(Operation):
    """Gives `node`, and the host's `clock`."""

    runs_in_check_mode = True
    uses_repository = True

    # DNS names to resolve.
    names: tuple[str, ...] = ()
    # Settings whose certificate files are read as well.
    tls_settings: tuple[Mapping[str, str], ...] = ()
    # The keys of etcd_settings.
    desired_keys: tuple[str, ...] = ()
    # The slower parts that are wanted.
    details: tuple[Detail, ...] = ()
    # Whether this host compares the members' data. One host is enough, so at first only the leader's does.
    compare_data: Literal["no", "if leading", "yes"] = "no"
    backups: BackupQuestions = BackupQuestions()
    # The folder whose snapshots the detail `permissions` covers. By default it is the schedule's.
    backup_folder: str = ""


@dataclass(frozen=True)
class ObserveApiServer(Operation):
    """Gives `apiserver`, `lock` and the host's `clock`."""

    runs_in_check_mode = True

    path: str
    lock_name: str


@dataclass(frozen=True)
class SurveyCluster(Operation):
    """Gives the members and how each one is."""

    runs_in_check_mode = True

    # They are asked if no endpoint gives the member list.
    peer_urls: tuple[str, ...] = ()


@dataclass(frozen=True)
class WatchMember(Operation):
    """Gives `speed`, packed, unless the member serves no metrics."""

    runs_in_check_mode = True

    member: Member
    peers: tuple[Member, ...]
    seconds: float


@dataclass(frozen=True)
class MeasureSpace(Operation):
    """Gives `space`, packed, from this host's database file."""

    runs_in_check_mode = True


@dataclass(frozen=True)
class CollectDiagnostics(Operation):
    """Gives `diagnostics`, packed."""

    runs_in_check_mode = True

    member_id: str
