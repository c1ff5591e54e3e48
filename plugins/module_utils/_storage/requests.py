"""Telling what kind of request a log entry holds. What a request does to the data, only etcd decides."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from .._base import protobuf
from .wal_records import RaftEntry

# A v3 request is a message with a header, and with one field whose number is its kind.
PUT = 4
DELETE = 5
TRANSACTION = 6
COMPACTION = 7
LEASE_GRANT = 8
LEASE_REVOKE = 9
ALARM = 10
LEASE_CHECKPOINT = 11
# These turn authentication on and off, and change users and roles.
ACCOUNT_CHANGES = frozenset({1000, 1011, 1100, 1101, 1103, 1104, 1105, 1200, 1201, 1203, 1204})
# Every request that changes what a snapshot holds, apart from the members and the cluster's version.
CHANGES = frozenset({PUT, DELETE, TRANSACTION, COMPACTION, LEASE_GRANT, LEASE_REVOKE, ALARM, LEASE_CHECKPOINT})
CHANGES |= ACCOUNT_CHANGES
OTHER = 0

_HAS_LENGTH = 2
_HEADER = 100
_PUT_KEY = 1
_PUT_VALUE = 2
_LEASE_ID = 1


def kind_of(entry: RaftEntry) -> int:
    """One of CHANGES, or else OTHER."""
    content = entry.content
    if entry.changes_members or not content:
        return OTHER
    # etcd writes the fields in the order of their numbers, so the kind of most requests is in their first byte.
    if content[0] & 7 == _HAS_LENGTH and content[0] >> 3 in CHANGES and content[0] < 0x80:
        return content[0] >> 3
    return request_in(entry)[0]


def request_in(entry: RaftEntry) -> tuple[int, bytes]:
    """The kind, which is one of CHANGES or else OTHER, and the request's own message."""
    fields = {} if entry.changes_members else _fields(entry.content)
    if _HEADER in fields:
        for number, value in fields.items():
            if number in CHANGES:
                return number, value
    return OTHER, b""


def as_put(key: bytes, value: bytes) -> bytes:
    """These bytes are in every request that puts this value, alone or in a transaction."""
    return protobuf.encoded(_PUT_KEY, key) + (protobuf.encoded(_PUT_VALUE, value) if value else b"")


def is_plain_put(kind: int, message: bytes) -> bool:
    """Whether it has a key, a value and nothing more. Only an alarm or authentication can make such a put fail."""
    return kind == PUT and set(_fields(message)) == {_PUT_KEY, _PUT_VALUE}


def lease_of(message: bytes) -> int:
    return int(_fields(message).get(_LEASE_ID, 0))


def _fields(message: bytes) -> dict[int, Any]:
    with suppress(ValueError):
        return dict(protobuf.fields(message))
    return {}
