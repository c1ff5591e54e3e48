"""Operations for backups and defragmentation."""

from __future__ import annotations

import os
import shutil

from .._cluster import defrag
from .._cluster.snapshot import take_snapshot
from .._outcome import Outcome
from .context import Context


def snapshot(context: Context, *, host: str, member_id: str, folder: str, keep: int, allow_v2_loss: bool) -> Outcome:
    taken = take_snapshot(
        context.connection(),
        folder=folder,
        keep=keep,
        cluster_id=context.cluster_id,
        member_id=member_id,
        allow_v2_loss=allow_v2_loss,
    )
    return Outcome(taken.changed, taken.notes, taken.warnings, values={"snapshot": {**taken.values, "host": host}})


def lend(context: Context, *, path: str, target: str) -> Outcome:
    """Copy a file into the login user's temporary folder, from where it can be fetched as a stream."""
    folder = os.stat(os.path.dirname(target))
    descriptor = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(descriptor, "wb") as copy, open(path, "rb") as original:
        os.fchown(descriptor, folder.st_uid, folder.st_gid)
        shutil.copyfileobj(original, copy, 1 << 20)
    return Outcome()


def compact(context: Context) -> Outcome:
    return defrag.compact(context.connection(), cluster_id=context.cluster_id)


def defragment(context: Context, *, member_id: str, allow_downtime: bool) -> Outcome:
    return defrag.defragment(
        context.connection(), member_id=member_id, cluster_id=context.cluster_id, allow_downtime=allow_downtime
    )


def disarm(context: Context) -> Outcome:
    return defrag.disarm_nospace(context.connection(), cluster_id=context.cluster_id)
