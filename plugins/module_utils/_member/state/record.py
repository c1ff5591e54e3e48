"""Reading and writing the members' record on this host.

The record, `/var/lib/quorate-etcd/SERVICE.json`, is JSON with `format` 1 or 2. It holds the removals, and the phase of
a restore or a CA rotation. During a restore, the optional key `replaced` holds the old cluster's record, and
`restore_start` the old members, their settings and the run's variables. Its `revision` stays afterwards. The optional
key `accepted_resets` names the newest backup of each history that was given up, and `earlier_clusters` the clusters
that earlier restores have replaced. During a move to TLS, the optional key `tls_move` holds its `phase`, and whether it
began with `plain_peers` and `plain_clients`. The optional key `keys_left` names the removed hosts whose keys were not
seen deleted, with the CAs that were trusted then. The optional key `address_move` has each moved member's `id`,
`address`, `old_addresses` and `old_client_urls`, and stays once it is `finished`. The optional key `downgrade` has the
`origin` and the `target` of an unfinished one. If the members' copies differ, the one with the highest `serial` is
used. A newer format is refused. Format 2 has the same keys. It is written if an optional key is set, other than a
finished move, `downgrade` or `earlier_clusters`, or if a rotation is being cancelled or replaces an expired CA, so that
releases before 2.0.0 refuse what they would misread. Their backup timer reads the record too, so a host gets the
current `backup.pyz` before such a record.
"""

from __future__ import annotations

import json
from typing import Any

from ..._base.errors import QuorateError
from ..._base.files import read_text, write_file
from ..._base.folders import STATE_FOLDER
from ..._base.plain import to_plain
from ..._base.stored import DamagedError, parse_stored
from ..._model.record import (
    AddressMove,
    Downgrade,
    KeysLeft,
    MovedMember,
    OldMember,
    Record,
    Removal,
    Restore,
    RestoreStart,
    Rotation,
    RotationPhase,
    TlsMove,
    TlsMovePhase,
)

NEWEST_FORMAT = 2
_OPTIONAL = (
    "replaced",
    "tls_move",
    "restore_start",
    "accepted_resets",
    "keys_left",
    "address_move",
    "earlier_clusters",
    "downgrade",
)


def record_path(service: str) -> str:
    return f"{STATE_FOLDER}/{service}.json"


def read_record(service: str) -> Record:
    path = record_path(service)
    try:
        with open(path, "rb"):
            return parse_stored(path, read_text(path), NEWEST_FORMAT, _record_from)
    except (FileNotFoundError, PermissionError):
        return Record()
    except DamagedError as error:
        raise QuorateError(f"{error} Move it away: the next run copies it from another member.") from None


def _build(kind: Any, fields: dict[str, Any] | None) -> Any:
    return fields and kind(**{key: tuple(item) if isinstance(item, list) else item for key, item in fields.items()})


def _record_from(stored: dict[str, Any]) -> Record:
    address_move = None
    if stored.get("address_move"):
        members = tuple(_build(MovedMember, member) for member in stored["address_move"]["members"])
        address_move = AddressMove(members, stored["address_move"]["finished"])

    return Record(
        stored["cluster_id"],
        stored["serial"],
        tuple(_build(Removal, removal) for removal in stored["removals"]),
        _build(Restore, stored["restore"]),
        _rotation_from(stored["rotation"]) if stored["rotation"] else None,
        _record_from(stored["replaced"]) if stored.get("replaced") else None,
        _tls_move_from(stored["tls_move"]) if stored.get("tls_move") else None,
        _start_from(stored["restore_start"]) if stored.get("restore_start") else None,
        tuple(stored.get("accepted_resets", ())),
        tuple(_build(KeysLeft, left) for left in stored.get("keys_left", ())),
        address_move,
        tuple(stored.get("earlier_clusters", ())),
        _build(Downgrade, stored.get("downgrade")),
    )


def _rotation_from(stored: dict[str, Any]) -> Rotation:
    return Rotation(tuple(stored["old"]), stored["new"], RotationPhase(stored["phase"]))


def _tls_move_from(stored: dict[str, Any]) -> TlsMove:
    return TlsMove(**{**stored, "phase": TlsMovePhase(stored["phase"])})


def _start_from(stored: dict[str, Any]) -> RestoreStart:
    members = [OldMember(**member) for member in stored["members"]]
    start: RestoreStart = _build(RestoreStart, {**stored, "members": members})
    return start


def write_record(service: str, record: Record) -> bool:
    content = {key: value for key, value in to_plain(record).items() if value or key not in _OPTIONAL}
    text = json.dumps({"format": record.format, **content}, indent=2) + "\n"
    return write_file(record_path(service), text, mode=0o644)
