"""One whole backup, the same by hand and on the schedule: a verified snapshot, and its copy in the repository."""

from __future__ import annotations

import os
from dataclasses import replace

from .._base.outcome import Outcome
from .._etcd_api.snapshot import take_snapshot
from .._model.connection import Connection
from .._model.setup import Setup, in_force
from . import off_site
from .restic import Repository
from .schedule_files import note_upload


def take_backup(
    connection: Connection,
    setup: Setup,
    repository: Repository | None,
    *,
    folder: str,
    keep: int,
    cluster_id: str,
    member_id: str,
    allow_v2_loss: bool,
) -> Outcome:
    """Its values are those of `take_snapshot`, and the `repository`."""
    taken = take_snapshot(
        connection, folder=folder, keep=keep, cluster_id=cluster_id, member_id=member_id, allow_v2_loss=allow_v2_loss
    )
    if not repository:
        return taken
    stored = off_site.store(repository, taken.values, keep, connection, in_force(setup))
    if taken.values["with_quorum"]:
        note_upload(setup.service, repository.shown, os.path.basename(taken.values["path"]))
    return taken + replace(stored, values={"repository": repository.shown})
