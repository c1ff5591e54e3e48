"""Telling from the files, also while etcd is down, that nobody has used the cluster which a package has started."""

from __future__ import annotations

import glob

from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ..._model.node import Data
from ..._storage import wal
from .datadir import log_folder


def is_unused(data: Data) -> bool:
    """The log and the database must both show it, as either can be behind the other, or damaged."""
    # A restored member has a raft snapshot, and none of its keys are in its log.
    if glob.glob(f"{glob.escape(data.path)}/member/snap/*.snap*"):
        return False
    try:
        marks = snapshot_facts(f"{data.path}/member/snap/db").marks
        return bool(marks and marks.revision == 1) and wal.shows_no_use(log_folder(data))
    except OSError:
        return False
