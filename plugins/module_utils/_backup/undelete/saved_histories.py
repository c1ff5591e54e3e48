"""The snapshots that `undelete` takes of the live history. They lie apart, so that none counts as a backup."""

from __future__ import annotations

import os
import time

from ..._etcd_api.snapshots.snapshot import take_snapshot
from ..._model.backups.backups import SAVED_HISTORIES, Backup, newest_first
from ..._model.connection import Connection
from ..folder import list_folder

_KEPT_SECONDS = 7 * 24 * 3600
_MOST_KEPT = 4


def folder_of_histories(backup_folder: str) -> str:
    return os.path.join(backup_folder, SAVED_HISTORIES)


def save_history(connection: Connection, backup_folder: str, cluster_id: str, member_id: str) -> str:
    """Return the new snapshot's path."""
    os.makedirs(backup_folder, 0o700, exist_ok=True)
    folder = folder_of_histories(backup_folder)
    taken = take_snapshot(connection, folder=folder, cluster_id=cluster_id, member_id=member_id, allow_v2_loss=True)
    path = str(taken.values["path"])
    _prune(newest_first(list_folder(folder)), path)
    return path


def saved_histories(backup_folder: str, cluster_id: str) -> list[Backup]:
    """The newest comes first."""
    found = newest_first(list_folder(folder_of_histories(backup_folder)))
    return [saved for saved in found if saved.cluster_id == cluster_id and saved.marks]


def _prune(saved: list[Backup], new_path: str) -> None:
    """A snapshot with no compaction after it adds nothing to a newer one. Of the rest, the first of a week stays."""
    compactions: dict[tuple[str, int], Backup] = {}
    for one in saved:
        if one.marks and (one.path == new_path or time.time() - one.taken < _KEPT_SECONDS):
            compactions.setdefault((one.cluster_id, one.marks.compacting), one)
    useful = list(compactions.values())
    kept = {new_path, *(one.path for one in (*useful[: _MOST_KEPT - 1], *useful[-1:]))}
    for one in saved:
        if one.path not in kept:
            os.unlink(one.path)
