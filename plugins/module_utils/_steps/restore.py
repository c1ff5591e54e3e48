"""Operations that rebuild a cluster. Each can be repeated, so a restore resumes wherever it was stopped."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence

from .._config.model import Setup
from .._errors import QuorateError
from .._node import service, wal
from .._node.datadir import (
    default_place,
    find_data,
    make_folder,
    place_of,
    read_data,
    require_space,
    set_aside,
    size_of,
)
from .._node.ownership import hand_to
from .._node.rebuild import restore_snapshot, snapshot_from_data
from .._outcome import Outcome, did
from .context import Context


def room(context: Context, *, data_dir: str, size: int, copies: bool) -> Outcome:
    """Old data is kept, so the restored database needs space of its own. A survivor's is copied first."""
    data_dir = _place(context.site.setup(), data_dir)
    size = 2 * size_of(f"{data_dir}/member") if copies else size
    require_space(data_dir, size, "the restored database")
    return Outcome()


def stage(context: Context, *, source: str, data_dir: str, name: str, peer_urls: Sequence[str], token: str) -> Outcome:
    """Build the new data beside the old: from the snapshot `source`, or with none from this host's own data."""
    setup = context.site.setup()
    data_dir = _place(setup, data_dir)
    if context.cluster_id in (read_data(_staged(data_dir)).cluster_id, find_data(setup, data_dir).cluster_id):
        return Outcome()
    scratch = os.path.dirname(_staged(data_dir))
    make_folder(data_dir, setup.user)
    shutil.rmtree(scratch, ignore_errors=True)
    os.mkdir(scratch, 0o700)
    try:
        if not source:
            old = find_data(setup, context.site.data_dir)
            if setup.pid or not old.exists:
                raise QuorateError("The survivor is running again, or has no data. Run again, to have it looked at.")
            source = snapshot_from_data(old, setup.binary, scratch, max(context.wait, 600))
        tools = os.path.dirname(setup.binary)
        return restore_snapshot(
            source, _staged(data_dir), name=name, peer_urls=peer_urls, token=token, tools=tools, owner=setup.user
        )
    except (QuorateError, OSError):
        shutil.rmtree(scratch, ignore_errors=True)
        raise


def halt(context: Context) -> Outcome:
    setup = context.site.setup()
    if setup.unit_file and find_data(setup, context.site.data_dir).cluster_id != context.cluster_id:
        service.stop(setup.service)
    return Outcome(changed=bool(setup.pid))


def shelve(context: Context) -> Outcome:
    """Set aside whatever is not the new cluster's data."""
    outcome, setup = halt(context), context.site.setup()
    data = find_data(setup, context.site.data_dir)
    if data.cluster_id == context.cluster_id:
        return outcome
    if setup.enabled:
        # Its files may still say `new`, and after a reboot it would found an empty cluster under the old ID.
        service.set_enabled(setup.service, False)
    return outcome + set_aside(data) if data.exists else outcome


def activate(context: Context) -> Outcome:
    """Move the staged data to where etcd reads it."""
    setup = context.site.setup()
    data_dir, wal_dir = place_of(setup, setup.settings)
    staged = _staged(data_dir)
    if not os.path.isdir(f"{staged}/member"):
        if read_data(data_dir, wal_dir).cluster_id != context.cluster_id:
            raise QuorateError(f"The restored data is missing from {staged}. Run again, to have it rebuilt.")
        return Outcome()
    for segment in wal.segments(f"{staged}/member/wal") if wal_dir else ():
        hand_to(shutil.copy(segment, wal_dir), setup.user)
    os.rename(f"{staged}/member", f"{data_dir}/member")
    shutil.rmtree(os.path.dirname(staged))
    return did(f"The restored data is in {data_dir}.")


def _place(setup: Setup, data_dir: str) -> str:
    return place_of(setup, {"ETCD_DATA_DIR": data_dir or default_place(setup)})[0]


def _staged(data_dir: str) -> str:
    """Inside the data directory, which may be a file system of its own."""
    return f"{data_dir}/quorate-restore/data"
