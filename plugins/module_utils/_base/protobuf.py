"""The small part of protobuf that is needed for etcd's log and for a few of its calls."""

from __future__ import annotations

from collections.abc import Iterator

# These are the wire types. A field's tag has the type in its lowest three bits, and the field's number above them.
_VARINT = 0
_LENGTH_DELIMITED = 2
# A group in a regular expression that matches one number.
NUMBER = rb"([\x80-\xff]{0,9}[\x00-\x7f])"
# Most numbers of 32 bits have this many digits.
_DIGITS_OF_A_CRC = 5


def fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    """Yield each field's number and value. Raise ValueError for a cut-off number or an unknown wire type."""
    at = 0
    while at < len(message):
        tag, at = varint(message, at)
        value, at = varint(message, at)
        number = tag >> 3
        wire_type = tag & 7
        if wire_type == _VARINT:
            yield number, value
        elif wire_type == _LENGTH_DELIMITED:
            yield number, message[at : at + value]
            at += value
        else:
            raise ValueError("unknown wire type")


def varint(data: bytes, start: int = 0) -> tuple[int, int]:
    """The number at `start`, and the place after it."""
    value = 0
    shift = 0
    for byte in data[start : start + 10]:
        start += 1
        if byte < 0x80:
            return value | byte << shift, start
        value |= (byte & 0x7F) << shift
        shift += 7
    raise ValueError("unfinished number")


def number_in(digits: bytes) -> int:
    """The value of a match of NUMBER. A log has several in each record, so this checks nothing."""
    if len(digits) == _DIGITS_OF_A_CRC:
        first, second, third, fourth, fifth = digits
        return (first - 128) + (second - 128) * 128 + (third - 128) * 128**2 + (fourth - 128) * 128**3 + fifth * 128**4
    value = 0
    for digit in digits[::-1]:
        value = value * 128 + digit % 128
    return value


def encoded_head(number: int, size: int) -> bytes:
    """What stands before the content of a field that has this many bytes."""
    return as_varint(number << 3 | _LENGTH_DELIMITED) + as_varint(size)


def encoded(number: int, value: int | bytes) -> bytes:
    """One field of a message."""
    if isinstance(value, bytes):
        return encoded_head(number, len(value)) + value
    return as_varint(number << 3 | _VARINT) + as_varint(value)


def as_varint(value: int) -> bytes:
    digits = bytearray()
    while value >= 0x80:
        digits.append(value & 0x7F | 0x80)
        value >>= 7
    digits.append(value)
    return bytes(digits)
