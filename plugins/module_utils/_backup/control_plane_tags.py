"""The tags in which a backup says what its data needs, and which of the control plane's files it holds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote, unquote

from .._model.backups.backups import Backup
from .._model.backups.control_plane_files import ControlPlaneFiles, DataNeeds


def facts_of(backup: Backup) -> dict[str, Sequence[object]]:
    """Each tag's values. Paths are percent-encoded, as restic splits a tag at a comma."""
    files = backup.control_plane_files
    facts: dict[str, Sequence[object]] = {
        "data": ["kubernetes"] if backup.needs.is_kubernetes else [],
        "encrypted-with": backup.needs.encrypted_with,
    }
    if files:
        facts["control-plane-host"] = [quote(files.host)]
        facts["control-plane-read"] = [files.read]
        facts["encryption-config"] = [quote(files.encryption_config)] if files.encryption_config else []
        facts["signing-key"] = [quote(files.signing_key)] if files.signing_key else []
        facts["known-key"] = files.known_keys
    return facts


def with_facts(backup: Backup, facts: Mapping[str, Sequence[str]]) -> Backup:
    """A backup of an earlier release has none of these tags."""

    def text(key: str) -> str:
        return unquote(next(iter(facts.get(key, ())), ""))

    backup = replace(backup, needs=DataNeeds(text("data") == "kubernetes", tuple(facts.get("encrypted-with", ()))))
    if not text("control-plane-read").isdecimal():
        return backup
    files = ControlPlaneFiles(
        host=text("control-plane-host"),
        read=int(text("control-plane-read")),
        encryption_config=text("encryption-config"),
        signing_key=text("signing-key"),
        known_keys=tuple(facts.get("known-key", ())),
    )
    return replace(backup, control_plane_files=files)
