"""The small part of protobuf that is needed for etcd's log and for a few of its calls."""

from __future__ import annotations

from collections.abc import Iterator

# These are the wire types. A field's tag has the type in its lowest three bits, and the field's number above them.
_VARINT = 0
_LENGTH_DELIMITED = 2


def fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    """Yield each field's number and value. Raise ValueError for a cut-off number or an unknown wire type."""
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        value, at = _varint(message, at)
        number = tag >> 3
        wire_type = tag & 7
        if wire_type == _VARINT:
            yield number, value
        elif wire_type == _LENGTH_DELIMITED:
            yield number, message[at : at + value]
            at += value
        else:
            raise ValueError("unknown wire type")


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, start + index + 1
    raise ValueError("unfinished number")


def encoded(number: int, value: int | bytes) -> bytes:
    """One field of a message."""
    if isinstance(value, bytes):
        return _as_varint(number << 3 | _LENGTH_DELIMITED) + _as_varint(len(value)) + value
    return _as_varint(number << 3 | _VARINT) + _as_varint(value)


def _as_varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _as_varint(value >> 7)
