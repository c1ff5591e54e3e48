"""Taking the control plane's files from an API server's host into a backup."""

from __future__ import annotations

from .._base.errors import QuorateError
from .._base.outcome import Outcome
from .._model.backups.control_plane_files import kept_elsewhere, what_is_lacking
from .._model.operations.control_plane_files import ExamineSnapshot, HoldControlPlaneFiles, ReadControlPlaneFiles
from .step.context import Context
from .step.table import handles


@handles(ReadControlPlaneFiles)
def read_control_plane_files(context: Context, operation: ReadControlPlaneFiles) -> Outcome:
    from .._apiserver.key_files import read_key_files
    from .._apiserver.source import discover

    pad = bytes.fromhex(context.secrets["pad"])
    content = read_key_files(discover.require(operation.path)).to_bytes()
    if len(content) > len(pad):
        raise QuorateError(f"They take more than {len(pad) >> 10} KiB.")
    return Outcome(values={"padded": bytes(one ^ other for one, other in zip(content, pad)).hex()})


@handles(HoldControlPlaneFiles)
def hold_control_plane_files(context: Context, operation: HoldControlPlaneFiles) -> Outcome:
    from .._apiserver.key_files import KeyFiles
    from .._backup.control_plane_files import BORROWED

    BORROWED.set(KeyFiles.from_bytes(bytes.fromhex(context.secrets["control_plane_files"])))
    return Outcome()


@handles(ExamineSnapshot)
def examine_snapshot(context: Context, operation: ExamineSnapshot) -> Outcome:
    from .._backup.data_needs import data_needs

    needs = data_needs(operation.path)
    lacking = what_is_lacking(needs, None)
    if not lacking:
        return Outcome()
    fix = "Keep a copy yourself, or set etcd_backup_repository: a backup there holds the control plane's files."
    return Outcome(warnings=(" ".join((*lacking, fix)), *kept_elsewhere(needs)))
