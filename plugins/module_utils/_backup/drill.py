"""The drill: restoring a backup into a scratch folder, and asking an etcd that runs on it what it holds."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.outcome import Outcome
from .._etcd_api.client.connect import connect
from .._etcd_api.snapshots import snapshot_folder
from .._etcd_api.snapshots.snapshot_file import verified_sha256
from .._member.host.software import version_of
from .._member.restore.scratch_etcd import LONE_PEER_URL, NoStartError, ask_scratch_etcd
from .._member.restore.snapshot_restore import restore_snapshot
from .._model.backups.backups import Backup
from .._model.connection import Connection
from . import off_site
from .control_plane_files import drill_facts
from .restic import Repository

# etcd reads the whole database before it answers, on a disk that may be as slow as this many bytes a second.
_SLOWEST_DISK = 2**21
_COUNT_SECONDS = 60


def run_drill(backup: Backup, repository: Repository | None, binary: str, folder: str, wait: float) -> Outcome:
    """The backup is read from the repository, or else from its `path`. Nothing of the drill stays in `folder`."""
    is_new_folder = not os.path.exists(folder)
    started = time.monotonic()
    snapshot_folder.clear_leftovers(folder)
    snapshot_folder.check_space(folder, backup.size * (2 if repository else 1), "The drill")
    try:
        with snapshot_folder.partial_file(folder) as copy:
            if repository:
                off_site.download(repository, backup, copy)
            else:
                verified_sha256(backup.path)
            snapshot = copy if repository else backup.path
            revision, keys = _restore_and_ask(backup, snapshot, binary, copy, wait)
            control_plane = drill_facts(backup, snapshot)
    finally:
        with suppress(OSError):
            if is_new_folder:
                os.rmdir(folder)
    if revision < backup.revision or backup.keys not in (None, keys):
        expected = f"revision {backup.revision}" + ("" if backup.keys is None else f" and {backup.keys} keys")
        raise QuorateError(
            f"{backup.name} restores to revision {revision} with {keys} keys, and it should have {expected}. Do not "
            "rely on it: take a new backup, and verify that."
        )
    found = {"revision": backup.revision or revision, "keys": keys, "etcd_version": version_of(binary)}
    return Outcome(values={**found, **control_plane, "seconds": round(time.monotonic() - started, 1)})


def _restore_and_ask(backup: Backup, snapshot: str, binary: str, scratch: str, wait: float) -> tuple[int, int]:
    """Return the restored revision and the number of keys.

    The keys are counted at the backup's revision, because leases start to expire as soon as etcd runs.
    """
    data_dir = f"{scratch}.data"
    tools = os.path.dirname(binary)
    restore_snapshot(
        snapshot, data_dir, name="drill", peer_urls=[LONE_PEER_URL], token="drill", tools=tools, is_drill=True
    )

    def ask(connection: Connection) -> tuple[int, int]:
        with connect(replace(connection, timeout=_COUNT_SECONDS), connection.endpoints[0]) as client:
            revision = client.status().revision
            return revision, client.count(serializable=True, revision=min(backup.revision, revision))

    try:
        return ask_scratch_etcd(binary, data_dir, ["--name=drill"], ask, wait + backup.size / _SLOWEST_DISK)
    except NoStartError as error:
        raise QuorateError(
            f"etcd does not start on {backup.name}, so do not rely on it. Its log says: {error}"
        ) from None
