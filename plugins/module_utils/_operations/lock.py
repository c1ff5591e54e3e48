"""Taking, extending, releasing and waiting for this host's lock."""

from __future__ import annotations

import math

from .._base.outcome import Outcome
from .._base.poll import attempts
from .._member.state import lock
from .._model.operations.lock import AwaitLock, ExtendLock, ReleaseLock, RenewLock, TakeLock
from .step.context import Context
from .step.table import handles


@handles(TakeLock)
def take_lock(context: Context, operation: TakeLock) -> Outcome:
    since = math.inf if operation.free_since is None else operation.free_since
    return Outcome(values={"locked": lock.take(operation.name, operation.claim, since)})


@handles(ExtendLock)
def extend_lock(context: Context, operation: ExtendLock) -> Outcome:
    lock.extend(operation.name, operation.claim, operation.process)
    return Outcome()


@handles(ReleaseLock)
def release_lock(context: Context, operation: ReleaseLock) -> Outcome:
    lock.release(operation.name, operation.claim)
    return Outcome()


@handles(RenewLock)
def renew_lock(context: Context, operation: RenewLock) -> Outcome:
    """The request's guard has done it."""
    return Outcome()


@handles(AwaitLock)
def await_lock(context: Context, operation: AwaitLock) -> Outcome:
    for dummy in attempts(operation.seconds, 0.1):
        if not lock.read_lock(operation.name).seconds_left:
            break
    return Outcome()
