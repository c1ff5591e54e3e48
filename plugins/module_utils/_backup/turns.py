"""Which member takes a scheduled backup. The timer fires on all of them, and the next takes over if one fails.

They agree through two leases in etcd: one is held while a member works, and the other says that it has succeeded.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from enum import Enum, auto

from .._base.background import repeating
from .._etcd_api.client.leases import Leases
from .._etcd_api.wire.errors import EtcdError
from .._model.backups.backups import TIMER_SPREAD_SECONDS

# The IDs spell `quorate1` and `quorate2`.
_WORKING = int.from_bytes(b"quorate1", "big")
_SUCCEEDED = int.from_bytes(b"quorate2", "big")
# A member that dies holds up the others for this long.
_WORKING_SECONDS = 30
_SUCCEEDED_SECONDS = 120
# Each member leaves the one before it this long to begin, so that the files gather on one host.
_HEAD_START_SECONDS = 10
_POLL_SECONDS = 0.5


class Taken(Enum):
    HERE = auto()
    ELSEWHERE = auto()
    # The members cannot agree, so it is left to the first.
    UNKNOWN = auto()


def take_in_turn(leases: Leases, position: int, started: float, back_up: Callable[[], None]) -> Taken:
    """`position` is this member's place in the order, and `started` is when its timer fired, by the monotonic clock.

    etcd grants no lease without quorum or under an alarm. It takes no write then either, so the first member's failure
    leaves little that the last backup lacks.
    """
    try:
        is_own_turn = _await_turn(leases, position, started)
    except EtcdError:
        if position:
            return Taken.UNKNOWN
        back_up()
        return Taken.HERE
    if not is_own_turn:
        return Taken.ELSEWHERE
    try:
        leases.revoke(_SUCCEEDED)
        with repeating(lambda: leases.renew(_WORKING), _WORKING_SECONDS / 6):
            back_up()
        with suppress(EtcdError):
            leases.grant(_SUCCEEDED, _SUCCEEDED_SECONDS)
    finally:
        leases.revoke(_WORKING)
    return Taken.HERE


def _await_turn(leases: Leases, position: int, started: float) -> bool:
    """True once this member holds the lease for the work, and False once another has succeeded.

    The first member always tries, so that a fault of its own is seen. systemd ends a wait that lasts for hours.
    """

    def has_another_succeeded() -> bool:
        age = leases.age(_SUCCEEDED) if position else None
        waited = time.monotonic() - started
        # If the timers fired apart, a success from just before this start may belong to this backup. If it belongs to
        # the previous backup, the first member revokes it as it begins. etcd rounds a lease's age up.
        earlier = TIMER_SPREAD_SECONDS if waited >= TIMER_SPREAD_SECONDS else 0
        return age is not None and age - 1 <= waited + earlier

    while not has_another_succeeded():
        is_due = time.monotonic() - started >= position * _HEAD_START_SECONDS
        if is_due and leases.grant(_WORKING, _WORKING_SECONDS):
            if not has_another_succeeded():
                return True
            leases.revoke(_WORKING)
        time.sleep(_POLL_SECONDS)
    return False
