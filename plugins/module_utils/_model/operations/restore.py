"""Operations that rebuild a cluster. Each can be repeated, so a restore resumes wherever it was stopped."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..backups.backups import Backup
from ..node import Data
from ..salvage.old_files import OldFiles
from .base import Operation, WithSource


@dataclass(frozen=True)
class CheckSpace(Operation):
    """Old data is kept, so the restored database needs space of its own."""

    data_dir: str
    size: int
    # The host is a survivor, whose data is copied first.
    copies: bool


@dataclass(frozen=True)
class StageRestore(WithSource):
    """Build the new data beside the old: from the snapshot `source`, from `backup`, or else from `old_files`."""

    uses_repository = True

    data_dir: str
    name: str
    peer_urls: tuple[str, ...]
    token: str
    old_files: OldFiles = field(default_factory=OldFiles)
    # It fails if less comes of the old files than at their trial, as the operator has agreed only to that.
    least_worth: int = 0
    backup: Backup | None = None
    # The snapshot or the backup is rolled forward to this revision, through the logs in `old_files`.
    roll_to: int | None = None
    # The revision at which the new cluster begins.
    revision: int = 0
    # It fails if the snapshot has authentication off.
    needs_auth: bool = False
    # It fails if the snapshot has authentication on, and would not let this run in.
    checks_login: bool = False


@dataclass(frozen=True)
class TrySurvivorCopy(Operation):
    """Find out what can be rebuilt from the old files, before anything is stopped.

    It gives `rebuilt`, packed. Damaged data does not fail the step, so the next plan can choose.
    """

    uses_repository = True

    data_dir: str
    old_files: OldFiles
    # A result of this worth is sure to be restored, and is kept for that. Any other is deleted again.
    worth_to_keep: int | None = None


@dataclass(frozen=True)
class TryRollForward(WithSource):
    """Roll a copy of the snapshot `source`, or of `backup`, forward, and delete it. It gives `rebuilt`, packed."""

    uses_repository = True

    backup: Backup | None
    data_dir: str
    old_files: OldFiles
    roll_to: int


@dataclass(frozen=True)
class LendLog(Operation):
    """Write the log from this index on to a file for the controller, encrypted with the secret `log_password`."""

    target: str
    first_index: int
    set_aside_of: tuple[str, ...]


@dataclass(frozen=True)
class DiscardStagedRestore(Operation):
    """Delete the new data of a restore that is cancelled. The snapshot or the survivor still has all of it."""


@dataclass(frozen=True)
class StopOldMember(Operation):
    """Stop etcd, unless it is the new cluster's."""


@dataclass(frozen=True)
class SetOldDataAside(Operation):
    """Stop etcd, and set aside whatever is not the new cluster's data."""

    # For the leader: the peer URLs of the members that stop in the same step.
    followers: tuple[str, ...] = ()


@dataclass(frozen=True)
class ActivateRestore(Operation):
    """Move the staged data to where etcd reads it."""


@dataclass(frozen=True)
class SetRestoredDataAside(Operation):
    """Stop and disable etcd, and set aside the data of the cluster that a cancelled restore has created."""

    cluster_id: str


@dataclass(frozen=True)
class BringOldDataBack(Operation):
    """Move the data that the restore has set aside to where the settings expect it, and enable etcd."""

    aside: Data


@dataclass(frozen=True)
class UnpackSnapshot(Operation):
    """Fill an empty data directory from a snapshot on this host, once."""

    runs_in_check_mode = True

    snapshot: str
    data_dir: str
    name: str
    peer_urls: tuple[str, ...]
    token: str
    owner: str
    replaced_revision: int
