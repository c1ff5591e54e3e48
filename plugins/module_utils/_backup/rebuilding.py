"""Making the snapshot that a restore begins with: from a backup, from the members' files, or from both."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace

from .._base.errors import QuorateError
from .._etcd_api.snapshots.snapshot_facts import snapshot_facts
from .._member.data.datadir import log_folder
from .._member.host.image_programs import etcd_program
from .._member.salvage.lent_log import unpack_lent_logs
from .._member.salvage.materials import Materials
from .._member.salvage.rebuild import rebuild
from .._member.salvage.roll_forward import OutOfReachError, RollForward
from .._model.backups.backups import Backup
from .._model.node import Data
from .._model.salvage.old_files import LATEST_REVISION, OldFiles
from .._model.salvage.rebuilt import Rebuilt
from .._model.salvage.recipes import BaseKind
from .._model.setup import Setup
from .._storage.bolt import BoltFile
from .._storage.key_counts import count_by_prefix
from .off_site import download
from .schedule_files import repository_to_use


@dataclass(frozen=True)
class Rebuilding:
    """Every copy goes into the folder `scratch`, which the caller deletes."""

    setup: Setup
    # This host's own data of the cluster. It need not exist.
    data: Data
    old_files: OldFiles
    secrets: Mapping[str, str]
    scratch: str
    wait: float

    def snapshot_of(self, backup: Backup) -> str:
        repository = repository_to_use(self.setup.service, self.secrets)
        if not (backup.restic_id and repository):
            return backup.path
        download(repository, backup, f"{self.scratch}/{backup.name}")
        return f"{self.scratch}/{backup.name}"

    def log_folders(self) -> dict[str, str]:
        """By their hosts, this one first. Call it once."""
        own = {self.old_files.host: log_folder(self.data)} if self.old_files.host else {}
        return {**own, **unpack_lent_logs(self.old_files.lent_logs, self.scratch, self.secrets.get("log_password", ""))}

    def from_old_files(self, target: str) -> Rebuilt:
        failures = []
        backups = []
        for backup in self.old_files.backups:
            try:
                backups.append(replace(backup, path=self.snapshot_of(backup)))
            except QuorateError as error:
                failures.append(f"The backup {backup.name} cannot be used: {error}")
        with Materials(self.data, self.log_folders(), backups, self.scratch) as materials:
            materials.failures += failures
            materials.gather()
            return rebuild(materials, target, binary=etcd_program(self.setup), wait=self.wait)

    def rolled_forward(self, snapshot: str, revision: int, target: str) -> Rebuilt:
        database = f"{self.data.path}/member/snap/db"
        witness = database if self.old_files.host and os.path.isfile(database) else ""
        try:
            rolling = RollForward(snapshot, self.log_folders(), witness, etcd_program(self.setup), self.wait)
            end = rolling.to_the_end(target) if revision == LATEST_REVISION else rolling.to_revision(revision, target)
            if revision == LATEST_REVISION and not rolling.has_every_entry:
                raise rolling.out_of_reach(end)
        except OutOfReachError as error:
            return Rebuilt((str(error),))
        with open(target, "rb") as file:
            counts = count_by_prefix(BoltFile(file))
        return Rebuilt(
            kind=BaseKind.BACKUP,
            reach=end.index,
            worth=end.index,
            log_hosts=tuple(dict.fromkeys(one.host for one in rolling.pieces if one.piece.first <= end.index)),
            revision=end.revision,
            keys=counts.keys,
            largest_prefixes=counts.largest_prefixes,
            auth_enabled=snapshot_facts(target).auth_enabled,
        )
