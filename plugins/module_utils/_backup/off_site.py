"""Backups in a restic repository: storing one, listing them, and getting one back."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .._base.errors import QuorateError
from .._base.files import write_file
from .._base.outcome import Outcome
from .._etcd_api.snapshots import snapshot_folder
from .._etcd_api.snapshots.snapshot_file import verified_sha256
from .._model.backups.backups import Backup, newest_first
from . import authority, restic, tags
from .control_plane_files import add_control_plane_files
from .restic import Repository, ResticError


class StoredBackup(NamedTuple):
    # The backup, updated with what the repository's copy holds beside the snapshot.
    backup: Backup
    # What the repository held before, the newest first.
    earlier: list[Backup]
    outcome: Outcome


def list_repository(repository: Repository, *, create: bool = False, skip_unreadable: bool = False) -> list[Backup]:
    """List the backups, the newest first."""
    snapshots = restic.snapshots(repository, tags.OURS, create=create, skip_unreadable=skip_unreadable)
    return newest_first(filter(None, map(tags.backup_from, snapshots)))


def store(repository: Repository, backup: Backup, settings: Mapping[str, str]) -> StoredBackup:
    """Put a verified backup into the repository, with the CA that `settings` name."""
    path = backup.path
    try:
        restic.install_restic()
        earlier = list_repository(repository, create=True, skip_unreadable=True)
        files = authority.ca_files(settings)
        cas = authority.fingerprints(files)
        if cas and not authority.key_names(files):
            files.update(authority.earlier_keys(repository, earlier, cas))
        backup = replace(backup, cas=cas, ca_keys=authority.key_names(files))
        added = add_control_plane_files(repository, backup, earlier, settings)
        _upload(repository, added.backup, {**files, **added.files})
    except (QuorateError, OSError) as error:
        raise QuorateError(f"The snapshot {path} is good and is kept, but it is not stored off-site. {error}") from None
    warnings = added.warnings
    if cas and not backup.ca_keys:
        warnings += (
            "This member does not have the CA's key, so the backup lacks it. Keep that key yourself: a restore on new "
            "hosts needs it in etcd_ca_key, or else no old client can connect.",
        )
    return StoredBackup(added.backup, earlier, Outcome(True, (f"Stored it in {repository.shown}.",), warnings))


def delete(repository: Repository, backups: Sequence[Backup]) -> Outcome:
    if not backups:
        return Outcome()
    try:
        restic.change(repository, ["forget", "--prune", *(backup.restic_id for backup in backups)])
    except ResticError as error:
        return Outcome(warnings=(f"The backup is stored, but older ones could not be deleted. {error}",))
    names = ", ".join(backup.name for backup in backups)
    return Outcome(True, (f"Deleted these older backups from {repository.shown}: {names}.",))


def with_marks_from(in_folder: Iterable[Backup], in_repository: Iterable[Backup]) -> list[Backup]:
    """Release 1.1.0 stored no marks of a backup's history. Its file in the folder still tells them."""
    files = {backup.name: backup for backup in in_folder}
    found = []
    for backup in in_repository:
        file = files.get(backup.name)
        if file and not backup.marks and file.revision == backup.revision:
            backup = replace(backup, marks=file.marks, auth_enabled=file.auth_enabled, accounts=file.accounts)
        found.append(backup)
    return found


def download(repository: Repository, backup: Backup, path: str) -> None:
    """Write the backup's snapshot to a private folder."""
    restic.install_restic()
    with open(path, "wb") as file:
        restic.dump(repository, backup.restic_id, backup.name, file)
    try:
        digest = verified_sha256(path)
    except QuorateError as error:
        raise QuorateError(str(error).replace(path, f"{backup.name} in {repository.shown}")) from None
    if digest != backup.sha256:
        raise QuorateError(f"{backup.name} in {repository.shown} is not the file that was stored. Use another backup.")


def _upload(repository: Repository, backup: Backup, files: Mapping[str, bytes]) -> None:
    with snapshot_folder.partial_file(os.path.dirname(backup.path)) as partial:
        private = os.path.dirname(partial)
        for name, content in files.items():
            write_file(f"{private}/{name}", content, mode=0o600)
        labels = [f"--host=etcd-{backup.cluster_id}", *(f"--tag={tag}" for tag in tags.tags_of(backup))]
        try:
            # With relative paths, all files lie at the top of restic's snapshot.
            restic.change(repository, ["backup", *labels, "--", f"../{backup.name}", *files], cwd=private)
        except ResticError as error:
            if error.is_incomplete:
                _forget_incomplete(repository, backup)
            raise


def _forget_incomplete(repository: Repository, backup: Backup) -> None:
    """restic stores a snapshot even if it could not read a file, and that would pass for a good backup."""
    for stored in list_repository(repository, skip_unreadable=True):
        if stored.name == backup.name:
            restic.change(repository, ["forget", stored.restic_id])
