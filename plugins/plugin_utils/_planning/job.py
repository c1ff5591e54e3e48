"""What the engine is told about a job."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ...module_utils._model.node import Detail
from .._analysis.placement import Placement
from .._analysis.world import World
from .steps import Plan


@dataclass(frozen=True)
class Job:
    # A pure function. It raises a Refusal where the job must change nothing.
    plan: Callable[[World, Placement], Plan]
    # It changes the cluster, and so takes the lock.
    locks: bool = True
    # The slower parts of the observation that it needs.
    details: tuple[Detail, ...] = ()
    # The members' data is compared first, unless etcd_verify_data is false.
    compares_data: bool = False
    # The play is on the API servers' group, and etcd's hosts are reached by delegation.
    on_apiservers: bool = False
    # Its findings cover the API servers too.
    checks_apiservers: bool = False
    # Its result is the point: that goes into etcd_report_file, and an error in it fails the run.
    is_report: bool = False
    # Its output ends with the endpoints, and a command that runs etcdctl against them.
    shows_endpoints: bool = False
    # It is not about the live cluster, and so ends with neither its table nor its findings.
    ignores_cluster: bool = False
    # The hosts' backup folders are listed, and its result has the newest backup and the schedule.
    shows_backups: bool = False
    # It deletes old backups, and so is told which ones a new backup may displace.
    prunes_backups: bool = False
    # It gives the members their backup schedule, so a wrong one stops it before any change.
    keeps_schedule: bool = False
    # It is told of the snapshot in etcd_restore_from, or of the backups that etcd_restore_backup chooses from.
    reads_snapshot: bool = False
    # It is told of what etcd_export_dir holds.
    reads_export: bool = False
    # It is told of etcd_users, etcd_roles and etcd_auth_enabled.
    reads_accounts: bool = False
    # It is told where the file in etcd_maintain_tasks is, once that is shown to hold tasks.
    runs_user_tasks: bool = False
