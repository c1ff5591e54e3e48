"""The backups in a host's folder, and the notes that are kept beside them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.files import read_optional, write_file
from .._etcd_api.snapshots.snapshot_facts import snapshot_facts
from .._model.backups.backups import Backup, backup_named
from .._model.versions import dotted, minor
from . import tags

# For each backup, this subfolder has what its file cannot tell. A note holds the same tags as a repository does.
_NOTES = ".quorate"


def list_folder(folder: str) -> list[Backup]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    named = (backup_named(name) for name in names if name.endswith(".db"))
    found = []
    for backup in filter(None, named):
        path = os.path.join(folder, backup.name)
        # A run that has just taken a newer one may delete it.
        with suppress(OSError):
            found.append(_noted(path) or described(backup, path))
    return found


def described(backup: Backup, path: str) -> Backup:
    """Return the backup with the facts that are read from its snapshot file."""
    facts = snapshot_facts(path)
    return replace(
        backup,
        path=path,
        size=os.path.getsize(path),
        revision=facts.revision,
        version=dotted(minor(facts.version)),
        member_names=tuple(member.label for member in facts.members),
        client_urls=tuple(url for member in facts.members for url in member.client_urls),
        peer_urls=tuple(url for member in facts.members for url in member.peer_urls),
        marks=facts.marks,
        auth_enabled=facts.auth_enabled if facts.marks else None,
        accounts=facts.accounts,
    )


def write_note(backup: Backup) -> None:
    """A failure is ignored, because the backup is good without its note."""
    with suppress(QuorateError, OSError):
        os.makedirs(os.path.dirname(_note_path(backup.path)), 0o700, exist_ok=True)
        write_file(_note_path(backup.path), json.dumps({"tags": tags.tags_of(backup)}) + "\n", mode=0o600)


def delete(paths: Iterable[str]) -> None:
    for path in paths:
        for file in (path, _note_path(path)):
            with suppress(FileNotFoundError):
                os.unlink(file)


def _noted(path: str) -> Backup | None:
    """Read the backup from its note. Return None if there is no note, or if the file's name or size has changed."""
    try:
        backup = tags.backup_from({"id": "", **json.loads(read_optional(_note_path(path)) or "")})
    except (QuorateError, ValueError, TypeError, AttributeError):
        return None
    if not backup or (backup.name, backup.size) != (os.path.basename(path), os.path.getsize(path)):
        return None
    return replace(backup, path=path)


def _note_path(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, _NOTES, f"{name}.json")
