"""The phase `turn`: every host passes the gate, and those whose turn it is carry out the step."""

from __future__ import annotations

import json
import os
import time
from typing import Any

from ...module_utils._errors import QuorateError
from ...module_utils._poll import attempts
from .._planner.steps import Operation, op
from . import controller, gate, safe
from .errand import Errand
from .observe import seen_in
from .run import TAKE, Run, Turn, packed
from .task import PLAN, SEEN, TURN, Task, Unreachable

# These show their diffs in check mode. The checks change nothing anyway.
_PREVIEWED = ("checks.", "join.prepare", "member.configure", "member.restart", "apiserver.update")
# The values of a step that go into the run's result.
_KEPT = ("snapshot", "export")
_LONGEST_STEP = 24 * 3600


def take_turn(task: Task) -> dict[str, Any]:
    run, index = task.run(), int(task.arguments["index"])
    turn, values = run.turns[index], {}
    try:
        if index:
            gate.require_done(task, run, run.turns[index - 1])
        if task.host in turn.workers:
            values = _work(task, run, turn)
        elif task.host == turn.keeper:
            _keep_lock(task, run, turn)
    except (QuorateError, OSError) as error:
        if isinstance(error, Unreachable):
            raise QuorateError(f"The host was lost during this step ({error}). Run again: it resumes.") from None
        gate.let_go(task, run)
        raise
    finally:
        if turn.keeper and task.host in turn.workers:
            open(safe.scratch_path(run, f"{turn.number}.done"), "w").close()
    earlier = task.registered(TURN)
    kept = json.loads(str(earlier["kept"])) if earlier.get("token") == run.claim.token else {}
    kept.update({key: values[key] for key in _KEPT if key in values})
    return {"token": run.claim.token, "number": turn.number, "kept": packed(kept), "locked": values.get("locked")}


def finish(task: Task) -> dict[str, Any]:
    """The phase `finish`: let go of the lock if the last observation has not, and give the result for this host."""
    run, plan = task.run(), task.registered(PLAN)
    if run.lock == TAKE:
        gate.let_go(task, run)
    if "result" not in plan:
        return {}
    host = seen_in(task.registered(SEEN))
    files = host.apiserver if run.job == "apiservers" else host.node.access
    return {
        **json.loads(str(plan["result"])),
        "ca_file": files.ca_file,
        "cert_file": files.cert_file,
        "key_file": files.key_file,
    }


def _work(task: Task, run: Run, turn: Turn) -> dict[str, Any]:
    errand = Errand(task, run, turn)
    for operation in turn.step.work[task.target]:
        if task.check_mode and not operation.name.startswith(_PREVIEWED):
            task.result["changed"] |= _would_change(operation)
        elif operation.name.startswith("controller."):
            getattr(controller, operation.name.partition(".")[2])(errand, **operation.arguments)
        else:
            errand.queue(operation)
    return errand.flush()


def _would_change(operation: Operation) -> bool:
    if operation.name == "controller.export":
        return bool(operation.arguments["ca"])
    return operation.name != "controller.borrow_ca_key"


def _keep_lock(task: Task, run: Run, turn: Turn) -> None:
    """The work goes on where this cluster has no lock, or on the controller."""
    errand, renewed = Errand(task, run, turn), 0.0
    for _ in attempts(_LONGEST_STEP):
        if time.monotonic() - renewed > run.claim.ttl / 4:
            errand.queue(op("look.nothing"))
            errand.flush()
            renewed = time.monotonic()
        if os.path.exists(safe.scratch_path(run, f"{turn.number}.done")):
            return
