"""Making a snapshot of a member's own data, which is only read."""

from __future__ import annotations

import errno
import os
import shutil

from ..._base.digest import sha256_of
from ..._base.errors import QuorateError
from ..._etcd_api.client.metrics import read_metrics
from ..._model.connection import Connection
from ..._model.node import Data
from ..data.committed import with_progress
from ..data.datadir import log_folder
from .scratch_etcd import LONE_PEER_URL, NoStartError, ask_scratch_etcd
from .snapshot_restore import restore_snapshot

# Any other error in copying a file, such as a full disk, says nothing about the data.
_LOST_FILE = (errno.ENOENT, errno.EIO)


class DamagedDataError(QuorateError):
    """The data is at fault and not the host, so nothing that is fixed on the host would help."""

    def __init__(self, cause: object) -> None:
        super().__init__(f"A copy of this member's data does not start: {str(cause).rstrip('.')}.")


def snapshot_from_data(data: Data, binary: str, scratch: str, wait: float) -> str:
    """Make a snapshot file of everything that a stopped member had committed, and show that etcd starts on it.

    Usually the database lags behind the log, so a copy is started as a cluster of one, to apply the rest.
    """
    copy = f"{scratch}/copy"
    snapshot = f"{scratch}/survivor.db"
    shutil.rmtree(copy, ignore_errors=True)
    _copy_files(f"{data.path}/member/snap", f"{copy}/member/snap")
    # A log that is behind the database adds nothing, and from etcd 3.5.22 --force-new-cluster panics on it.
    log_is_short = with_progress(data).log_is_short
    if not log_is_short:
        _copy_files(log_folder(data), f"{copy}/member/wal")
        _start(binary, copy, ["--force-new-cluster"], wait)
    os.replace(f"{copy}/member/snap/db", snapshot)
    shutil.rmtree(copy)
    with open(snapshot, "r+b") as file:
        file.write(bytes.fromhex(sha256_of(file)))
    if log_is_short:
        _try_snapshot(snapshot, binary, copy, wait)
    return snapshot


def _copy_files(source: str, target: str) -> None:
    os.makedirs(target)
    try:
        for name in os.listdir(source):
            if not name.endswith(".tmp") and os.path.isfile(f"{source}/{name}"):
                shutil.copyfile(f"{source}/{name}", f"{target}/{name}")
    except OSError as error:
        if error.errno in _LOST_FILE:
            raise DamagedDataError(error) from None
        raise


def _try_snapshot(snapshot: str, binary: str, folder: str, wait: float) -> None:
    tools = os.path.dirname(binary)
    try:
        restore_snapshot(
            snapshot, folder, name="copy", peer_urls=[LONE_PEER_URL], token="copy", tools=tools, is_drill=True
        )
    except QuorateError as error:
        raise DamagedDataError(error) from None
    _start(binary, folder, [], wait)
    shutil.rmtree(folder)


def _start(binary: str, data_dir: str, flags: list[str], wait: float) -> None:
    try:
        ask_scratch_etcd(binary, data_dir, flags, _require_applied, wait)
    except NoStartError as error:
        raise DamagedDataError(error) from None


def _require_applied(connection: Connection) -> None:
    """The metrics need no login and no etcdctl, whatever accounts the data has."""
    metrics = read_metrics(connection, connection.endpoints[0])
    committed = metrics.number("etcd_server_proposals_committed_total")
    applied = metrics.number("etcd_server_proposals_applied_total")
    if not metrics.number("etcd_server_has_leader") or applied < committed:
        raise QuorateError("etcd has not applied its write-ahead log yet.")
