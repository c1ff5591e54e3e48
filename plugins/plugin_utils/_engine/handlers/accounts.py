"""Giving a user the password from the inventory."""

from __future__ import annotations

from ....module_utils._base.dispatch import HandlerTable
from ....module_utils._model.operations.controller import (
    KeepUserWithPassword,
)
from ..._analysis.inputs.accounts import password_of
from ..batch import OperationBatch

HANDLERS: HandlerTable[OperationBatch, None] = HandlerTable()


@HANDLERS.handles(KeepUserWithPassword)
def keep_user_with_password(batch: OperationBatch, operation: KeepUserWithPassword) -> None:
    password = password_of(operation.user.name, batch.task.of_target.get)
    if password is None:
        batch.queue(operation.user)
    else:
        batch.queue(operation.user, **{operation.user.password_secret: password})
