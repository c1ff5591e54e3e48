"""A refusal to change anything. Decisions are made by its code and its consent, and never by its text."""

from __future__ import annotations

from enum import Enum

from ....module_utils._base.errors import QuorateError

DOWNTIME_CONSENT = "etcd_allow_downtime"


class RefusalCode(Enum):
    # A variable is missing or wrong, or it contradicts another one.
    BAD_INPUT = "bad-input"
    # The job needs a host that is unreachable, or that is not in the play.
    HOST_MISSING = "host-missing"
    # A host lacks a program, a file, space or a free port that the job needs.
    HOST_NOT_READY = "host-not-ready"
    # A finding about the cluster must be fixed first.
    UNHEALTHY = "unhealthy"
    # Another job must be finished or cancelled first.
    UNFINISHED_WORK = "unfinished-work"
    # The cluster would lose its quorum, or writes would pause.
    DOWNTIME = "downtime"
    # Data would be lost or set aside, or cannot be shown to be safe.
    DATA_AT_RISK = "data-at-risk"
    # Clients would be locked out, or the wrong ones would be let in.
    ACCESS_AT_RISK = "access-at-risk"
    # The work is kubeadm's or another tool's, or the collection cannot do it with this etcd.
    UNSUPPORTED = "unsupported"
    # The job is ready, and waits for the operator to confirm what it will do.
    NOT_CONFIRMED = "not-confirmed"
    # Another run holds the lock.
    LOCKED = "locked"
    # The job's steps have run, and have not brought it any further.
    NO_PROGRESS = "no-progress"


class Refusal(QuorateError):
    """The plan is to change nothing. Each reason names the host, the cause and the way forward.

    `consent` names the variable, such as etcd_allow_downtime, with which the operator can lift the refusal.
    """

    def __init__(self, *reasons: str, code: RefusalCode, consent: str = "") -> None:
        super().__init__(" ".join(reasons))
        self.reasons = reasons
        self.code = code
        self.consent = consent
