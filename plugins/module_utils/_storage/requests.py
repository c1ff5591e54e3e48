"""Telling what kind of request a log entry holds. What a request does to the data, only etcd decides."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .._base import protobuf
from .wal_records import RaftEntry

# A v3 request is a message with a header, and with one field whose number is its kind.
HEADER = 100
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
# It stands for the value of a put with `ignore_value`, which keeps the one that the key has.
KEPT_VALUE = b"\0the value that the key has"

_HAS_LENGTH = 2
_PUT_KEY = 1
_PUT_VALUE = 2
_PUT_IGNORES_VALUE = 5
_LEASE_ID = 1
# A transaction has operations for success and for failure. Each is a message with one field, as a request is.
_BRANCHES = (2, 3)
_KINDS_OF_OPERATIONS = {2: PUT, 4: TRANSACTION}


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
    if HEADER in fields:
        for number, value in fields.items():
            if number in CHANGES:
                return number, value
    return OTHER, b""


def is_v2_request(entry: RaftEntry) -> bool:
    """Only a v3 request has a header."""
    return bool(entry.content) and not entry.changes_members and HEADER not in _fields(entry.content)


def as_put(key: bytes, value: bytes) -> bytes:
    """These bytes are in every request that puts this value, alone or in a transaction."""
    return protobuf.encoded(_PUT_KEY, key) + (protobuf.encoded(_PUT_VALUE, value) if value else b"")


def puts_in(entry: RaftEntry) -> Iterator[tuple[bytes, bytes]]:
    """The key and the value of every put that it asks for, whether etcd has carried that out or not."""
    waiting = [request_in(entry)]
    while waiting:
        kind, message = waiting.pop()
        if kind == PUT:
            put = _fields(message)
            yield put.get(_PUT_KEY, b""), KEPT_VALUE if put.get(_PUT_IGNORES_VALUE) else put.get(_PUT_VALUE, b"")
        elif kind == TRANSACTION:
            waiting += _operations_of(message)


def is_plain_put(kind: int, message: bytes) -> bool:
    """Whether it has a key, a value and nothing more. Only an alarm or authentication can make such a put fail."""
    return kind == PUT and set(_fields(message)) == {_PUT_KEY, _PUT_VALUE}


def lease_of(message: bytes) -> int:
    return int(_fields(message).get(_LEASE_ID, 0))


def _operations_of(transaction: bytes) -> Iterator[tuple[int, bytes]]:
    with suppress(ValueError):
        for number, operation in protobuf.fields(transaction):
            if number in _BRANCHES and isinstance(operation, bytes):
                for kind, message in _fields(operation).items():
                    yield _KINDS_OF_OPERATIONS.get(kind, OTHER), message


def _fields(message: bytes) -> dict[int, Any]:
    with suppress(ValueError):
        return dict(protobuf.fields(message))
    return {}
