"""The file in a member's data directory that remembers its host's backups. It is a stored format.

It is lost, copied and reverted along with the data. So it shows that the history has changed even where the new data
looks like a later state of the old.
"""

from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.files import read_optional
from .._etcd_api.snapshot_folder import publish
from .._model.backups import Backup
from .._model.history import Stamp, remembers
from .._model.node import Data

FORMAT = 1
_FILE = "member/quorate-backups.json"
_RECENT = 16


def read_stamp(data: Data) -> Stamp:
    """A directory without the file, or with another member's, remembers no backup."""
    with suppress(QuorateError, ValueError, KeyError, TypeError):
        stored = json.loads(read_optional(f"{data.path}/{_FILE}") or "")
        if stored["member_id"] == data.member_id:
            return Stamp(data.member_id, stored["token"], int(stored["count"]), tuple(stored["recent"]))
    return Stamp(data.member_id)


def stamp_for_new_backup(data: Data, earlier: Iterable[Backup]) -> Stamp | None:
    """None where the directory cannot be written. A full disk is no reason to take no backup."""
    note_forgotten(data, earlier)
    before = read_stamp(data)
    recent = (_random_word(), *before.recent)[:_RECENT]
    stamp = Stamp(data.member_id, before.token or _random_word(), before.count + 1, recent)
    return stamp if _write(data, stamp) else None


def note_forgotten(data: Data, backups: Iterable[Backup]) -> None:
    """A directory that was reverted still has the token of the backups that it has forgotten. It gets another."""
    stamp = read_stamp(data)
    earlier = (backup.marks.stamp for backup in backups if backup.marks)
    if any(one and one.token == stamp.token and not remembers(stamp, one) for one in earlier):
        _write(data, replace(stamp, token=_random_word()))


def _write(data: Data, stamp: Stamp) -> bool:
    """etcd's user owns the folder, so a link in the file's place is replaced and not followed."""
    path = f"{data.path}/{_FILE}"
    try:
        with tempfile.TemporaryDirectory(prefix=".quorate-", dir=os.path.dirname(path)) as private:
            with open(f"{private}/new", "x", encoding="utf-8") as file:
                json.dump({"format": FORMAT, **vars(stamp)}, file)
            publish(f"{private}/new", path)
    except OSError:
        return False
    return True


def _random_word() -> str:
    return os.urandom(3).hex()
