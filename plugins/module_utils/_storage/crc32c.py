"""CRC-32C, the checksum of etcd's log and of its .snap files. Python's standard library has none.

A loop over the bytes would take a minute for a log of usual size. So this file uses that a CRC is the remainder of a
division of polynomials, in which adding is XOR, and lets Python's long integers do most of the work.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable
from functools import lru_cache

_POLYNOMIAL = 0x82F63B78
_ALL_ONES = 0xFFFFFFFF
_REGISTER = struct.Struct("<I")
# The CRC's polynomial divides x^209 + x^144 + x^54 + x^39 + x^14 + 1, and also each power of two of that. So a block
# can be dropped from the front of a message if it is added to the blocks that lie this far behind it.
_FOLD_DISTANCES = (65, 155, 170, 195, 209)
_KEPT_BLOCKS = _FOLD_DISTANCES[-1]
_SMALLEST_BLOCK = 8


def update(crc: int, data: bytes) -> int:
    """The CRC of a message that has had this CRC so far, and goes on with `data`. That of no message is 0."""
    register = crc ^ _ALL_ONES
    if len(data) >= 4 * _KEPT_BLOCKS * _SMALLEST_BLOCK:
        data = _folded(_with_register(register, data))
        register = 0
    return _shift_in(register, data) ^ _ALL_ONES


def are_all_right(steps: Iterable[tuple[int, bytes, int]]) -> bool:
    """Whether `update(before, data) == after` for each step. This is much faster than asking for each one."""
    # With its own CRC at its end a message leaves no remainder, and neither does a row of such messages.
    row = bytearray()
    for before, data, after in steps:
        start = len(row)
        row += data
        row += _REGISTER.pack(after ^ _ALL_ONES)
        _REGISTER.pack_into(row, start, _REGISTER.unpack_from(row, start)[0] ^ before ^ _ALL_ONES)
    return _shift_in(0, _folded(row)) == 0


def with_other_start(after: int, rest: int, old: tuple[int, bytes], new: tuple[int, bytes]) -> int:
    """The CRC after a message whose start is replaced. Each start is given with the CRC before it.

    The last `rest` bytes stay, and are not read. So damage in them still shows afterwards.
    """
    difference = _shift_in(old[0] ^ _ALL_ONES, old[1]) ^ _shift_in(new[0] ^ _ALL_ONES, new[1])
    for lowest, second, third, highest in _tables_for(rest):
        low_half = lowest[difference & 0xFF] ^ second[difference >> 8 & 0xFF]
        difference = low_half ^ third[difference >> 16 & 0xFF] ^ highest[difference >> 24]
    return after ^ difference


@lru_cache(maxsize=4096)
def _tables_for(zeros: int) -> list[list[list[int]]]:
    return [_zero_tables(power) for power in range(zeros.bit_length()) if zeros >> power & 1]


def _with_register(register: int, data: bytes) -> bytes:
    return (int.from_bytes(data[:4], "little") ^ register).to_bytes(4, "little") + data[4:]


def _folded(data: bytes | bytearray) -> bytes:
    """A short message that leaves the same remainder."""
    first, second, third, fourth, fifth = _FOLD_DISTANCES
    while len(data) >= 4 * _KEPT_BLOCKS * _SMALLEST_BLOCK:
        size = 1 << ((len(data) // (4 * _KEPT_BLOCKS)).bit_length() - 1)
        view = memoryview(data)
        # The first block is filled up with zeros in front, which change no remainder.
        odd = len(data) % size
        blocks = [int.from_bytes(bytes(size - odd) + view[:odd], "little")]
        blocks += (int.from_bytes(view[start : start + size], "little") for start in range(odd, len(view), size))
        for number in range(len(blocks) - _KEPT_BLOCKS):
            block = blocks[number]
            blocks[number + first] ^= block
            blocks[number + second] ^= block
            blocks[number + third] ^= block
            blocks[number + fourth] ^= block
            blocks[number + fifth] ^= block
        data = b"".join(block.to_bytes(size, "little") for block in blocks[-_KEPT_BLOCKS:])
    return bytes(data)


def _shift_in(register: int, data: bytes) -> int:
    table = _byte_table()
    for byte in data:
        register = table[register & 0xFF ^ byte] ^ register >> 8
    return register


@lru_cache(maxsize=None)
def _byte_table() -> list[int]:
    table = []
    for register in range(256):
        for dummy in range(8):
            register = register >> 1 ^ (_POLYNOMIAL if register & 1 else 0)
        table.append(register)
    return table


def _after_zeros(register: int, power: int) -> int:
    """The register after 2 ** power bytes of zero."""
    lowest, second, third, highest = _zero_tables(power)
    low_half = lowest[register & 0xFF] ^ second[register >> 8 & 0xFF]
    return low_half ^ third[register >> 16 & 0xFF] ^ highest[register >> 24]


@lru_cache(maxsize=None)
def _zero_tables(power: int) -> list[list[int]]:
    """For each of the register's four bytes, what each of its values turns into."""

    def after_zeros(register: int) -> int:
        if power == 0:
            return _shift_in(register, b"\0")
        return _after_zeros(_after_zeros(register, power - 1), power - 1)

    return [[after_zeros(value << shift) for value in range(256)] for shift in (0, 8, 16, 24)]
