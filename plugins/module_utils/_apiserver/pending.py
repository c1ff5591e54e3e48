"""The record of a rollout that has not been seen to succeed. It holds the old files, for a later run to put back."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Sequence
from urllib.parse import quote

from .._errors import QuorateError
from .._text.files import FileEdit, read_optional, write_file
from .site import Site

FOLDER = "/var/lib/quorate-etcd/kube-apiserver"
_FORMAT = 1


def _path(site: Site) -> str:
    return os.path.join(FOLDER, quote(site.unit or site.manifest or site.path, safe="")[-200:] + ".json")


def exists(site: Site) -> bool:
    return os.path.exists(_path(site))


def begin(site: Site, edits: Sequence[FileEdit] = ()) -> tuple[FileEdit, ...]:
    """Record `edits` before they are made. Returns the way back to the last files that were seen to work."""
    earlier = {edit.path: edit for edit in _earlier(site)}
    merged = dict(earlier)
    for edit in edits:
        merged[edit.path] = FileEdit(edit.path, earlier.get(edit.path, edit).before, edit.after)
    files = [[edit.path, edit.before, edit.after] for edit in merged.values()]
    write_file(_path(site), json.dumps({"format": _FORMAT, "files": files}), mode=0o600)
    return tuple(edit for edit in merged.values() if edit.before != edit.after)


def _earlier(site: Site) -> list[FileEdit]:
    """A file that somebody has changed since is theirs, and is not taken back."""
    try:
        record = json.loads(read_optional(_path(site)) or "{}")
        edits = [FileEdit(*item) for item in record["files"]] if record["format"] == _FORMAT else []
        return [edit for edit in edits if read_optional(edit.path) == edit.after]
    except (QuorateError, ValueError, KeyError, TypeError):
        return []


def end(site: Site) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(_path(site))
