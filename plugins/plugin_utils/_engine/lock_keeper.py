"""Keeping the lock fresh while the work goes on where this run has no task that could."""

from __future__ import annotations

import fcntl
import os
import time
from collections.abc import Callable
from contextlib import suppress

from ansible.utils.display import Display

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.poll import attempts
from ...module_utils._model.operations.lock import RenewLock, TakeLock
from . import key_store
from .batch import OperationBatch
from .run import Run, Turn
from .task import Task

_LONGEST_STEP = 24 * 3600


def keep_lock(task: Task, run: Run, turn: Turn) -> None:
    """The work goes on in the same task: where this cluster has no lock, or on the controller."""
    batch = OperationBatch(task, run, turn)

    def renew() -> None:
        batch.queue(RenewLock())
        batch.flush()

    _until_done(run, turn, renew, lambda: True)


def keep_lock_in_background(task: Task, run: Run, turn: Turn) -> None:
    """The user's tasks come next, during which no host runs one of ours. So a process of its own does this.

    It ends with ansible-playbook, and the lock of a run that is killed frees itself as soon as ever.
    """
    playbook, options = os.getppid(), task.own.options()
    # The host may be the only one, and then it reboots, so the lock is taken and not just renewed.
    taking = TakeLock(run.lock_names[task.host], run.claim)

    def renew() -> None:
        with suppress(QuorateError):
            task.call([taking], options)

    with open(_path(run, turn, "keeper"), "w") as alive:
        fcntl.flock(alive, fcntl.LOCK_EX)
        if os.fork():
            return
        try:
            Display().verbosity = 0
            for stream in range(3):
                os.dup2(os.open(os.devnull, os.O_RDWR), stream)
            _until_done(run, turn, renew, lambda: _is_running(playbook))
            task.clean_up()
        finally:
            os._exit(0)


def dismiss(run: Run, turn: Turn) -> None:
    """Returns once a keeper in the background has ended, so that it cannot take the lock after its release."""
    open(_path(run, turn, "done"), "w").close()
    with suppress(FileNotFoundError), open(_path(run, turn, "keeper")) as alive:
        fcntl.flock(alive, fcntl.LOCK_SH)


def _until_done(run: Run, turn: Turn, renew: Callable[[], None], is_wanted: Callable[[], bool]) -> None:
    renewed = 0.0
    for _ in attempts(_LONGEST_STEP):
        if time.monotonic() - renewed > run.claim.ttl / 4:
            renew()
            renewed = time.monotonic()
        if os.path.exists(_path(run, turn, "done")) or not is_wanted():
            return


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def _path(run: Run, turn: Turn, what: str) -> str:
    return key_store.scratch_path(run, f"{turn.number}.{what}")
