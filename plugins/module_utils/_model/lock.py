"""The lock that keeps two runs from changing one cluster at once."""

from __future__ import annotations

from dataclasses import dataclass

# Seconds. No lock is kept for longer on behalf of one step, such as the user's tasks of `maintain`.
LONGEST_STEP = 24 * 3600


@dataclass(frozen=True)
class LockExtension:
    """The lock lasts for up to LONGEST_STEP without a renewal, also through a reboot."""

    # The run's process on its controller.
    process: str
    # The files that an operator deletes to free the lock.
    files: tuple[str, ...]


@dataclass(frozen=True)
class Lock:
    """Who took the lock last. It is free once `seconds_left` is 0."""

    token: str = ""
    holder: str = ""
    seconds_left: float = 0
    extension: LockExtension | None = None


@dataclass(frozen=True)
class LockClaim:
    """One run's identity."""

    token: str
    holder: str
    ttl: float


@dataclass(frozen=True)
class LockGuard:
    """The lock that a host checks before each operation, and keeps fresh during it."""

    name: str
    claim: LockClaim
    # The run does not hold it. It is taken for each operation, and released again.
    briefly: bool = False
    # The run holds it on another host. Here a reboot may have ended it, so it is taken again.
    after_reboot: bool = False
