"""The certificates with which a host resets a lost password. Their keys are made here, and are stored nowhere."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._base.dispatch import HandlerTable
from ....module_utils._model.accounts import ROOT
from ....module_utils._model.operations.controller import ResetPassword
from ....module_utils._model.operations.password_reset import SetPasswordAsRoot, SetPasswordOnPrivateListener
from ..._analysis.core import pki
from .. import key_store
from ..batch import OperationBatch

HANDLERS: HandlerTable[OperationBatch, None] = HandlerTable()

# The certificates last this long beyond the time that a member gets to start.
_SPARE_SECONDS = 600


@HANDLERS.handles(ResetPassword)
def reset_password(batch: OperationBatch, operation: ResetPassword) -> None:
    if operation.ca:
        ca = operation.ca
        ca_key = key_store.ca_key(batch.run, ca)
    else:
        ca_key = pki.new_key()
        ca = pki.new_ca(ca_key, operation.now)

    def issue(key: str, common_name: str, names: Sequence[str], usage: str) -> str:
        return pki.issue(
            pki.read_all(ca)[0],
            ca_key,
            pki.public_half(key),
            common_name=common_name,
            unit="password reset",
            names=names,
            usages=[usage],
            days=(batch.options.start_timeout + _SPARE_SECONDS) / pki.DAY,
            now=operation.now,
        )

    root_key = pki.new_key()
    certificate = issue(root_key, ROOT, (), "clientAuth") + operation.chain
    if operation.ca:
        batch.queue(SetPasswordAsRoot(operation.member_id, certificate), root_key=root_key)
        return
    server_key = pki.new_key()
    server_certificate = issue(server_key, "", ["127.0.0.1"], "serverAuth")
    work = SetPasswordOnPrivateListener(
        operation.member_id, certificate, ca, server_certificate, operation.allow_downtime
    )
    batch.queue(work, root_key=root_key, server_key=server_key)
