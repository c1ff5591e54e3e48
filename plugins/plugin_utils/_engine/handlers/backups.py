"""Fetching a snapshot to the controller, and sending the backup timer's program to a host."""

from __future__ import annotations

import os
import tempfile
from contextlib import suppress

from ansible.errors import AnsibleError

from ....module_utils._base.dispatch import HandlerTable
from ....module_utils._base.errors import QuorateError
from ....module_utils._base.files import write_file
from ....module_utils._etcd_api.snapshots.snapshot_file import verified_sha256
from ....module_utils._model.operations.backup import WriteSchedule, WriteTimerProgram
from ....module_utils._model.operations.control_plane_files import (
    ExamineSnapshot,
)
from ....module_utils._model.operations.controller import (
    ExamineTakenSnapshot,
    FetchSnapshot,
    InstallSchedule,
    UpdateTimerProgram,
)
from ....module_utils._model.operations.maintenance import EndDownload, StageDownload
from .. import key_store
from ..batch import OperationBatch
from ..inputs import on_controller
from ..transfer.host_code import timer_program
from .borrowed_files import BACKUP_CREDENTIALS

HANDLERS: HandlerTable[OperationBatch, None] = HandlerTable()


@HANDLERS.handles(ExamineTakenSnapshot)
def examine_taken_snapshot(batch: OperationBatch, operation: ExamineTakenSnapshot) -> None:
    batch.queue(ExamineSnapshot(batch.flush()["snapshot"]["path"]))


@HANDLERS.handles(FetchSnapshot)
def fetch_snapshot(batch: OperationBatch, operation: FetchSnapshot) -> None:
    """Ansible's own `fetch` would hold the whole file in memory under become."""
    snapshot = batch.flush()["snapshot"]
    staged = batch.task.remote_path("snapshot")
    target = os.path.join(on_controller(operation.folder), os.path.basename(snapshot["path"]))
    batch.queue(StageDownload(path=snapshot["path"], target=staged))
    must_end_download = batch.flush().get("owner_changed")
    try:
        os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=os.path.dirname(target)) as private:
            partial = os.path.join(private, "snapshot")
            batch.task.download(staged, partial, snapshot["size"])
            if verified_sha256(partial) != snapshot["sha256"]:
                raise QuorateError("The file changed during the transfer.")
            os.chmod(partial, 0o600)
            os.replace(partial, target)
    except (AnsibleError, QuorateError, OSError) as error:
        raise QuorateError(f"{snapshot['path']} is good, but could not be fetched to {target}: {error}") from None
    finally:
        with suppress(QuorateError):
            if must_end_download:
                batch.queue(EndDownload(snapshot["path"]))
                batch.flush()
    snapshot["fetched"] = target
    batch.task.notes.append(f"Fetched it to {target}.")


@HANDLERS.handles(InstallSchedule)
def install_schedule(batch: OperationBatch, operation: InstallSchedule) -> None:
    program = _timer_program_file(batch)
    inherited = key_store.get(batch.run, BACKUP_CREDENTIALS).decode() if operation.inherits else ""
    batch.queue(WriteSchedule(program, operation.schedule, operation.from_variables), inherited=inherited)


@HANDLERS.handles(UpdateTimerProgram)
def update_timer_program(batch: OperationBatch, operation: UpdateTimerProgram) -> None:
    batch.queue(WriteTimerProgram(_timer_program_file(batch)))


def _timer_program_file(batch: OperationBatch) -> str:
    path = key_store.scratch_path(batch.run, f"{os.getpid()}.pyz")
    write_file(path, timer_program(), mode=0o600)
    return path
