"""Having etcd apply log entries to a database. They are requests and not results, so nothing else can."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator

from ..._base.errors import QuorateError
from ..._etcd_api.client.metrics import read_metrics
from ..._model.connection import Connection
from ..._model.versions import minor
from ..._storage import requests
from ..._storage.wal_records import RaftEntry
from ..._storage.wal_writer import append_committed, entries_after
from ..data.datadir import require_space
from ..host.software import version_of
from ..restore.scratch_etcd import LONE_PEER_URL, ask_scratch_etcd
from ..restore.snapshot_restore import restore_snapshot

# A copy that runs for seconds may let a short lease expire, and is then made again.
_ATTEMPTS = 3
_SPACE_CHECK_BYTES = 16 << 20
# A lone member elects itself within a random share of its election timeout. A raft snapshot would only take time.
_FLAGS = ("--name=copy", "--heartbeat-interval=10", "--election-timeout=100", "--snapshot-count=100000000")


def replay(
    snapshot: str,
    entries: Callable[[], Iterable[RaftEntry]],
    target: str,
    binary: str,
    wait: float,
    left_out: Collection[int] = (),
) -> None:
    """Write the database `target`, on which etcd is then known to start.

    The member list is not carried over, and neither are the requests of the kinds in `left_out`.
    """
    kinds = requests.CHANGES - set(left_out)
    copy = f"{target}.data"
    try:
        for dummy in range(_ATTEMPTS):
            shutil.rmtree(copy, ignore_errors=True)
            changes = (entry for entry in entries() if requests.kind_of(entry) in kinds)
            if _apply(snapshot, changes, copy, binary, wait):
                os.replace(f"{copy}/member/snap/db", target)
                return
    finally:
        shutil.rmtree(copy, ignore_errors=True)
    raise QuorateError("Leases expired each time before a copy of the data could be stopped. Run again.")


def _apply(snapshot: str, entries: Iterable[RaftEntry], copy: str, binary: str, wait: float) -> bool:
    """Return whether these entries were all that changed the data."""
    tools = os.path.dirname(binary)
    restore_snapshot(snapshot, copy, name="copy", peer_urls=[LONE_PEER_URL], token="copy", tools=tools, is_drill=True)
    last = append_committed(f"{copy}/member/wal", _while_there_is_space(entries, copy))

    def require_applied(connection: Connection) -> None:
        """The metrics need no login and no etcdctl, whatever accounts the data has."""
        metrics = read_metrics(connection, connection.endpoints[0])
        if metrics.number("etcd_server_proposals_applied_total") <= last.last_index:
            raise QuorateError("etcd has not applied its write-ahead log yet.")

    ask_scratch_etcd(binary, copy, _flags_for(binary), require_applied, wait)
    return not any(requests.kind_of(entry) == requests.LEASE_REVOKE for entry in entries_after(last))


def _flags_for(binary: str) -> tuple[str, ...]:
    """A copy need not survive a crash, and its syncs would hold up a live member on the same disk."""
    # With this flag, some releases of 3.4 do not write their log at all.
    return (*_FLAGS, "--unsafe-no-fsync") if minor(version_of(binary)) >= (3, 5) else _FLAGS


def _while_there_is_space(entries: Iterable[RaftEntry], copy: str) -> Iterator[RaftEntry]:
    """A live member may share the disk. The database will grow by about as much as goes into the log."""
    written = 0
    checked = 0
    for entry in entries:
        written += len(entry.content)
        if written > checked + _SPACE_CHECK_BYTES:
            require_space(copy, written, "a copy of the data with the log's writes")
            checked = written
        yield entry
