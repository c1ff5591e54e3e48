"""The checksum of etcd's log, the writer of databases, counting keys, and reading from a failing disk."""

import errno
import os
import random
import tracemalloc

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.protobuf import as_varint, encoded, number_in, varint
from ansible_collections.quorate.etcd.plugins.module_utils._storage import crc32c, disk, key_counts, wal_records
from ansible_collections.quorate.etcd.plugins.module_utils._storage.bolt import BoltFile
from ansible_collections.quorate.etcd.plugins.module_utils._storage.bolt_writer import write_database


def crc_bit_by_bit(crc, data):
    crc ^= 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def test_the_crc_has_its_published_check_value():
    assert crc32c.update(0, b"123456789") == 0xE3069283


@pytest.mark.parametrize("size", [0, 1, 3, 4, 6687, 6688, 6689, 70_001])
def test_the_fast_ways_agree_with_the_definition(size):
    data = random.Random(size).randbytes(size)
    crc = crc_bit_by_bit(77, data)
    assert crc32c.update(77, data) == crc
    assert crc32c.are_all_right([(77, data, crc), (crc, b"x", crc_bit_by_bit(crc, b"x"))])
    assert not crc32c.are_all_right([(77, data, crc ^ 1), (crc ^ 1, b"x", crc_bit_by_bit(crc, b"x"))])
    after = crc_bit_by_bit(5, b"older" + data)
    assert crc32c.with_other_start(after, size, (5, b"older"), (9, b"another")) == crc_bit_by_bit(9, b"another" + data)


@pytest.mark.parametrize("count", [0, 1, 2, 101, 102, 103, 203, 10_400])
def test_a_written_database_reads_back(tmp_path, count):
    entries = [(b"%06d" % number, bytes([number % 256]) * (3000 if number % 50 else 9000)) for number in range(count)]
    write_database(tmp_path / "db", {b"one": iter(entries), b"another": [(b"key", b"")]})
    with open(tmp_path / "db", "rb") as file:
        assert list(BoltFile(file).bucket(b"one").items()) == entries
        assert BoltFile(file).bucket(b"another") == {b"key": b""}


def writes_of(changes):
    for revision, (key, is_put) in enumerate(changes, 2):
        place = revision.to_bytes(8, "big") + b"_" + bytes(8)
        put = encoded(2, 2) + encoded(3, revision) + encoded(4, 1)
        yield (place, encoded(1, key) + put) if is_put else (place + b"t", encoded(1, key))


@pytest.mark.parametrize("at_once", [3, 1000])
def test_keys_are_counted_by_prefix_in_any_number_of_passes(tmp_path, monkeypatch, at_once):
    monkeypatch.setattr(key_counts, "_WRITES_AT_ONCE", at_once)
    pods = [(b"/registry/pods/default/%d" % number, True) for number in range(5)]
    changes = [*pods, *pods, (pods[0][0], False), (b"\x1b[2J\n\xff/key", True)]
    write_database(tmp_path / "db", {b"key": writes_of(changes)})
    with open(tmp_path / "db", "rb") as file:
        counts = key_counts.count_by_prefix(BoltFile(file), lambda write: write.revision in (2, 11))
    assert [(one.text, one.keys) for one in counts.largest_prefixes] == [("/registry/pods/", 4), (r"\x1b[2J\n\xff/", 1)]
    assert (counts.keys, counts.marked, counts.first_marked) == (5, 1, ("/registry/pods/default/4",))


def test_a_page_that_the_disk_cannot_read_comes_as_zeros(tmp_path, monkeypatch):
    (tmp_path / "file").write_bytes(b"x" * 13_000)
    real = os.pread

    def failing(descriptor, size, offset):
        if offset < 8192 and offset + size > 4096:
            raise OSError(errno.EIO, "Input/output error")
        return real(descriptor, size, offset)

    monkeypatch.setattr(os, "pread", failing)
    with open(tmp_path / "file", "rb") as file:
        assert disk.read_at(file, 96, 20_000) == b"x" * 4000 + bytes(4096) + b"x" * 4808


def test_numbers_of_every_length_read_back():
    for value in (0, *((1 << bits) - less for bits in range(1, 64) for less in (0, 1))):
        assert varint(as_varint(value)) == (value, max(-(-value.bit_length() // 7), 1))
        assert number_in(as_varint(value)) == value


@pytest.mark.parametrize("sizes", [(1, 500, 5000, 3 << 20, 2), (490,) * 5000])
def test_records_are_read_across_blocks_and_a_damaged_length_takes_no_memory(tmp_path, sizes):
    segment = tmp_path / "segment"
    contents = [random.Random(size).randbytes(size) for size in sizes]
    frames = [wal_records.frame_of(wal_records.ENTRY, content, 7) for content in contents]
    with_wrong_length = (60 << 20).to_bytes(8, "little") + frames[0][8:]
    segment.write_bytes(b"".join((*frames, with_wrong_length)))
    with segment.open("r+b") as file:
        file.truncate(64 << 20)
        tracemalloc.start()
        found = [record.data for record in wal_records.unchecked_records(file)]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert found == contents and peak < 16 << 20
