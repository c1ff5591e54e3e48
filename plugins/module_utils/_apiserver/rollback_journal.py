"""The journal of a rollout that has not been seen to succeed. It holds the old files, for a later run to put back.

The rollback journal, `/var/lib/quorate-etcd/kube-apiserver/NAME.json`, exists from an edit until the server is ready
again. NAME is the unit's name or the manifest's path, percent-encoded. The file is JSON with `format` 1. Its key
`files` lists each file's path, old text and new text. The server's etcd CA file is among them if it changes.
"""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Sequence
from urllib.parse import quote

from .._base.errors import QuorateError
from .._base.files import FileEdit, read_optional, write_file
from .._base.folders import STATE_FOLDER
from .source.flag_source import FlagSource

FOLDER = f"{STATE_FOLDER}/kube-apiserver"
_FORMAT = 1


def _path(source: FlagSource) -> str:
    return os.path.join(FOLDER, quote(source.runtime.name if source.runtime else source.path, safe="")[-200:] + ".json")


def exists(source: FlagSource) -> bool:
    return os.path.exists(_path(source))


def begin(source: FlagSource, edits: Sequence[FileEdit] = ()) -> tuple[FileEdit, ...]:
    """Record `edits` before they are made. Returns the way back to the last files that were seen to work."""
    earlier = {edit.path: edit for edit in _earlier(source)}
    merged = dict(earlier)
    for edit in edits:
        merged[edit.path] = FileEdit(edit.path, earlier.get(edit.path, edit).before, edit.after)
    files = [[edit.path, edit.before, edit.after] for edit in merged.values()]
    write_file(_path(source), json.dumps({"format": _FORMAT, "files": files}), mode=0o600)
    return tuple(edit for edit in merged.values() if edit.before != edit.after)


def _earlier(source: FlagSource) -> list[FileEdit]:
    """A file that somebody has changed since is theirs, and is not taken back."""
    try:
        record = json.loads(read_optional(_path(source)) or "{}")
        edits = [FileEdit(*item) for item in record["files"]] if record["format"] == _FORMAT else []
        return [edit for edit in edits if read_optional(edit.path) == edit.after]
    except (QuorateError, ValueError, KeyError, TypeError):
        return []


def end(source: FlagSource) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(_path(source))
