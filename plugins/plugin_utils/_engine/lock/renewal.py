"""Renewing the lock on one host while another host of the same task works where this run holds no lock."""

from __future__ import annotations

import os
import time
from pathlib import Path

from ....module_utils._base.poll import attempts
from ....module_utils._model.lock import LONGEST_STEP
from ....module_utils._model.operations.lock import RenewLock
from .. import key_store
from ..batch import OperationBatch
from ..run import Run, Turn
from ..task import Task


def renew_until_done(task: Task, run: Run, turn: Turn) -> None:
    """Returns once the turn's worker has called `mark_done`."""
    batch = OperationBatch(task, run, turn)
    renewed = 0.0
    for dummy in attempts(LONGEST_STEP):
        if time.monotonic() - renewed > run.claim.ttl / 4:
            batch.queue(RenewLock())
            batch.flush()
            renewed = time.monotonic()
        if os.path.exists(_done_file(run, turn)):
            return


def mark_done(run: Run, turn: Turn) -> None:
    Path(_done_file(run, turn)).touch()


def _done_file(run: Run, turn: Turn) -> str:
    return key_store.scratch_path(run, f"{turn.number}.done")
