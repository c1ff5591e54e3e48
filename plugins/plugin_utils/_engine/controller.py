"""The handlers of the operations that need the controller: signing, moving CA keys, and writing files there."""

from __future__ import annotations

import json
import os
import secrets
import tempfile
from contextlib import suppress
from dataclasses import replace

from ansible.errors import AnsibleError

from ...module_utils._base.dispatch import HandlerTable
from ...module_utils._base.errors import QuorateError
from ...module_utils._base.files import ALL_BUT_OWNER, read_text, write_file
from ...module_utils._base.folders import credentials_path
from ...module_utils._etcd_api.snapshots.snapshot_file import verified_sha256
from ...module_utils._model.accounts import UNPROVED
from ...module_utils._model.operations.access import KeepRole, SetAuthentication
from ...module_utils._model.operations.backup import WriteSchedule, WriteTimerProgram
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.control_plane_files import (
    ExamineSnapshot,
    HoldControlPlaneFiles,
    ReadControlPlaneFiles,
)
from ...module_utils._model.operations.controller import (
    BorrowBackupCredentials,
    BorrowCaKey,
    BorrowControlPlaneFiles,
    BorrowFile,
    BorrowLog,
    CopyCaKey,
    CopyFile,
    EndMaintenance,
    ExamineTakenSnapshot,
    ExportClientFiles,
    FetchSnapshot,
    InstallSchedule,
    IssueCertificates,
    KeepUserWithPassword,
    PassControlPlaneFiles,
    ResetPassword,
    RunUserTasks,
    SettleAuthentication,
    SettleTrial,
    UpdateTimerProgram,
    WithBorrowedLogs,
)
from ...module_utils._model.operations.maintenance import EndDownload, StageDownload
from ...module_utils._model.operations.restore import LendLog
from ...module_utils._model.operations.tls import (
    MakeKeys,
    ProveClientCertificate,
    ReadPrivateFile,
    WriteCaKey,
    WriteCertificates,
    WritePrivateFile,
)
from ...module_utils._model.operations.trial import KeepChange, RollBackChange
from .._analysis.core import pki
from .._analysis.inputs.accounts import password_of
from .._planning.declaration.job_results import ExportedFiles
from . import exports, key_store
from .batch import OperationBatch
from .inputs import on_controller
from .root_certificate import queue_password_reset
from .task import TURN
from .transfer.host_code import timer_program

HANDLERS: HandlerTable[OperationBatch, None] = HandlerTable()

_LARGEST_KEY = 16 << 10
_LARGEST_FILE = 256 << 10
_CREDENTIALS = "the backup schedule's passwords"
_CONTROL_PLANE_FILES = "the control plane's files"


@HANDLERS.handles(BorrowCaKey)
def borrow_ca_key(batch: OperationBatch, operation: BorrowCaKey) -> None:
    key_store.put_ca_key(batch.run, operation.ca, _read_under_pad(batch, operation.path, _LARGEST_KEY).decode())


@HANDLERS.handles(BorrowFile)
def borrow_file(batch: OperationBatch, operation: BorrowFile) -> None:
    key_store.put(batch.run, operation.path, _read_under_pad(batch, operation.path, _LARGEST_FILE))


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


@HANDLERS.handles(ExamineTakenSnapshot)
def examine_taken_snapshot(batch: OperationBatch, operation: ExamineTakenSnapshot) -> None:
    batch.queue(ExamineSnapshot(batch.flush()["snapshot"]["path"]))


def _read_under_pad(batch: OperationBatch, path: str, size: int) -> bytes:
    return _under_pad(batch, ReadPrivateFile(path), size)


def _under_pad(batch: OperationBatch, reading: Operation, size: int) -> bytes:
    pad = secrets.token_bytes(size)
    batch.queue(reading, pad=pad.hex())
    return bytes(one ^ other for one, other in zip(bytes.fromhex(batch.flush().pop("padded")), pad))


@HANDLERS.handles(CopyFile)
def copy_file(batch: OperationBatch, operation: CopyFile) -> None:
    batch.queue(WritePrivateFile(operation.path), **{operation.path: key_store.get(batch.run, operation.path).hex()})


@HANDLERS.handles(BorrowBackupCredentials)
def borrow_backup_credentials(batch: OperationBatch, operation: BorrowBackupCredentials) -> None:
    key_store.put(batch.run, _CREDENTIALS, _read_under_pad(batch, credentials_path(operation.service), _LARGEST_KEY))


@HANDLERS.handles(InstallSchedule)
def install_schedule(batch: OperationBatch, operation: InstallSchedule) -> None:
    program = _timer_program_file(batch)
    inherited = key_store.get(batch.run, _CREDENTIALS).decode() if operation.inherits else ""
    batch.queue(WriteSchedule(program, operation.schedule, operation.from_variables), inherited=inherited)


@HANDLERS.handles(UpdateTimerProgram)
def update_timer_program(batch: OperationBatch, operation: UpdateTimerProgram) -> None:
    batch.queue(WriteTimerProgram(_timer_program_file(batch)))


def _timer_program_file(batch: OperationBatch) -> str:
    path = key_store.scratch_path(batch.run, f"{os.getpid()}.pyz")
    write_file(path, timer_program(), mode=0o600)
    return path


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


@HANDLERS.handles(KeepUserWithPassword)
def keep_user_with_password(batch: OperationBatch, operation: KeepUserWithPassword) -> None:
    password = password_of(operation.user.name, batch.task.of_target.get)
    if password is None:
        batch.queue(operation.user)
    else:
        batch.queue(operation.user, **{operation.user.password_secret: password})


@HANDLERS.handles(ResetPassword)
def reset_password(batch: OperationBatch, operation: ResetPassword) -> None:
    queue_password_reset(batch, operation)


@HANDLERS.handles(CopyCaKey)
def copy_ca_key(batch: OperationBatch, operation: CopyCaKey) -> None:
    batch.queue(
        WriteCaKey(path=operation.path, drop=operation.drop),
        **{operation.path: key_store.ca_key(batch.run, operation.ca)},
    )


@HANDLERS.handles(IssueCertificates)
def issue_certificates(batch: OperationBatch, operation: IssueCertificates) -> None:
    """The host makes the keys and gives their public halves. It also tells the addresses that `peers` will see."""
    batch.queue(MakeKeys(paths=tuple(request.key_file for request in operation.requests), peers=operation.peers))
    values = batch.flush()
    files = {}
    for request in operation.requests:
        files[request.cert_file] = pki.issue(
            pki.read_all(request.ca)[0],
            key_store.ca_key(batch.run, request.ca),
            values["public_keys"][request.key_file],
            common_name=request.common_name,
            unit=request.unit,
            names=[*request.names, *values["sources"]],
            usages=request.usages,
            days=operation.days,
            now=operation.now,
        )
        files[request.cert_file] += request.chain
    batch.queue(WriteCertificates(files=files))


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


@HANDLERS.handles(ExportClientFiles)
def export_client_files(batch: OperationBatch, operation: ExportClientFiles) -> None:
    options = batch.options
    folder = on_controller(options.export_dir)
    if operation.ca:
        key = pki.new_key()
        certificate = pki.issue(
            pki.read_all(operation.ca)[0],
            key_store.ca_key(batch.run, operation.ca),
            pki.public_half(key),
            common_name=operation.common_name,
            unit=operation.unit,
            names=(),
            usages=["clientAuth"],
            days=options.cert_days,
            now=operation.now,
        )
        certificate += operation.chain
    else:
        key = read_text(f"{folder}/client.key")
        certificate = read_text(f"{folder}/client.crt")
    proof = ProveClientCertificate(operation.bundle, certificate, operation.for_kubernetes, operation.allow_used)
    batch.queue(proof, client_key=key)
    batch.flush()
    os.makedirs(folder, 0o700, exist_ok=True)
    files = {"client.key": key, "client.crt": certificate, "ca.crt": operation.bundle}
    if operation.for_kubernetes:
        files.update(
            exports.render(
                folder,
                operation.bundle,
                certificate,
                key,
                operation.endpoints,
                options.export_cluster,
                options.export_namespace,
            )
        )
    else:
        files["endpoints"] = ",".join(operation.endpoints) + "\n"
    for name, text in files.items():
        forbidden = ALL_BUT_OWNER if name in exports.PRIVATE else 0
        batch.task.result["changed"] |= write_file(f"{folder}/{name}", text, forbidden=forbidden)
    batch.values[ExportedFiles.KEY] = {"path": folder, "files": sorted(files)}
