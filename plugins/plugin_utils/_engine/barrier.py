"""The barrier between turns: no host goes on, and each releases the lock, once a step has failed anywhere."""

from __future__ import annotations

from contextlib import suppress

from ...module_utils._base.errors import QuorateError
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.lock import ReleaseLock
from .._analysis.core.wording import listed
from .._analysis.inputs.options import Options
from .run import LEAVE, Run, Turn
from .task import TURN, Task


class FailedElsewhere(QuorateError):
    """It reads the same on every host, so that the callback can print it once."""


def require_done(task: Task, run: Run, turn: Turn) -> None:
    """A host that is ahead has passed this barrier itself, so a higher number counts as done too."""
    failed = []
    for host in turn.workers:
        mark = task.registered(TURN, host)
        if mark.get("token") != run.claim.token or mark["number"] < turn.number:
            failed.append(host)
    if failed:
        raise FailedElsewhere(f"The run stops, because it failed on {turn.delegate or listed(failed)}. See above.")


def releasing(task: Task, run: Run) -> list[Operation]:
    name = run.lock_names.get(task.target)
    return [ReleaseLock(name=name, claim=run.claim)] if name else []


def release_lock(task: Task, run: Run) -> None:
    """A lock that cannot be released lapses by itself."""
    if run.lock != LEAVE and task.target == task.host and releasing(task, run):
        with suppress(QuorateError):
            task.call(releasing(task, run), Options())
