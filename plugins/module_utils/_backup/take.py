"""One whole backup, the same by hand and on the schedule: a verified snapshot, its copy off-site, and retention."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from .._base.errors import QuorateError
from .._base.outcome import Diff, Outcome
from .._etcd_api.client.connect import connect
from .._etcd_api.snapshots.snapshot import take_snapshot
from .._member.data.datadir import find_data
from .._model.backups.backups import Backup, backup_named
from .._model.backups.history import Stamp
from .._model.backups.retention import Retention, displaceable, histories, newest_of_each_history
from .._model.connection import Connection
from .._model.node import Data
from .._model.setup import Setup, in_force
from . import folder, stamp
from .restic import Repository

# etcd walks its whole index for a count.
_COUNT_SECONDS = 60


@dataclass(frozen=True)
class BackupOrder:
    folder: str
    retention: Retention
    cluster_id: str
    # The member to take the snapshot from, if it is healthy.
    member_id: str
    allow_v2_loss: bool
    repository: Repository | None = None
    repository_retention: Retention = field(default_factory=Retention)


def take_backup(connection: Connection, order: BackupOrder, setup: Setup | None, check_mode: bool = False) -> Outcome:
    """Its values are those of `take_snapshot`, the paths that were `pruned`, and the `repository`.

    `setup` is that of this host's member. The module etcd_snapshot looks at none.
    """
    data = find_data(setup) if setup and not check_mode else Data()
    is_member = bool(data.cluster_id) and data.cluster_id == order.cluster_id
    earlier = folder.list_folder(os.path.abspath(order.folder))
    own_stamp = stamp.stamp_for_new_backup(data, earlier) if is_member else None
    taken = take_snapshot(
        connection,
        folder=order.folder,
        cluster_id=order.cluster_id,
        member_id=order.member_id,
        allow_v2_loss=order.allow_v2_loss,
        check_mode=check_mode,
    )
    path = taken.values["path"]
    backup = backup_named(os.path.basename(path)) or Backup(os.path.basename(path))
    if check_mode:
        return taken + _deletions(path, _expected_deletions(earlier, backup, taken.values["revision"], order.retention))

    backup = replace(folder.described(backup, path), sha256=taken.values["sha256"])
    if setup:
        backup = _with_note(backup, connection, own_stamp)
    outdated = order.retention.outdated(displaceable(earlier, backup)) if backup.marks else []
    taken += _deletions(path, outdated)
    folder.delete(taken.values["pruned"])
    if setup and order.repository:
        stored, in_repository = _store(order, order.repository, setup, backup, earlier)
        taken += stored
        earlier += in_repository
        if own_stamp:
            stamp.note_forgotten(data, in_repository)
    return taken + Outcome(warnings=_new_history_warnings(earlier, backup))


def _with_note(backup: Backup, connection: Connection, own_stamp: Stamp | None) -> Backup:
    marks = backup.marks and replace(backup.marks, stamp=own_stamp)
    backup = replace(backup, marks=marks, keys=_count_keys(connection, backup.revision))
    folder.write_note(backup)
    return backup


def _count_keys(connection: Connection, revision: int) -> int | None:
    """The number of keys that a drill must find, or None if the revision has been compacted since the snapshot."""
    if not revision:
        return None
    for endpoint in connection.endpoints:
        with suppress(QuorateError), connect(replace(connection, timeout=_COUNT_SECONDS), endpoint) as client:
            return client.count(serializable=True, revision=revision)
    return None


def _store(
    order: BackupOrder, repository: Repository, setup: Setup, backup: Backup, in_folder: Sequence[Backup]
) -> tuple[Outcome, list[Backup]]:
    """Store the backup and apply retention. Return the outcome, and what the repository held before."""
    from . import off_site
    from .control_plane_files import last_holder
    from .schedule_files import note_upload

    stored = off_site.store(repository, backup, in_force(setup))
    earlier = off_site.with_marks_from(in_folder, stored.earlier)
    outdated = order.repository_retention.outdated(displaceable(earlier, backup)) if backup.marks else []
    to_delete = [one for one in earlier if one.name in outdated]
    if stored.backup.needs.is_kubernetes and not stored.backup.control_plane_files:
        # Without the control plane's keys the new backup cannot take the place of the last one that has them.
        holder = last_holder(stored.backup, earlier)
        to_delete = [one for one in to_delete if one is not holder]
    outcome = stored.outcome + off_site.delete(repository, to_delete)
    if backup.with_quorum:
        newest = newest_of_each_history([*earlier, backup], backup.cluster_id)
        note_upload(setup.service, repository.shown, backup.name, newest)
    return replace(outcome, values={"repository": repository.shown}), earlier


def _expected_deletions(earlier: Sequence[Backup], backup: Backup, revision: int, retention: Retention) -> list[str]:
    """Predict the deletions in check mode.

    Without the new snapshot its history is not known, so the newest history that it could continue is assumed.
    """
    alike = [one for one in earlier if (one.cluster_id, one.with_quorum) == (backup.cluster_id, backup.with_quorum)]
    newest = next((history[0] for history in histories(alike) if history[0].revision <= revision), None)
    if not newest or not newest.marks:
        return []
    return retention.outdated(displaceable(earlier, replace(newest, name=backup.name)))


def _deletions(path: str, names: Sequence[str]) -> Outcome:
    place, new = os.path.split(path)
    return Outcome(
        notes=(f"These older backups in {place} go: {', '.join(names)}.",) if names else (),
        diffs=(Diff(place, "".join(f"{name}\n" for name in names), f"{new}\n"),),
        values={"pruned": [os.path.join(place, name) for name in names]},
    )


def _new_history_warnings(earlier: Sequence[Backup], backup: Backup) -> tuple[str, ...]:
    """Only the first backup of a new history gives this warning."""
    if not backup.with_quorum or not backup.marks:
        return ()
    before = {one.name for one in newest_of_each_history(earlier, backup.cluster_id)}
    after = {one.name for one in newest_of_each_history([*earlier, backup], backup.cluster_id)}
    is_new_history = bool(before) and before <= after and backup.name in after
    if not is_new_history:
        return ()
    return (
        f"The cluster's data has not grown out of the backup {', '.join(sorted(before))}, as after a wipe or a restore "
        "by hand. That backup and those before it are kept. Run quorate.etcd.status.",
    )
