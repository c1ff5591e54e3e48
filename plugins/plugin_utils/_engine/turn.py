"""The phase `turn`: every host passes the barrier, and those whose turn it is carry out the step."""

from __future__ import annotations

import json
import os
import time
from typing import Any

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.plain import to_plain
from ...module_utils._base.poll import attempts
from ...module_utils._model.operations.base import ControllerOperation
from ...module_utils._model.operations.lock import RenewLock
from . import barrier, controller, key_store
from .batch import OperationBatch
from .observe import seen_in
from .run import TAKE, Run, Turn
from .task import PLAN, SEEN, TURN, Task, Unreachable

# The values of a step that go into the run's result.
_KEPT = ("snapshot", "export", "verified_backup")
_LONGEST_STEP = 24 * 3600


def take_turn(task: Task) -> dict[str, Any]:
    run, index = task.run(), int(task.arguments["index"])
    turn, values = run.turns[index], {}
    try:
        if index:
            barrier.require_done(task, run, run.turns[index - 1])
        if task.host in turn.workers:
            values = _work(task, run, turn)
        elif task.host == turn.keeper:
            _keep_lock(task, run, turn)
    except (QuorateError, OSError) as error:
        if isinstance(error, Unreachable):
            raise QuorateError(f"The host was lost during this step ({error}). Run again: it resumes.") from None
        barrier.let_go(task, run)
        raise
    finally:
        if turn.keeper and task.host in turn.workers:
            open(key_store.scratch_path(run, f"{turn.number}.done"), "w").close()
    earlier = task.registered(TURN)
    kept = json.loads(str(earlier["kept"])) if earlier.get("token") == run.claim.token else {}
    kept.update({key: values[key] for key in _KEPT if key in values})
    for key in {"snapshot", "verified_backup"} & set(values):
        kept[key]["host"] = task.target
    if "objection" in values:
        # The step that settles the trial reads this, and then the run fails.
        kept["objection"] = f"Seen from {task.target}: {values['objection']}"
    return {
        "token": run.claim.token,
        "number": turn.number,
        "kept": json.dumps(to_plain(kept)),
        "locked": values.get("locked"),
    }


def finish(task: Task) -> dict[str, Any]:
    """The phase `finish`: let go of the lock if the last observation has not, and give the result for this host."""
    run, plan = task.run(), task.registered(PLAN)
    if run.lock == TAKE:
        barrier.let_go(task, run)
    if "result" not in plan:
        return {}
    host = seen_in(task.registered(SEEN))
    files = host.apiserver if run.job.on_apiservers else host.node.access
    return {
        **json.loads(str(plan["result"])),
        "ca_file": files.ca_file,
        "cert_file": files.cert_file,
        "key_file": files.key_file,
    }


def _work(task: Task, run: Run, turn: Turn) -> dict[str, Any]:
    batch = OperationBatch(task, run, turn)
    for operation in turn.step.work[task.target]:
        if task.check_mode and not operation.runs_in_check_mode:
            task.result["changed"] |= operation.would_change
        elif isinstance(operation, ControllerOperation):
            controller.HANDLERS.handlers[type(operation)](batch, operation)
        else:
            batch.queue(operation)
    return batch.flush()


def _keep_lock(task: Task, run: Run, turn: Turn) -> None:
    """The work goes on where this cluster has no lock, or on the controller."""
    batch, renewed = OperationBatch(task, run, turn), 0.0
    for _ in attempts(_LONGEST_STEP):
        if time.monotonic() - renewed > run.claim.ttl / 4:
            batch.queue(RenewLock())
            batch.flush()
            renewed = time.monotonic()
        if os.path.exists(key_store.scratch_path(run, f"{turn.number}.done")):
            return
