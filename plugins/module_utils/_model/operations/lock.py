"""Operations on a host's lock."""

from __future__ import annotations

from dataclasses import dataclass

from ..lock import LockClaim
from .base import Operation


@dataclass(frozen=True)
class TakeLock(Operation):
    """Gives `locked`, which is false if another run holds the lock."""

    name: str
    claim: LockClaim
    # By the host's monotonic clock. It is also false if another run has held the lock at any moment since then.
    free_since: float | None = None


@dataclass(frozen=True)
class ExtendLock(Operation):
    """Keep the lock without renewals, until this run takes, renews or releases it. Fails if another run has it."""

    name: str
    claim: LockClaim
    # The run's process on its controller.
    process: str


@dataclass(frozen=True)
class ReleaseLock(Operation):
    """Leaves another run's lock alone."""

    name: str
    claim: LockClaim


@dataclass(frozen=True)
class RenewLock(Operation):
    """Every operation renews the lock, and this one does no more."""


@dataclass(frozen=True)
class AwaitLock(Operation):
    """Returns when the lock is free, or the time is up."""

    name: str
    seconds: float
