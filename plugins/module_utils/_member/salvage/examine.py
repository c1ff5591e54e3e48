"""Reading all of a member's files, to tell which are damaged and what they still hold. Nothing is written."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence

from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ..._model.node import Data
from ..._model.salvage.member_files import LogReport, MemberFiles, TreeReport
from ..._storage import wal
from ..._storage.bolt import BoltFile
from ..._storage.database_check import check_open_database
from ..._storage.raft_snapshots import RaftSnapshot, raft_snapshots
from ..._storage.wal_check import check_log
from ..data.datadir import log_folder

# An etcd that fails at every start may still commit to its database each time.
_ATTEMPTS = 3


def examine_files(data: Data) -> MemberFiles:
    folder = f"{data.path}/member/snap"
    database, *received = database_paths(data)
    snapshots = raft_snapshots(folder)
    usable = next((snapshot for snapshot in snapshots if snapshot.is_sound), None)
    # The log is read last, so it is not behind the database even if etcd runs.
    trees, cause = _check_database(database)
    received_trees = [tree for path in received for tree in _check_database(path)[0]]
    log, damage_of_log = check_log(log_folder(data), _known_voters(trees, usable))
    damage = [*_of_database(database, cause, [*trees, *received_trees], usable, log), *damage_of_log]
    if not wal.segments(log_folder(data)):
        damage.append(f"The log in {log_folder(data)} is missing.")
    elif log.runs and not log.starts_empty:
        damage += _of_snapshots(folder, snapshots, usable, log)
    indexes = (*(tree.index for tree in (*trees, *received_trees)), *(snapshot.last_index for snapshot in snapshots))
    return MemberFiles(tuple(damage), (*trees, *received_trees), log, max((log.highest_index, *indexes)))


def database_paths(data: Data) -> list[str]:
    """The member's own, which may be missing, and any that a leader has sent and etcd has not put in place yet."""
    folder = f"{data.path}/member/snap"
    return [f"{folder}/db", *sorted(glob.glob(f"{glob.escape(folder)}/*.snap.db"))[-1:]]


def _check_database(path: str) -> tuple[list[TreeReport], str]:
    """Pages that etcd has written meanwhile look like damage, so no cause is given for a file that keeps changing."""
    if not os.path.isfile(path):
        return [], "it is missing"
    with open(path, "rb") as file:
        for dummy in range(_ATTEMPTS):
            before = BoltFile(file)
            trees, cause = check_open_database(file)
            if not cause or not before.has_changed:
                return trees, cause
    return trees, ""


def _known_voters(trees: Sequence[TreeReport], snapshot: RaftSnapshot | None) -> dict[int, tuple[int, ...]]:
    """Before 3.5 a database goes on listing the members from before a restore. Too many voters only prove less."""
    known = {}
    if trees and trees[0].is_whole:
        members = snapshot_facts(trees[0].path).members
        known[trees[0].index] = tuple(int(member.id, 16) for member in members if not member.is_learner)
    if snapshot:
        known[snapshot.last_index] = snapshot.voters
    return {index: voters for index, voters in known.items() if voters}


def _of_database(
    path: str, cause: str, trees: Sequence[TreeReport], snapshot: RaftSnapshot | None, log: LogReport
) -> Iterator[str]:
    has_content = os.path.isfile(path) and os.path.getsize(path) > 0
    if cause and has_content:
        yield f"{path} is damaged: {cause}."
    elif cause and (snapshot or not log.starts_empty):
        # With no raft snapshot, etcd makes a new database from its log.
        yield f"{path} is {'empty' if os.path.isfile(path) else 'missing'}."
    elif not cause and snapshot:
        index = max((tree.index for tree in trees), default=0)
        if index < snapshot.last_index:
            yield (
                f"{path} is too old: it includes the log up to the index {index}, and "
                f"{os.path.basename(snapshot.path)} says that it had reached {snapshot.last_index}."
            )


def _of_snapshots(
    folder: str, snapshots: Sequence[RaftSnapshot], usable: RaftSnapshot | None, log: LogReport
) -> Iterator[str]:
    """etcd reads its log from a raft snapshot on, unless the log has all entries."""
    first = log.runs[0].pieces[0].first
    if usable and usable.last_index >= first - 1:
        return
    if snapshots and not snapshots[0].is_sound:
        yield f"{snapshots[0].path} is damaged, and no older .snap file can take its place."
    elif wal.is_purged(os.path.dirname(log.runs[0].pieces[0].segment)):
        yield f"The log begins at the index {first}, and {folder} has no .snap file that covers the entries before it."
