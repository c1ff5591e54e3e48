"""What can be found wrong with a cluster. The codes are public: reports and users' playbooks hold them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

FindingCode = Literal[
    "access-denied",
    "alarm",
    "apiserver-other-cluster",
    "apiserver-peer-port",
    "apiserver-stale",
    "blocked-peer-port",
    "ca-expiry",
    "cannot-start",
    "certificate",
    "certificate-expiry",
    "duplicate-host",
    "duplicate-name",
    "even-size",
    "flag-and-variable",
    "force-new-cluster",
    "foreign-data",
    "glued-comment",
    "initial-cluster",
    "learner",
    "localhost-peer-url",
    "lost-data",
    "member-down",
    "mixed-versions",
    "moved",
    "no-cluster",
    "no-quorum",
    "not-enabled",
    "not-in-inventory",
    "not-joined",
    "pending",
    "quota",
    "removal-unfinished",
    "removed-host",
    "removed-member",
    "restart-owed",
    "restore-unfinished",
    "rotation-unfinished",
    "shadowed-manifest",
    "state-new",
    "two-clusters",
    "unreadable-apiserver",
    "unreadable-line",
    "unstarted-voter",
]

ERROR, WARNING = "error", "warning"


@dataclass(frozen=True)
class Finding:
    severity: str
    code: FindingCode
    host: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.host}: {self.cause} {self.remedy}"


@dataclass(frozen=True)
class Problem:
    """Something wrong that was noticed while reading a host. `status` lists it as a finding."""

    code: FindingCode
    cause: str
    remedy: str
