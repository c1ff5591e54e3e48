"""The v2 requests that etcd 3.5 has left in a member's log, on which the first releases of 3.7 panic."""

from __future__ import annotations

from contextlib import suppress

from ..._model.node import Data
from ..._storage.raft_snapshots import raft_snapshots
from ..._storage.requests import is_v2_request
from ..._storage.wal_check import segments_from
from ..._storage.wal_records import entries_from
from ..data.datadir import log_folder


def would_replay_v2_request(data: Data) -> bool:
    """At its start, etcd replays the entries after its newest raft snapshot."""
    snapshots = raft_snapshots(f"{data.path}/member/snap")
    covered = max((snapshot.last_index for snapshot in snapshots if snapshot.is_sound), default=0)
    for path in segments_from(log_folder(data), covered + 1):
        # etcd deletes a segment only after a newer snapshot has covered it.
        with suppress(FileNotFoundError), open(path, "rb") as file:
            if any(entry.number > covered and is_v2_request(entry) for entry in entries_from(file, 0, 0)):
                return True
    return False
