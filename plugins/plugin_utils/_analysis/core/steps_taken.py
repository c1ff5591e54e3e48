"""What a run remembers of its steps. Later rounds decide by a step's kind and hosts, and never by its title."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum


class StepKind(Enum):
    # No decision depends on such a step.
    OTHER = "other"
    CHECK_JOINERS = "check-joiners"
    JOIN = "join"
    DELETE_KEYS = "delete-keys"
    END_MAINTENANCE = "end-maintenance"
    ROLL_BACK_FILES = "roll-back-files"
    COMPACT = "compact"
    INSPECT = "inspect"
    BRING_BACK_CA = "bring-back-ca"
    BORROW_LOGS = "borrow-logs"
    SAVE_HISTORY = "save-history"
    RESET_PASSWORD = "reset-password"
    START_RESTORED = "start-restored"
    WRITE_MEMBER_LIST = "write-member-list"
    RECLAIM_SPACE = "reclaim-space"
    LISTEN_ON_NEW_ADDRESS = "listen-on-new-address"


@dataclass(frozen=True)
class StepTaken:
    kind: StepKind
    # The hosts that worked in it.
    hosts: tuple[str, ...]


def was_taken(taken: Iterable[StepTaken], kind: StepKind, host: str = "") -> bool:
    """Whether a step of this kind was taken: on the host if one is named, and otherwise on any."""
    of_kind = [step for step in taken if step.kind is kind]
    if not host:
        return bool(of_kind)
    return any(host in step.hosts for step in of_kind)
