"""Backups in a restic repository: storing one, listing them, and getting one back."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._base.errors import QuorateError
from .._base.files import write_file
from .._base.outcome import Outcome
from .._etcd_api import snapshot_folder
from .._etcd_api.connect import connect
from .._etcd_api.snapshot_file import verified_sha256
from .._model.backups import Backup, backup_named, newest_first
from .._model.connection import Connection
from . import authority, restic, tags
from .folder import described
from .restic import Repository, ResticError

# etcd walks its whole index for a count.
_COUNT_SECONDS = 60


def list_repository(repository: Repository, *, create: bool = False, skip_unreadable: bool = False) -> list[Backup]:
    """The newest first."""
    snapshots = restic.snapshots(repository, tags.OURS, create=create, skip_unreadable=skip_unreadable)
    return newest_first(filter(None, map(tags.backup_from, snapshots)))


def store(
    repository: Repository, snapshot: Mapping[str, Any], keep: int, connection: Connection, settings: Mapping[str, str]
) -> Outcome:
    """Put a snapshot that `take_snapshot` has verified into the repository, with the CA that `settings` name."""
    path = snapshot["path"]
    backup = described(backup_named(os.path.basename(path)) or Backup(os.path.basename(path)), path)
    backup = replace(backup, sha256=snapshot["sha256"], keys=_count_keys(connection, backup.revision))
    try:
        restic.install_restic()
        earlier = list_repository(repository, create=True, skip_unreadable=True)
        files = authority.ca_files(settings)
        cas = authority.fingerprints(files)
        if cas and not authority.key_names(files):
            files.update(authority.earlier_keys(repository, earlier, cas))
        backup = replace(backup, cas=cas, ca_keys=authority.key_names(files))
        _upload(repository, backup, files)
    except (QuorateError, OSError) as error:
        raise QuorateError(f"The snapshot {path} is good and is kept, but it is not stored off-site. {error}") from None
    warnings = _let_older_ones_go(repository, backup, keep)
    if cas and not backup.ca_keys:
        warnings += (
            "This member does not have the CA's key, so the backup lacks it. Keep that key yourself: a restore on new "
            "hosts needs it in etcd_ca_key, or else no old client can connect.",
        )
    return Outcome(True, (f"Stored it in {repository.shown}.",), warnings)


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


def _count_keys(connection: Connection, revision: int) -> int | None:
    """What a drill has to find. None where the revision has been compacted since the snapshot."""
    for endpoint in connection.endpoints if revision else ():
        with suppress(QuorateError), connect(replace(connection, timeout=_COUNT_SECONDS), endpoint) as client:
            return client.count(serializable=True, revision=revision)
    return None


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
            for broken in list_repository(repository, skip_unreadable=True) if error.is_incomplete else ():
                if broken.name == backup.name:
                    restic.change(repository, ["forget", broken.restic_id])
            raise


def _let_older_ones_go(repository: Repository, backup: Backup, keep: int) -> tuple[str, ...]:
    """The new backup competes only with its own kind, and stays even if the clock went back."""
    choice = [f"--tag={','.join(tags.kind_tags(backup))}", "--group-by=host"]
    policy = [f"--keep-last={keep}", f"--keep-tag={tags.name_tag(backup)}"]
    try:
        restic.change(repository, ["forget", *choice, *policy, "--prune"])
    except ResticError as error:
        return (f"The backup is stored, but older ones could not be deleted. {error}",)
    return ()
