"""The phases that every host of the play goes through between two plans: `lock`, `turn` and `rescue`."""

from __future__ import annotations

import json
from typing import Any

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.plain import to_plain
from ...module_utils._model.operations.base import ControllerOperation
from ...module_utils._model.operations.lock import TakeLock
from . import barrier
from .batch import OperationBatch
from .handlers.table import CONTROLLER_HANDLERS
from .lock import extension, renewal
from .output import WORKED
from .progress import showing_progress
from .run import Run, Turn
from .task import SEEN, TURN, Task, Unreachable, seen_in

# Any job may take a snapshot, and the run's result names it. The job declares what else is kept from its steps.
_ALWAYS_KEPT = ("snapshot",)


def take_lock(task: Task) -> dict[str, Any]:
    """If no other run has held the lock since a host was observed, what was seen then is as good as seen under it."""
    run = task.run()
    host = seen_in(task.registered(SEEN))
    if task.host not in run.lock_names:
        return {"locked": True}
    try:
        taking = TakeLock(run.lock_names[task.host], run.claim, free_since=host.observed_at)
        return {"locked": task.call([taking], host.options)["locked"]}
    except QuorateError:
        # The next observation says what is wrong with the host.
        return {"locked": False}


def take_turn(task: Task) -> dict[str, Any]:
    """Every host passes the barrier, and those whose turn it is carry out the step."""
    run = task.run()
    index = int(task.arguments["index"])
    turn = run.turns[index]
    values = {}
    try:
        if index > 0:
            _leave_turn(task, run, run.turns[index - 1])
        if task.host == turn.keeper:
            _keep_lock(task, run, turn)
        if task.host in turn.workers:
            task.result[WORKED] = True
            values = _read(task, run, turn) if run.job.only_reads else _work(task, run, turn)
    except Unreachable as error:
        raise QuorateError(f"The host was lost during this step ({error}). Run again: it resumes.") from None
    except (QuorateError, OSError):
        barrier.release_lock(task, run)
        raise
    finally:
        if turn.keeper and task.host in turn.workers and not turn.user_tasks:
            renewal.mark_done(run, turn)
    kept = _kept(task, run)
    kept.update({key: values[key] for key in (*_ALWAYS_KEPT, *run.job.step_values) if key in values})
    for key in {"snapshot", "verified_backup"} & set(values):
        kept[key]["host"] = task.target
    if "refusal" in values:
        # The step that settles the trial reads this, and then the run fails.
        kept["refusal"] = f"Seen from {task.target}: {values['refusal']}"
    return _mark(run, turn, kept, values.get("locked"))


def rescue(task: Task) -> dict[str, Any]:
    """One of the user's tasks has failed. The run goes on until the member is back, and then stops."""
    run = task.run()
    turn = run.turns[int(task.arguments["index"])]
    return _mark(run, turn, {**_kept(task, run), "tasks_failed": True})


def _leave_turn(task: Task, run: Run, previous: Turn) -> None:
    if previous.user_tasks and task.host == previous.keeper:
        extension.end_extension(task, run)
    barrier.require_done(task, run, previous)


def _keep_lock(task: Task, run: Run, turn: Turn) -> None:
    """The user's tasks come after this task has ended. Any other work goes on while it lasts."""
    if turn.user_tasks:
        extension.extend(task, run)
    else:
        renewal.renew_until_done(task, run, turn)


def _kept(task: Task, run: Run) -> dict[str, Any]:
    earlier = task.registered(TURN)
    return dict(json.loads(str(earlier["kept"]))) if earlier.get("token") == run.claim.token else {}


def _mark(run: Run, turn: Turn, kept: dict[str, Any], locked: bool | None = None) -> dict[str, Any]:
    return {"token": run.claim.token, "number": turn.number, "kept": json.dumps(to_plain(kept)), "locked": locked}


def _read(task: Task, run: Run, turn: Turn) -> dict[str, Any]:
    """What the other hosts have read is still worth a report."""
    try:
        return _work(task, run, turn)
    except (QuorateError, OSError) as error:
        task.warn(f"{task.target}: This step has failed here, and the report lacks its part. {error}")
        return {}


def _work(task: Task, run: Run, turn: Turn) -> dict[str, Any]:
    batch = OperationBatch(task, run, turn)
    with showing_progress(task, run):
        for operation in turn.step.work[task.target]:
            if task.check_mode and not operation.runs_in_check_mode:
                task.result["changed"] |= operation.would_change
            elif isinstance(operation, ControllerOperation):
                CONTROLLER_HANDLERS[type(operation)](batch, operation)
            else:
                batch.queue(operation)
        return batch.flush()
