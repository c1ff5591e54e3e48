"""Operations that need the controller: signing, moving CA keys, and writing files there. A `ca` is PEM text."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Union

from ..backups.backups import Schedule
from .access import KeepUser
from .base import ControllerOperation
from .restore import StageRestore, TryRollForward, TrySurvivorCopy
from .undelete import Undelete

# Each of these has `old_files`.
UsesLogs = Union[StageRestore, TryRollForward, TrySurvivorCopy, Undelete]


@dataclass(frozen=True)
class BorrowCaKey(ControllerOperation):
    """Have the key that lies on this host at hand for the steps that follow."""

    ca: str
    path: str

    @property
    def would_change(self) -> bool:
        return False


@dataclass(frozen=True)
class CopyCaKey(ControllerOperation):
    """Give this host the key."""

    ca: str
    path: str
    # The file in which the key waited until now.
    drop: str = ""


@dataclass(frozen=True)
class CertificateRequest:
    """One certificate to issue. Its key is made on the host, unless it is there."""

    cert_file: str
    key_file: str
    ca: str
    common_name: str
    unit: str
    names: tuple[str, ...]
    usages: tuple[str, ...]
    # The intermediate CAs that go into the file after it.
    chain: str = ""


@dataclass(frozen=True)
class IssueCertificates(ControllerOperation):
    """The certificates also get the addresses at which `peers` will see this host."""

    requests: tuple[CertificateRequest, ...]
    days: int
    # The time on the host whose clock is furthest behind.
    now: float
    peers: tuple[str, ...] = ()


@dataclass(frozen=True)
class FetchSnapshot(ControllerOperation):
    """Copy the snapshot that this step has taken to a folder of the controller."""

    folder: str


@dataclass(frozen=True)
class ExportClientFiles(ControllerOperation):
    """Prove a client certificate from this host, and write it to etcd_export_dir."""

    bundle: str
    # The CA that issues it. With none, the folder's certificate is still good and is kept.
    ca: str
    chain: str
    now: float
    common_name: str
    # It goes into the certificate, so that a later run can tell whom the folder is for.
    unit: str
    endpoints: tuple[str, ...]
    for_kubernetes: bool
    allow_used: bool

    @property
    def would_change(self) -> bool:
        return bool(self.ca)


@dataclass(frozen=True)
class BorrowFile(ControllerOperation):
    """Have a file of this host, which may be a private key, at hand for the steps that follow."""

    path: str

    @property
    def would_change(self) -> bool:
        return False


@dataclass(frozen=True)
class CopyFile(ControllerOperation):
    """Give this host the file that was borrowed from the same path."""

    path: str


@dataclass(frozen=True)
class SettleTrial(ControllerOperation):
    """Keep the change on this host if every proof has passed. Otherwise roll it back and fail."""

    member_id: str
    allow_downtime: bool


@dataclass(frozen=True)
class BorrowBackupCredentials(ControllerOperation):
    """Have the passwords of this host's backup schedule at hand for the steps that follow."""

    service: str

    @property
    def would_change(self) -> bool:
        return False


@dataclass(frozen=True)
class InstallSchedule(ControllerOperation):
    """Give this host the backup timer, with the program that it runs."""

    schedule: Schedule
    # The host starts from the passwords that were borrowed.
    inherits: bool
    from_variables: bool


@dataclass(frozen=True)
class UpdateTimerProgram(ControllerOperation):
    """Give this host's backup timer the program of this release."""


@dataclass(frozen=True)
class KeepUserWithPassword(ControllerOperation):
    """Send the operation along with the user's password, which no plan holds."""

    runs_in_check_mode = True

    user: KeepUser


@dataclass(frozen=True)
class ResetPassword(ControllerOperation):
    """Issue a short-lived certificate for root, with which this host gives the run's user the run's password."""

    member_id: str
    # The time on this host.
    now: float
    # A CA that the member trusts. With none, a throwaway CA is made, and the member is restarted to trust it.
    ca: str = ""
    chain: str = ""
    allow_downtime: bool = False


@dataclass(frozen=True)
class SettleAuthentication(ControllerOperation):
    """Keep authentication on if every proof has passed. Otherwise turn it off again and fail."""


@dataclass(frozen=True)
class RunUserTasks(ControllerOperation):
    """After this step its host runs the tasks in this file of the controller, if there is one, and may reboot."""

    file: str
    reboot: bool


@dataclass(frozen=True)
class EndMaintenance(ControllerOperation):
    """Fails if one of the user's tasks has failed on this host, or if a proof has failed."""

    @property
    def would_change(self) -> bool:
        return False


@dataclass(frozen=True)
class BorrowControlPlaneFiles(ControllerOperation):
    """Have the keys and CAs of this host's API server at hand. If they cannot be read, that is a warning."""

    path: str

    @property
    def would_change(self) -> bool:
        return False


@dataclass(frozen=True)
class PassControlPlaneFiles(ControllerOperation):
    """Give the files that were borrowed to the backup that follows."""


@dataclass(frozen=True)
class ExamineTakenSnapshot(ControllerOperation):
    """Warn of what a control plane would need beside the snapshot that this step has taken."""


@dataclass(frozen=True)
class BorrowLog(ControllerOperation):
    """Have this host's write-ahead log from this index on at hand for the steps that follow."""

    first_index: int
    set_aside_of: tuple[str, ...]

    @property
    def would_change(self) -> bool:
        return False


@dataclass(frozen=True)
class WithBorrowedLogs(ControllerOperation):
    """Send the operation along with the logs that were borrowed from these hosts."""

    operation: UsesLogs
    lenders: tuple[str, ...]
