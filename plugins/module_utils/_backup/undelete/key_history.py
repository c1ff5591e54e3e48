"""What has happened to the selected keys, pieced together from several states of the data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..._base.errors import QuorateError
from ..._model.kubernetes.stored_keys import key_of_namespace, object_key
from ..._model.undelete import Selection
from ..._storage.bolt import BoltFile
from ..._storage.database_check import compaction_of, revision_of
from ..._storage.writes import StoredWrite, place_of, readable_writes

# Each takes about 200 bytes of memory.
MOST_WRITES = 300_000


class KeyWrite(NamedTuple):
    """A put with no value in memory, or a deletion."""

    revision: int
    # Where a put's value lies. None for a deletion.
    database: BoltFile | None = None
    has_lease: bool = False
    # For a deletion that is only inferred: the last revision at which the key is known to have been there.
    last_seen: int = 0


class KeyHistory:
    def __init__(self, selection: Selection, databases: Iterable[BoltFile]) -> None:
        """The databases are of one history. The one with the highest revision is the present state."""
        self.selection = selection
        self.writes: dict[bytes, list[KeyWrite]] = {}
        self._prefixes = tuple(prefix.encode() for prefix in selection.prefixes)
        self._namespace = f"/{selection.namespace}".encode()
        self._count = 0
        self._revision = 0
        states = [(compaction_of(database), revision_of(database), database) for database in databases]
        # A state has every write since its compaction, so those that reach back furthest are read first.
        for compacted, revision, database in sorted(states, key=lambda state: state[:2]):
            if revision > self._revision:
                self._add(database, compacted)
                self._revision = revision

    def is_present(self, key: bytes) -> bool:
        return key in self.writes and self.writes[key][-1].database is not None

    def value_of(self, key: bytes, put: KeyWrite) -> bytes:
        found = readable_writes(put.database, place_of(put.revision)) if put.database else iter(())
        return next(write.value for write in found if write.key == key and write.is_put)

    def _add(self, database: BoltFile, compacted: int) -> None:
        has_gap = compacted > self._revision
        # The keys that this state still had when it was compacted.
        kept: set[bytes] = set()
        for write in readable_writes(database, b"" if has_gap else place_of(self._revision + 1)):
            if has_gap and write.revision > compacted:
                self._infer_deletions(kept, compacted)
                has_gap = False
            if not self._is_selected(write.key):
                continue
            if has_gap and not write.is_put:
                # The compaction has dropped what the key was before, and has left this.
                kept.discard(write.key)
                continue
            if has_gap:
                kept.add(write.key)
            if write.revision > self._revision:
                self._note(write, database)
        if has_gap:
            self._infer_deletions(kept, compacted)

    def _note(self, write: StoredWrite, database: BoltFile) -> None:
        self._count += 1
        if self._count > MOST_WRITES:
            raise QuorateError(f"The selected keys have more than {MOST_WRITES} writes. Give longer prefixes.")
        noted = KeyWrite(write.revision, database, bool(write.lease)) if write.is_put else KeyWrite(write.revision)
        self.writes.setdefault(write.key, []).append(noted)

    def _infer_deletions(self, kept: set[bytes], compacted: int) -> None:
        for key, writes in self.writes.items():
            if key not in kept and writes[-1].database:
                writes.append(KeyWrite(compacted, last_seen=self._revision))

    def _is_selected(self, key: bytes) -> bool:
        namespace = self.selection.namespace
        if not namespace:
            return key.startswith(self._prefixes)
        if self._namespace not in key:
            return False
        text = key.decode(errors="replace")
        parsed = object_key(text)
        return text == key_of_namespace(namespace) or bool(parsed and parsed.namespace == namespace)
