"""What a backup says of itself, as the tags of a restic snapshot. So one call lists all backups with their facts.

A backup in a repository is a restic snapshot. It contains the etcd snapshot, `ca.crt`, `peer-ca.crt` if the peers have
a different CA, and the CA keys that were next to these files. It has the tags `quorate.etcd` and `format=1`. It also
has these tags in the form `KEY=value`: `cluster`, `quorum`, `name`, `revision`, `keys`, `version`, `size`, `sha256`,
`member`, `client-url`, `ca` and `ca-key`. A newer format is refused. These tags are optional: `peer-url`, `auth` and
`accounts`, and for its history `history`, `sample`, `oldest-keys` and `stamp`. For Kubernetes, `data` and
`encrypted-with`. A backup that has the folder `control-plane` also has `control-plane-host`, `control-plane-read`,
`encryption-config`, `signing-key` and `known-key`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.errors import QuorateError
from .._model.backups.backups import Backup, backup_named
from .._model.backups.history import HistoryMarks, Sample, Stamp
from . import control_plane_tags

FORMAT = 1
# Every backup has this tag, and nothing else in the repository is listed or deleted.
OURS = "quorate.etcd"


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
        "peer-url": backup.peer_urls,
        "auth": [] if backup.auth_enabled is None else [_yes_or_no(backup.auth_enabled)],
        "accounts": [backup.accounts] if backup.accounts else [],
        **(_facts_of(backup.marks) if backup.marks else {}),
        **control_plane_tags.facts_of(backup),
    }
    tags = [OURS, f"cluster={backup.cluster_id}", f"quorum={_yes_or_no(backup.with_quorum)}", f"name={backup.name}"]
    for key, values in facts.items():
        # restic splits a tag at a comma.
        tags += [f"{key}={value}" for value in values if "," not in str(value)]
    return tags


def backup_from(snapshot: Mapping[str, Any]) -> Backup | None:
    """Return None if a tag is missing or malformed, as after somebody has edited the tags."""
    facts: dict[str, list[str]] = {}
    for key, dummy, value in (tag.partition("=") for tag in snapshot.get("tags") or ()):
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
            peer_urls=tuple(facts.get("peer-url", ())),
            auth_enabled=facts["auth"] == ["yes"] if "auth" in facts else None,
            accounts=facts.get("accounts", [""])[0],
            marks=_marks_from(facts) if "history" in facts else None,
        )
    except (KeyError, ValueError, TypeError):
        return None


def _yes_or_no(value: bool) -> str:
    return "yes" if value else "no"


def _facts_of(marks: HistoryMarks) -> dict[str, Sequence[object]]:
    stamp = marks.stamp
    return {
        "history": [f"{marks.index}:{marks.term}:{marks.compacting}:{marks.compacted}"],
        "sample": [f"{sample.revision}:{sample.sub_revision}:{sample.digest}" for sample in marks.samples],
        "oldest-keys": [":".join(marks.oldest_keys)] if marks.oldest_keys else [],
        "stamp": [":".join((stamp.member_id, stamp.token, str(stamp.count), *stamp.recent))] if stamp else [],
    }


def _marks_from(facts: Mapping[str, Sequence[str]]) -> HistoryMarks:
    index, term, compacting, compacted = map(int, facts["history"][0].split(":"))
    samples = []
    for text in facts.get("sample", ()):
        revision, sub_revision, digest = text.split(":")
        samples.append(Sample(int(revision), int(sub_revision), digest))
    stamp = None
    if "stamp" in facts:
        member_id, token, count, *recent = facts["stamp"][0].split(":")
        stamp = Stamp(member_id, token, int(count), tuple(recent))
    oldest_keys = tuple(facts["oldest-keys"][0].split(":")) if "oldest-keys" in facts else ()
    return HistoryMarks(
        int(facts["revision"][0]), index, term, compacting, compacted, tuple(sorted(samples)), oldest_keys, stamp
    )
