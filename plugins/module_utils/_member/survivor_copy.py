"""Making a snapshot of a member's own data, which is only read."""

from __future__ import annotations

import os
import shutil

from .._base.digest import sha256_of
from .._base.errors import QuorateError
from .._etcd_api.metrics import read_metrics
from .._model.connection import Connection
from .._model.node import Data
from .datadir import log_folder
from .scratch_etcd import NoStartError, ask_scratch_etcd


def snapshot_from_data(data: Data, binary: str, scratch: str, wait: float) -> str:
    """Make a snapshot file of everything that a stopped member had committed.

    The database file alone lags behind the log, so a copy is started as a cluster of one, on loopback, to apply it.
    """
    copy = f"{scratch}/copy"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(f"{data.path}/member/snap", f"{copy}/member/snap")
    shutil.copytree(log_folder(data), f"{copy}/member/wal", ignore=shutil.ignore_patterns("*.tmp", "lost+found"))
    _replay(binary, copy, wait)
    snapshot = f"{scratch}/survivor.db"
    os.replace(f"{copy}/member/snap/db", snapshot)
    shutil.rmtree(copy)
    with open(snapshot, "r+b") as file:
        file.write(bytes.fromhex(sha256_of(file)))
    return snapshot


def _replay(binary: str, copy: str, wait: float) -> None:
    try:
        ask_scratch_etcd(binary, copy, ["--force-new-cluster"], _require_applied, wait)
    except NoStartError as error:
        raise QuorateError(f"A copy of this member's data does not start: {error}") from None


def _require_applied(connection: Connection) -> None:
    """The metrics need no login and no etcdctl, whatever accounts the data has."""
    metrics = read_metrics(connection, connection.endpoints[0])
    committed = metrics.number("etcd_server_proposals_committed_total")
    applied = metrics.number("etcd_server_proposals_applied_total")
    if not metrics.number("etcd_server_has_leader") or applied < committed:
        raise QuorateError("etcd has not applied its write-ahead log yet.")
