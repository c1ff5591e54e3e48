"""The states of the data in which deleted keys are sought, the cheapest first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from ..._base.errors import QuorateError
from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ..._etcd_api.snapshots.snapshot_file import add_checksum, verified_sha256
from ..._member.host.image_programs import etcd_program
from ..._member.salvage.mend import write_empty
from ..._member.salvage.roll_forward import RollForward
from ..._model.backups.backups import Backup, newest_first
from ..._model.backups.history import contradicts
from ..._storage import wal
from ..._storage.bolt import BoltFile
from ..rebuilding import Rebuilding

# Each is read whole, and may have to be downloaded first.
_MOST_BACKUPS = 3


class Sources(ExitStack):
    """Use it in a `with` block. `saved` are the saved histories, with the present state first."""

    def __init__(self, saved: Sequence[Backup], rebuilding: Rebuilding) -> None:
        super().__init__()
        self.databases: list[BoltFile] = []
        self.notes: list[str] = []
        self.lacks_log = False
        self._present = saved[0]
        self._saved = saved
        self._rebuilding = rebuilding

    def deepen(self) -> Iterator[None]:
        """Add a source at each step, until the caller has found enough."""
        for saved in filter(self._is_of_this_history, self._saved):
            self._open(saved.path)
        compacted = min(saved.marks.compacting for saved in self._saved if saved.marks)
        self.notes.append(f"The live history is saved in {self._present.path}.")
        yield
        if not compacted:
            return
        self.notes.append(f"It is compacted up to the revision {compacted}.")
        backups = [one for one in newest_first(self._rebuilding.old_files.backups) if self._is_of_this_history(one)]
        start = self._roll_forward(backups)
        older = [backup for backup in backups if backup.revision < start][:_MOST_BACKUPS]
        if not self.lacks_log:
            yield
        for backup in older:
            self._add_backup(backup)
        if older or self.lacks_log:
            yield

    def _roll_forward(self, backups: Sequence[Backup]) -> int:
        """Begin as early as a log reaches. Return the revision from which the history is whole."""
        rebuilding = self._rebuilding
        logs = rebuilding.log_folders()
        first_index = min(filter(None, map(wal.first_index, logs.values())), default=0)
        in_reach = [backup for backup in backups if backup.marks and backup.marks.index + 1 >= first_index]
        starts: list[Backup | None] = [*([None] if first_index == 1 else []), *reversed(in_reach)]
        target = f"{rebuilding.scratch}/rolled-forward.db"
        for backup in starts:
            name = f"The backup {backup.name}" if backup else "The log from the cluster's first write"
            try:
                snapshot = rebuilding.snapshot_of(backup) if backup else self._empty_snapshot()
                binary = etcd_program(rebuilding.setup)
                rolling = RollForward(snapshot, logs, self._present.path, binary, rebuilding.wait)
                if not backup and not rolling.lineage.starts_empty:
                    continue
                end = rolling.to_the_end(target, keep_history=True)
            except QuorateError as error:
                self.notes.append(f"{name} cannot be rolled forward: {error}")
                continue
            self._open(target)
            self.notes.append(f"{name} is rolled forward to the revision {min(end.revision, self._present.revision)}.")
            self.lacks_log = not rolling.has_every_entry
            return rolling.start.revision
        self.lacks_log = True
        self.notes.append("The log does not reach back to a backup, so keys that were made and deleted since are lost.")
        return self._present.revision

    def _add_backup(self, backup: Backup) -> None:
        try:
            snapshot = self._rebuilding.snapshot_of(backup)
            verified_sha256(snapshot)
        except QuorateError as error:
            self.notes.append(f"The backup {backup.name} cannot be used: {error}")
            return
        self._open(snapshot)
        self.notes.append(f"The backup {backup.name} has the revision {snapshot_facts(snapshot).revision}.")

    def _empty_snapshot(self) -> str:
        path = f"{self._rebuilding.scratch}/empty.db"
        write_empty(path)
        add_checksum(path)
        return path

    def _is_of_this_history(self, backup: Backup) -> bool:
        present = self._present.marks
        return bool(backup.marks and present and not contradicts(backup.marks, present))

    def _open(self, path: str) -> None:
        self.databases.append(BoltFile(self.enter_context(open(path, "rb"))))  # noqa: SIM115
