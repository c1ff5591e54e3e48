"""Carrying secret files from one host to another: keys, passwords and write-ahead logs."""

from __future__ import annotations

import secrets
from dataclasses import replace

from ansible.errors import AnsibleError

from ....module_utils._base.dispatch import HandlerTable
from ....module_utils._base.errors import QuorateError
from ....module_utils._base.folders import credentials_path
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.control_plane_files import (
    HoldControlPlaneFiles,
    ReadControlPlaneFiles,
)
from ....module_utils._model.operations.controller import (
    BorrowBackupCredentials,
    BorrowCaKey,
    BorrowControlPlaneFiles,
    BorrowFile,
    BorrowLog,
    CopyCaKey,
    CopyFile,
    PassControlPlaneFiles,
    WithBorrowedLogs,
)
from ....module_utils._model.operations.restore import LendLog
from ....module_utils._model.operations.tls import (
    ReadPrivateFile,
    WriteCaKey,
    WritePrivateFile,
)
from .. import key_store
from ..batch import OperationBatch

HANDLERS: HandlerTable[OperationBatch, None] = HandlerTable()

_LARGEST_KEY = 16 << 10
_LARGEST_FILE = 256 << 10
BACKUP_CREDENTIALS = "the backup schedule's passwords"
_CONTROL_PLANE_FILES = "the control plane's files"


@HANDLERS.handles(BorrowCaKey)
def borrow_ca_key(batch: OperationBatch, operation: BorrowCaKey) -> None:
    key_store.put_ca_key(batch.run, operation.ca, _read_under_pad(batch, operation.path, _LARGEST_KEY).decode())


@HANDLERS.handles(CopyCaKey)
def copy_ca_key(batch: OperationBatch, operation: CopyCaKey) -> None:
    batch.queue(
        WriteCaKey(path=operation.path, drop=operation.drop),
        **{operation.path: key_store.ca_key(batch.run, operation.ca)},
    )


@HANDLERS.handles(BorrowFile)
def borrow_file(batch: OperationBatch, operation: BorrowFile) -> None:
    key_store.put(batch.run, operation.path, _read_under_pad(batch, operation.path, _LARGEST_FILE))


@HANDLERS.handles(CopyFile)
def copy_file(batch: OperationBatch, operation: CopyFile) -> None:
    batch.queue(WritePrivateFile(operation.path), **{operation.path: key_store.get(batch.run, operation.path).hex()})


@HANDLERS.handles(BorrowControlPlaneFiles)
def borrow_control_plane_files(batch: OperationBatch, operation: BorrowControlPlaneFiles) -> None:
    """No fault on an API server's host may stop a backup."""
    content = b""
    try:
        content = _under_pad(batch, ReadControlPlaneFiles(operation.path), _LARGEST_FILE)
    except QuorateError as error:
        batch.task.warn(
            f"{batch.task.target}: The control plane's files were not read ({str(error).rstrip('.')}). The backup gets "
            "those of an earlier backup, if one has them. Fix this and run again."
        )
    key_store.put(batch.run, _CONTROL_PLANE_FILES, content)


@HANDLERS.handles(PassControlPlaneFiles)
def pass_control_plane_files(batch: OperationBatch, operation: PassControlPlaneFiles) -> None:
    content = key_store.get(batch.run, _CONTROL_PLANE_FILES)
    if content:
        batch.queue(HoldControlPlaneFiles(), control_plane_files=content.hex())


@HANDLERS.handles(BorrowBackupCredentials)
def borrow_backup_credentials(batch: OperationBatch, operation: BorrowBackupCredentials) -> None:
    key_store.put(
        batch.run, BACKUP_CREDENTIALS, _read_under_pad(batch, credentials_path(operation.service), _LARGEST_KEY)
    )


@HANDLERS.handles(BorrowLog)
def borrow_log(batch: OperationBatch, operation: BorrowLog) -> None:
    staged = batch.task.remote_path("log")
    lending = LendLog(staged, operation.first_index, operation.set_aside_of)
    batch.queue(lending, log_password=key_store.password(batch.run))
    size = batch.flush()["lent_size"]
    try:
        batch.task.download(staged, key_store.path_of(batch.run, f"the log of {batch.task.target}"), size)
    except AnsibleError as error:
        raise QuorateError(f"Its log could not be fetched: {error} Fix this and run again.") from None


@HANDLERS.handles(WithBorrowedLogs)
def with_borrowed_logs(batch: OperationBatch, operation: WithBorrowedLogs) -> None:
    lent_logs = {}
    for number, lender in enumerate(operation.lenders):
        lent_logs[lender] = batch.task.upload(key_store.path_of(batch.run, f"the log of {lender}"), f"log-{number}")
    old_files = replace(operation.operation.old_files, lent_logs=lent_logs)
    batch.queue(replace(operation.operation, old_files=old_files), log_password=key_store.password(batch.run))


def _read_under_pad(batch: OperationBatch, path: str, size: int) -> bytes:
    return _under_pad(batch, ReadPrivateFile(path), size)


def _under_pad(batch: OperationBatch, reading: Operation, size: int) -> bytes:
    pad = secrets.token_bytes(size)
    batch.queue(reading, pad=pad.hex())
    return bytes(one ^ other for one, other in zip(bytes.fromhex(batch.flush().pop("padded")), pad))
