"""The little that is read of a Kubernetes object as etcd stores it: as protobuf, as JSON, or encrypted."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any, NamedTuple

from .._base import protobuf

_PROTOBUF_START = b"k8s\0"
# These are protobuf field numbers: of the envelope, of the object in it, and of that object's metadata.
_OBJECT = 2
_METADATA = 1
_DELETION_TIMESTAMP = 9
_OWNER_REFERENCES = 13


class ObjectMetadata(NamedTuple):
    is_being_deleted: bool
    has_owner: bool


def metadata_of(value: bytes) -> ObjectMetadata | None:
    """None for a value that is encrypted, or that is no object."""
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        if value.startswith(_PROTOBUF_START):
            fields = _fields(_fields(_fields(value[len(_PROTOBUF_START) :])[_OBJECT])[_METADATA])
            return ObjectMetadata(_DELETION_TIMESTAMP in fields, _OWNER_REFERENCES in fields)
        if value.startswith(b"{"):
            metadata = json.loads(value)["metadata"]
            return ObjectMetadata(bool(metadata.get("deletionTimestamp")), bool(metadata.get("ownerReferences")))
    return None


def _fields(message: bytes) -> dict[int, Any]:
    return dict(protobuf.fields(message))
