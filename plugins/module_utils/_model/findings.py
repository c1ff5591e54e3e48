"""What can be found wrong with a cluster. The codes are public: reports and users' playbooks hold them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Union, get_args

# The codes that can be errors, causes before their effects.
ErrorCode = Literal[
    "restore-unfinished",
    "two-clusters",
    "duplicate-host",
    "data-left-behind",
    "history-reset",
    "no-cluster",
    "ca-expired",
    "access-denied",
    "unreadable-line",
    "flag-and-variable",
    "glued-comment",
    "force-new-cluster",
    "disk-space",
    "readdress-unfinished",
    "certificate",
    "blocked-peer-port",
    "health-unknown",
    "unstarted-voter",
    "no-quorum",
    "data-differs",
    "lost-data",
    "moved",
    "removed-member",
    "foreign-data",
    "member-down",
    "pending",
    "blocked-client-port",
    "alarm",
    "duplicate-name",
    "localhost-peer-url",
    "state-new",
    "initial-cluster",
    "unreadable-apiserver",
    "shadowed-manifest",
    "apiserver-peer-port",
    "apiserver-stale",
    "apiserver-locked-out",
    "certificate-expiry",
    "apiserver-stopped",
    "apiserver-down",
    "cannot-start",
    "quota",
    "ca-expiry",
    "backup-stale",
]
WarningCode = Literal[
    "apiserver-other-cluster",
    "authentication-unfinished",
    "change-unfinished",
    "data-dir-differs",
    "data-in-memory",
    "downgrade-unfinished",
    "even-size",
    "file-permissions",
    "kubeadm-config-differs",
    "learner",
    "leaving-kubeadm",
    "maintenance-unfinished",
    "mixed-versions",
    "no-backup",
    "no-compaction",
    "not-enabled",
    "not-in-inventory",
    "not-joined",
    "old-version",
    "other-certificate",
    "peer-port-open",
    "plain-http",
    "removal-unfinished",
    "removed-host",
    "restart-owed",
    "rotation-unfinished",
    "settings-differ",
    "slow-disk",
    "slow-network",
    "tls-unfinished",
    "unknown-setting",
    "unstable-leader",
    "unused-ca",
]
FindingCode = Union[ErrorCode, WarningCode]
CODES: tuple[FindingCode, ...] = (*get_args(ErrorCode), *get_args(WarningCode))

ERROR = "error"
WARNING = "warning"


@dataclass(frozen=True)
class Fix:
    """A run of a playbook, as data. The command that a message prints is made from it."""

    job: str
    variables: tuple[tuple[str, str], ...] = ()

    @property
    def playbook(self) -> str:
        return f"quorate.etcd.{self.job}"


@dataclass(frozen=True)
class Finding:
    severity: str
    code: FindingCode
    host: str
    cause: str
    remedy: str
    # None where a person must act or decide first.
    fix: Fix | None = None
    # It is no error of its own, as it follows from another.
    is_effect: bool = False
    # It is a warning that the operator has accepted, in etcd_ignore_findings.
    is_ignored: bool = False

    def __str__(self) -> str:
        return f"{self.host}: {self.cause} {self.remedy}"


@dataclass(frozen=True)
class Problem:
    """Something wrong that was noticed while reading a host. `status` lists it as a finding."""

    code: FindingCode
    cause: str
    remedy: str
