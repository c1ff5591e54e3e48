"""How far a member had got, by its files. The database and the log can each be ahead of the other, or damaged."""

from __future__ import annotations

from dataclasses import replace

from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ..._model.node import Data
from ..._storage import wal
from .datadir import log_folder


def with_progress(data: Data) -> Data:
    """The data, with `commit` and `log_is_short`. No member may be writing to it.

    etcd does not sync its commit index, and a follower applies an entry before it has saved it. So after a crash the
    database can include entries that the log does not show as committed, or does not have at all.
    """
    log = log_folder(data)
    commit = wal.commit_index(log)
    applied = _database_index(f"{data.path}/member/snap/db")
    if applied <= commit:
        return replace(data, commit=commit, log_is_short=False)
    return replace(data, commit=applied, log_is_short=applied > wal.last_index(log))


def _database_index(path: str) -> int:
    """The index of the last log entry that the database includes. 0 if the file is missing or cannot be read."""
    try:
        return snapshot_facts(path).index
    except OSError:
        return 0
