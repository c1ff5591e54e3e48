"""What a backup says of itself, as the tags of a restic snapshot. So one call lists all backups with their facts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.errors import QuorateError
from .._model.backups import Backup, backup_named
from . import control_plane_tags

FORMAT = 1
# Every backup has this tag, and nothing else in the repository is listed or deleted.
OURS = "quorate.etcd"


def kind_tags(backup: Backup) -> list[str]:
    """The tags of the backups that this one may displace."""
    return [OURS, f"cluster={backup.cluster_id}", f"quorum={'yes' if backup.with_quorum else 'no'}"]


def name_tag(backup: Backup) -> str:
    return f"name={backup.name}"


def tags_of(backup: Backup) -> list[str]:
    facts: dict[str, Sequence[object]] = {
        "format": [FORMAT],
        "revision": [backup.revision],
        "keys": [] if backup.keys is None else [backup.keys],
        "version": [backup.version],
        "size": [backup.size],
        "sha256": [backup.sha256],
        "member": backup.member_names,
        "client-url": backup.client_urls,
        "ca": backup.cas,
        "ca-key": backup.ca_keys,
        **control_plane_tags.facts_of(backup),
    }
    # restic splits a tag at a comma.
    more = (f"{key}={value}" for key, values in facts.items() for value in values if "," not in str(value))
    return [*kind_tags(backup), name_tag(backup), *more]


def backup_from(snapshot: Mapping[str, Any]) -> Backup | None:
    """None where somebody has taken its tags apart."""
    facts: dict[str, list[str]] = {}
    for key, _, value in (tag.partition("=") for tag in snapshot.get("tags") or ()):
        facts.setdefault(key, []).append(value)
    try:
        if int(facts["format"][0]) > FORMAT:
            raise QuorateError("The repository holds backups of a newer quorate.etcd. Upgrade the collection.")
        named = backup_named(facts["name"][0])
        return named and replace(
            control_plane_tags.with_facts(named, facts),
            size=int(facts["size"][0]),
            revision=int(facts["revision"][0]),
            version=facts["version"][0],
            member_names=tuple(facts.get("member", ())),
            client_urls=tuple(facts.get("client-url", ())),
            restic_id=snapshot["id"],
            sha256=facts["sha256"][0],
            keys=int(facts["keys"][0]) if "keys" in facts else None,
            cas=tuple(facts.get("ca", ())),
            ca_keys=tuple(facts.get("ca-key", ())),
        )
    except (KeyError, ValueError):
        return None
