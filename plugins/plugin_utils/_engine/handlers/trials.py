"""Keeping a change or taking it back, by what the clients on other hosts have seen."""

from __future__ import annotations

import json

from ....module_utils._base.dispatch import HandlerTable
from ....module_utils._base.errors import QuorateError
from ....module_utils._model.accounts import UNPROVED
from ....module_utils._model.operations.access import KeepRole, SetAuthentication
from ....module_utils._model.operations.controller import (
    EndMaintenance,
    RunUserTasks,
    SettleAuthentication,
    SettleTrial,
)
from ....module_utils._model.operations.trial import KeepChange, RollBackChange
from ..batch import OperationBatch
from ..task import TURN

HANDLERS: HandlerTable[OperationBatch, None] = HandlerTable()


@HANDLERS.handles(SettleTrial)
def settle_trial(batch: OperationBatch, operation: SettleTrial) -> None:
    error = _client_error(batch)
    batch.queue(RollBackChange(operation.member_id, operation.allow_downtime, error) if error else KeepChange())


@HANDLERS.handles(SettleAuthentication)
def settle_authentication(batch: OperationBatch, operation: SettleAuthentication) -> None:
    error = _client_error(batch)
    if error:
        batch.queue(SetAuthentication(False))
    batch.queue(KeepRole(UNPROVED, present=False))
    if error:
        batch.flush()
        raise QuorateError(
            f"A client was rejected with authentication on, so authentication was turned off again. {error} The "
            "users and roles stay. Correct it and run again."
        )


@HANDLERS.handles(RunUserTasks)
def run_user_tasks(batch: OperationBatch, operation: RunUserTasks) -> None:
    """The role's task file includes them."""


@HANDLERS.handles(EndMaintenance)
def end_maintenance(batch: OperationBatch, operation: EndMaintenance) -> None:
    error = _client_error(batch)
    rest = "No further host was touched. Fix that and run again."
    if error:
        raise QuorateError(f"After the maintenance, this member does not serve clients. {error} {rest}")
    if "tasks_failed" in json.loads(str(batch.task.registered(TURN)["kept"])):
        raise QuorateError(f"A task failed here, as shown above. The member runs again, and serves clients. {rest}")


def _client_error(batch: OperationBatch) -> str:
    """Why a client's test has failed on any host in this run, or an empty string."""
    for host in batch.task.hosts_in_play:
        mark = batch.task.registered(TURN, host)
        if mark.get("token") != batch.run.claim.token:
            continue
        kept = json.loads(str(mark["kept"]))
        if "refusal" in kept:
            return str(kept["refusal"])
    return ""
