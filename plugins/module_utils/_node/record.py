"""The small record that members keep of what cannot be observed: removals, and restores and rotations under way."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from .._errors import QuorateError
from .._plain import to_plain
from .._text.files import read_text, write_file

FOLDER = "/var/lib/quorate-etcd"
FORMAT = 1


@dataclass(frozen=True)
class Removal:
    id: str
    name: str
    # The inventory host, where the member had one.
    host: str
    peer_urls: tuple[str, ...] = ()
    client_urls: tuple[str, ...] = ()


@dataclass(frozen=True)
class Restore:
    # The snapshot's SHA-256, or "survivor".
    source: str
    # What etcd_restore_confirm said.
    replaces: str
    token: str
    # The host that starts the new cluster.
    founder: str
    # The API servers that the restore stops, and so has to start.
    apiservers: tuple[str, ...] = ()
    finished: bool = False


@dataclass(frozen=True)
class Rotation:
    # SHA-256 fingerprints of the CAs that go.
    old: tuple[str, ...]
    # The CA that comes, as PEM text.
    new: str
    # spreading, trusted (by every member), finishing or finished
    phase: str = "spreading"


@dataclass(frozen=True)
class Record:
    cluster_id: str = ""
    # Among copies of one cluster's record the highest serial counts, as a host may have been down for a change.
    serial: int = 0
    removals: tuple[Removal, ...] = ()
    restore: Restore | None = None
    rotation: Rotation | None = None


def record_path(service: str) -> str:
    return f"{FOLDER}/{service}.json"


def read_record(service: str) -> Record:
    path = record_path(service)
    try:
        with open(path, "rb"):
            stored = json.loads(read_text(path))
        if stored["format"] > FORMAT:
            raise QuorateError(f"{path} was written by a newer quorate.etcd. Upgrade the collection.")
        return record_from(stored)
    except (FileNotFoundError, PermissionError):
        return Record()
    except (ValueError, KeyError, TypeError) as error:
        raise QuorateError(
            f"{path} is damaged ({error!r}). Move it away: the next run copies it from another member."
        ) from None


def record_from(stored: dict[str, Any]) -> Record:
    def build(kind: Any, fields: dict[str, Any] | None) -> Any:
        return fields and kind(**{key: tuple(item) if isinstance(item, list) else item for key, item in fields.items()})

    return Record(
        stored["cluster_id"],
        stored["serial"],
        tuple(build(Removal, removal) for removal in stored["removals"]),
        build(Restore, stored["restore"]),
        build(Rotation, stored["rotation"]),
    )


def write_record(service: str, record: Record) -> bool:
    text = json.dumps({"format": FORMAT, **to_plain(record)}, indent=2) + "\n"
    return write_file(record_path(service), text, mode=0o644)
