"""The backups in a host's folder."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from .._etcd_api.snapshot_facts import snapshot_facts
from .._model.backups import Backup, backup_named, worth_listing
from .._model.versions import dotted, minor


def list_folder(folder: str, wanted: Collection[str]) -> tuple[Backup, ...]:
    names = os.listdir(folder) if os.path.isdir(folder) else []
    named = (backup_named(name) for name in names if name.endswith(".db"))
    found = []
    for backup in worth_listing(filter(None, named), wanted):
        # A run that has just taken a newer one may delete it.
        with suppress(OSError):
            found.append(described(backup, os.path.join(folder, backup.name)))
    return tuple(found)


def described(backup: Backup, path: str) -> Backup:
    """With what the snapshot's file tells."""
    facts = snapshot_facts(path)
    return replace(
        backup,
        path=path,
        size=os.path.getsize(path),
        revision=facts.revision,
        version=dotted(minor(facts.version)),
        member_names=tuple(member.label for member in facts.members),
        client_urls=tuple(url for member in facts.members for url in member.client_urls),
    )
