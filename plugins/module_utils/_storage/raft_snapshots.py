"""A member's .snap files. They hold no v3 key, but etcd starts from the newest, and they name the voters."""

from __future__ import annotations

import glob
import os
import re
from typing import Any, NamedTuple

from .._base import protobuf
from . import crc32c
from .disk import read_at, size_of_file

_NAME = re.compile(r"[0-9a-f]{16}-([0-9a-f]{16})\.snap(\.broken)?")
# Only a v2 store with many keys makes a larger file, which is then taken to be sound.
_LARGEST_CHECKED = 16 << 20
# These are protobuf field numbers.
_FILE_CRC = 1
_FILE_DATA = 2
_SNAPSHOT_METADATA = 2
_METADATA_MEMBERS = 1
_MEMBERS_VOTER = 1


class RaftSnapshot(NamedTuple):
    path: str
    # The index of the last entry that it covers.
    last_index: int
    is_sound: bool
    voters: tuple[int, ...] = ()


def raft_snapshots(folder: str) -> list[RaftSnapshot]:
    """The newest comes first. Those that etcd has renamed, because it could not read them, are included."""
    found = []
    for path in glob.glob(f"{glob.escape(folder)}/*.snap*"):
        named = _NAME.fullmatch(os.path.basename(path))
        if named:
            index = int(named.group(1), 16)
            found.append(RaftSnapshot(path, index, False) if named.group(2) else _read(path, index))
    return sorted(found, key=lambda snapshot: snapshot.last_index, reverse=True)


def _read(path: str, index: int) -> RaftSnapshot:
    with open(path, "rb") as file:
        size = size_of_file(file)
        if size > _LARGEST_CHECKED:
            return RaftSnapshot(path, index, True)
        content = read_at(file, 0, size)
    try:
        outer = _fields(content)
        if crc32c.update(0, outer[_FILE_DATA]) != outer[_FILE_CRC]:
            return RaftSnapshot(path, index, False)
        members = _fields(_fields(outer[_FILE_DATA])[_SNAPSHOT_METADATA])[_METADATA_MEMBERS]
        voters = tuple(int(value) for number, value in protobuf.fields(members) if number == _MEMBERS_VOTER)
    except (ValueError, KeyError, TypeError):
        return RaftSnapshot(path, index, False)
    return RaftSnapshot(path, index, True, voters)


def _fields(message: bytes) -> dict[int, Any]:
    return dict(protobuf.fields(message))
