"""Searching a snapshot's bytes for the values of a Kubernetes API server, and the keys that encrypt them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._apiserver.key_files import key_label
from .._model.backups.control_plane_files import DataNeeds

_CHUNK = 1 << 20
# A mark and what stands before it fit into this, so none is lost between two chunks.
_OVERLAP = 512
# Every tag of a backup is read at every listing.
_MOST_KEYS = 32
# Kubernetes' values begin with one of these: in protobuf, or encrypted.
_MARK = re.compile(rb"k8s(?:\x00|:enc:([a-z]{1,16}):v\d:([^:\x00-\x1f]{1,253}):)")
_ENCRYPTED = re.compile(rb"k8s:enc:([a-z]{1,16}):v\d:([^:\x00-\x1f]{1,253}):")
# etcd stores a value as field 5 of a protobuf message, after its length. This tells a mark from text that quotes one.
_BEFORE_VALUE = re.compile(rb"\x2a[\x80-\xff]{0,4}[\x01-\x7f]\Z")
_BEFORE_LENGTH = 6


def data_needs(path: str) -> DataNeeds:
    """It reads the file once, and holds one chunk of it in memory."""
    is_kubernetes = False
    keys: set[tuple[bytes, bytes]] = set()
    for chunk in _chunks(path):
        is_kubernetes = is_kubernetes or any(_begins_value(found) for found in _MARK.finditer(chunk))
        if not is_kubernetes:
            continue
        for found in _ENCRYPTED.finditer(chunk):
            provider, name = found.groups()
            key = (provider, name)
            if key not in keys and len(keys) < _MOST_KEYS and _begins_value(found):
                keys.add(key)
    labels = (key_label(provider.decode(), name.decode(errors="replace")) for provider, name in keys)
    return DataNeeds(is_kubernetes, tuple(sorted(labels)))


def _chunks(path: str) -> Iterator[bytes]:
    with open(path, "rb") as file:
        chunk = b""
        for more in iter(lambda: file.read(_CHUNK), b""):
            chunk = chunk[-_OVERLAP:] + more
            yield chunk


def _begins_value(found: re.Match[bytes]) -> bool:
    return bool(_BEFORE_VALUE.search(found.string, max(found.start() - _BEFORE_LENGTH, 0), found.start()))
