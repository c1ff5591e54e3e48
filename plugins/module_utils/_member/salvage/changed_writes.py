"""Finding the writes that a disk has changed in a database. It has no checksums, but the log and a backup have."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterator

from ..._model.salvage.lineage import Lineage
from ..._storage import requests
from ..._storage.bolt import BoltFile
from ..._storage.wal_check import entries_of
from ..._storage.writes import StoredWrite, readable_writes

# Nothing says at which revision a log begins, and a client may have sent an old put again. So a put that the log
# lacks counts only after so many that it has. A longer row of those makes up for a few that it lacks close together.
_LOGGED_FOR_EACH_CHANGED = 8
_LONGEST_ROW = 64
_MOST_CHANGED = 10_000
# The logged puts are kept as one bit each, in this much memory.
_FILTER_BYTES = 1 << 23


def puts_not_in_log(database: BoltFile, index: int, lineage: Lineage) -> dict[bytes, int]:
    """The places and the revisions of the puts that the log should have. The database ends with the entry `index`."""
    pieces = [one.piece for one in lineage.up_to(index)]
    if not pieces:
        return {}
    logged = _PutFilter()
    for entry in entries_of(pieces):
        for key, value in requests.puts_in(entry):
            logged.add(key, value)
    changed: dict[bytes, int] = {}
    row = 0
    for write in readable_writes(database):
        if not write.is_put:
            continue
        if logged.has(write.key, write.value) or logged.has(write.key, requests.KEPT_VALUE):
            row = min(row + 1, _LONGEST_ROW)
        elif row < _LOGGED_FOR_EACH_CHANGED:
            row = 0
            changed.clear()
        else:
            row -= _LOGGED_FOR_EACH_CHANGED
            if len(changed) < _MOST_CHANGED:
                changed[write.place] = write.revision
    return changed


def correct_from_backup(database: BoltFile, path: str, backup: BoltFile) -> int:
    """Put the backup's bytes over each changed write in the database's file, and return the number of those.

    After a restore by hand, the two may share only their older writes. So a difference counts as damage only if a
    later put is the same in both. Damage keeps a write's size, so at another size the histories have parted.
    """
    corrected = 0
    # For each difference since the last equal put: the write's offset in the file, and its place.
    waiting: list[tuple[int, bytes]] = []
    with open(path, "r+b") as file:
        for write, original in _in_both(database, backup):
            if len(write.stored) != len(original.stored) or len(waiting) > _MOST_CHANGED:
                break
            if write.stored != original.stored:
                waiting.append((write.offset, write.place))
            elif write.is_put:
                for offset, place in waiting:
                    os.pwrite(file.fileno(), next(readable_writes(backup, place)).stored, offset)
                corrected += len(waiting)
                waiting.clear()
    return corrected


def _in_both(database: BoltFile, backup: BoltFile) -> Iterator[tuple[StoredWrite, StoredWrite]]:
    originals = readable_writes(backup)
    original = next(originals, None)
    for write in readable_writes(database):
        while original and original.place < write.place:
            original = next(originals, None)
        if not original:
            return
        if original.place == write.place:
            yield write, original


class _PutFilter:
    """It knows every put that was added. With a million of them, it also takes 1 in 67 others for known."""

    def __init__(self) -> None:
        self._bits = bytearray(_FILTER_BYTES)

    def add(self, key: bytes, value: bytes) -> None:
        byte, bit = self._place_of(key, value)
        self._bits[byte] |= 1 << bit

    def has(self, key: bytes, value: bytes) -> bool:
        byte, bit = self._place_of(key, value)
        return bool(self._bits[byte] & 1 << bit)

    @staticmethod
    def _place_of(key: bytes, value: bytes) -> tuple[int, int]:
        return divmod(zlib.crc32(value, zlib.crc32(key)) % (8 * _FILTER_BYTES), 8)
