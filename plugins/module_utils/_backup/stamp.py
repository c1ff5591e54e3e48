"""The file in a member's data directory that remembers its host's backups. It is a stored format.

It is lost, copied and reverted along with the data. So it shows that the history has changed even where the new data
looks like a later state of the old.

The stamp, `member/quorate-backups.json` in the data directory, is JSON with `format` 1. It has the `member_id`, a
`token`, the `count` of backups, and the random words of the `recent` ones.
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
from .._etcd_api.snapshots.snapshot_folder import publish
from .._model.backups.backups import Backup
from .._model.backups.history import Stamp, remembers
from .._model.node import Data

FORMAT = 1
_FILE = "member/quorate-backups.json"
_RECENT = 16


def read_stamp(data: Data) -> Stamp:
    """If the file is missing or belongs to another member, return a stamp that records no backup."""
    with suppress(QuorateError, ValueError, KeyError, TypeError):
        stored = json.loads(read_optional(f"{data.path}/{_FILE}") or "")
        if stored["member_id"] == data.member_id:
            return Stamp(data.member_id, stored["token"], int(stored["count"]), tuple(stored["recent"]))
    return Stamp(data.member_id)


def stamp_for_new_backup(data: Data, earlier: Iterable[Backup]) -> Stamp | None:
    """Return None if the directory cannot be written, because a full disk must not prevent a backup."""
    note_forgotten(data, earlier)
    before = read_stamp(data)
    recent = (_random_word(), *before.recent)[:_RECENT]
    stamp = Stamp(data.member_id, before.token or _random_word(), before.count + 1, recent)
    return stamp if _write(data, stamp) else None


def note_forgotten(data: Data, backups: Iterable[Backup]) -> None:
    """Change the token of a directory that was reverted, so that it differs from that of the backups it has lost."""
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
