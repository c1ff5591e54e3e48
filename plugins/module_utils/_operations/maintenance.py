"""Taking snapshots, and giving disk space back."""

from __future__ import annotations

import os
import shutil
from dataclasses import replace

from .._base.outcome import Outcome
from .._etcd_api import defrag
from .._etcd_api.health import compare
from .._model.operations.maintenance import (
    CompactHistory,
    DefragmentMember,
    DisarmCorrupt,
    DisarmNoSpace,
    EndDownload,
    ReclaimSpace,
    StageDownload,
    TakeSnapshot,
)
from .step.context import Context
from .step.table import handles


@handles(TakeSnapshot)
def take_snapshot(context: Context, operation: TakeSnapshot) -> Outcome:
    from .._backup.take import BackupOrder, take_backup

    setup = None if context.given_connection else context.local.setup()
    order = BackupOrder(
        operation.folder, operation.retention, context.cluster_id, operation.member_id, operation.allow_v2_loss
    )
    taken = take_backup(context.connection(setup), order, setup, context.check_mode)
    return replace(taken, values={"snapshot": taken.values})


@handles(StageDownload)
def stage_download(context: Context, operation: StageDownload) -> Outcome:
    folder = os.stat(os.path.dirname(operation.target))
    try:
        os.link(operation.path, operation.target)
    except OSError:
        # The two folders are on different file systems.
        with open(os.open(operation.target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as copy:
            os.fchown(copy.fileno(), folder.st_uid, folder.st_gid)
            with open(operation.path, "rb") as original:
                shutil.copyfileobj(original, copy, 1 << 20)
        return Outcome()
    os.chown(operation.path, folder.st_uid, -1)
    return Outcome(values={"owner_changed": folder.st_uid != os.geteuid()})


@handles(EndDownload)
def end_download(context: Context, operation: EndDownload) -> Outcome:
    os.chown(operation.path, os.geteuid(), -1)
    return Outcome()


@handles(CompactHistory)
def compact_history(context: Context, operation: CompactHistory) -> Outcome:
    return defrag.compact(context.connection(), cluster_id=context.cluster_id)


@handles(DefragmentMember)
def defragment_member(context: Context, operation: DefragmentMember) -> Outcome:
    return defrag.defragment(
        context.connection(),
        member_id=operation.member_id,
        cluster_id=context.cluster_id,
        allow_downtime=operation.allow_downtime,
    )


@handles(DisarmNoSpace)
def disarm_nospace(context: Context, operation: DisarmNoSpace) -> Outcome:
    return defrag.disarm_nospace(context.connection(), cluster_id=context.cluster_id)


@handles(DisarmCorrupt)
def disarm_corrupt(context: Context, operation: DisarmCorrupt) -> Outcome:
    return compare.disarm_corrupt(context.connection(), cluster_id=context.cluster_id)


@handles(ReclaimSpace)
def reclaim_space(context: Context, operation: ReclaimSpace) -> Outcome:
    return defrag.reclaim_space(
        context.connection(),
        name=operation.name,
        member_id=operation.member_id,
        cluster_id=context.cluster_id,
        min_percent=operation.min_percent,
        min_bytes=operation.min_bytes,
        compact_first=operation.compact_first,
        allow_downtime=operation.allow_downtime,
        check_mode=context.check_mode,
    )
