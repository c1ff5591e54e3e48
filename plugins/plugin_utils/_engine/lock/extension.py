"""The lock during the user's tasks and the reboot, when no task of this collection can renew it.

One host's lock is extended before those tasks, and gets its usual life back after them. If the run dies in between, a
later run on the same controller sees that its process has ended, and releases the lock. Any other run says how to.
"""

from __future__ import annotations

import math
import shlex
from contextlib import suppress

from ....module_utils._base.errors import QuorateError
from ....module_utils._model.lock import Lock, LockClaim
from ....module_utils._model.operations.lock import ExtendLock, ReleaseLock, TakeLock
from ..._analysis.hosts.world import Host
from ..output import say
from ..run import Run
from ..task import Task
from . import playbook_process


def extend(task: Task, run: Run) -> None:
    """A member is stopped by now. So a failure here must not end the run, which is to start it again."""
    extending = ExtendLock(run.lock_names[task.host], run.claim, playbook_process.own_name())
    try:
        task.call([extending], task.own.options())
    except QuorateError as error:
        task.warn(f"{task.host}: The lock was not extended, so start no other run until this one has ended. {error}")


def end_extension(task: Task, run: Run) -> None:
    """If this fails, the next observation does the same, or releases the lock."""
    with suppress(QuorateError):
        task.call([TakeLock(run.lock_names[task.host], run.claim)], task.own.options())


def is_extended_by_another_run(lock: Lock, run: Run | None) -> bool:
    is_own = run is not None and lock.token == run.claim.token
    return bool(lock.extension and lock.seconds_left) and not is_own


def release_if_dead(task: Task, host: Host) -> bool:
    """Release the host's extended lock if its run has certainly ended. Otherwise tell the operator how to."""
    lock = host.lock
    if lock.extension is None:
        return False
    if not playbook_process.has_ended(lock.extension.process):
        files = " ".join(shlex.quote(path) for path in lock.extension.files)
        hours = math.ceil(lock.seconds_left / 3600)
        warning = (
            f"WARNING {host.name}: The lock is held for up to {hours} h by {lock.holder}, while its tasks or its "
            f"reboot last. If you are sure that this run has ended, free the lock on {host.name} with `sudo rm -f "
            f"{files}`."
        )
        say([warning])
        task.result["lines"] = [warning]
        return False
    dead_run = LockClaim(lock.token, lock.holder, ttl=0)
    try:
        task.call([ReleaseLock(host.node.setup.service, dead_run)], host.options)
    except QuorateError:
        # The run then waits for the lock, and tries again when it observes the host next.
        return False
    say([f"{host.name}: Released the lock of {lock.holder}, whose process has ended."])
    return True
