"""What one run of a role carries from task to task. It lives in registered variables, and ends with the run."""

from __future__ import annotations

import getpass
import os
import secrets
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ...module_utils._model.backups.backups import RepositoryListing
from ...module_utils._model.lock import LockClaim
from ...module_utils._model.members.cluster import Cluster
from ...module_utils._model.operations.controller import RunUserTasks
from .._analysis.core.steps_taken import StepTaken
from .._planning.catalog import JOBS
from .._planning.core.steps import Step
from .._planning.declaration.job import Job
from .cycles import PlanDigest

APISERVER_LOCK = "kube-apiserver"
# What the next observation does about the lock.
LEAVE = "leave"
TAKE = "take"
RELEASE = "release"


@dataclass(frozen=True)
class Turn:
    """A step, and who carries it out."""

    step: Step
    # Counted through the whole run, so that a later turn can tell that this one is done.
    number: int
    # The hosts of the play that do the work. For a delegated step, the one that stands in.
    workers: tuple[str, ...]
    delegate: str = ""
    # The host that keeps the lock fresh while the work goes on elsewhere.
    keeper: str = ""
    # The lock is checked before each of its operations.
    guarded: bool = False

    @property
    def user_tasks(self) -> RunUserTasks | None:
        operations = (operation for work in self.step.work.values() for operation in work)
        return next((operation for operation in operations if isinstance(operation, RunUserTasks)), None)


@dataclass(frozen=True)
class Run:
    job_name: str
    claim: LockClaim
    lock: str = LEAVE
    # The lock's name on each host that takes part in it.
    lock_names: dict[str, str] = field(default_factory=dict)
    waiting_since: float = 0
    # It has met another run, and now takes the first host's lock alone, so that exactly one of them goes on.
    contended: bool = False
    # The other group has been observed in this round.
    has_others: bool = False
    # Hosts that did not answer, and are not dialled again.
    unreachable: tuple[str, ...] = ()
    # Settings whose certificate files each host is to read as well.
    tls_settings: dict[str, dict[str, str]] = field(default_factory=dict)
    # The host that compares the members' data in the next observation, where the leader's has not.
    comparer: str = ""
    # The hosts that the planner has asked to look into the backup repository, and what each host has found there.
    listers: tuple[str, ...] = ()
    listings: dict[str, RepositoryListing] = field(default_factory=dict)
    turns: tuple[Turn, ...] = ()
    turns_taken: int = 0
    # The steps of the plans that the run has carried out, and a digest of each plan, by which a cycle is noticed.
    taken: tuple[StepTaken, ...] = ()
    plans: tuple[PlanDigest, ...] = ()
    # How often the planner has asked for another observation since its last plan.
    extra_observations: int = 0
    # The job is done, and the next round only reports.
    final: bool = False
    # What the latest plan leaves undone.
    undone: tuple[str, ...] = ()
    # The fields of the World that the job's inputs have read at the start of the run.
    inputs: dict[str, Any] = field(default_factory=dict)
    # In check mode, the cluster as the plan would leave it.
    forecast: Cluster | None = None

    @property
    def job(self) -> Job:
        return JOBS[self.job_name]


def new_run(job: str, ttl: int, awx_job: str = "") -> Run:
    user = f"uid {os.getuid()}"
    with suppress(KeyError, OSError):
        user = getpass.getuser()
    origin = f"AWX job {awx_job}" if awx_job else f"{user}@{socket.gethostname()}, process {os.getppid()}"
    holder = f"the `{job}` run of {origin}, started {time.strftime('%Y-%m-%d %H:%M:%S UTC', time.gmtime())}"
    return Run(job, LockClaim(secrets.token_hex(16), holder, ttl))
