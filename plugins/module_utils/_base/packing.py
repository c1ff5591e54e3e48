"""Dataclasses as one line of text, for the way between a host and the controller, and from task to task.

Ansible copies and marks one string far faster than a tree, and never templates what is in it. The text names the class
of each object, so reading it needs no annotations, which Python 3.8 cannot resolve. Both ends run the same release, so
this is no stored format.
"""

from __future__ import annotations

import dataclasses
import functools
import importlib
import json
from collections.abc import Mapping
from enum import Enum
from typing import Any, TypeVar

T = TypeVar("T")

# The package `plugins`. Classes are named from here, and nothing outside it is ever loaded.
_ROOT = __name__.rsplit(".", 3)[0]
_DICTIONARY = ""


def pack(value: Any) -> str:
    return json.dumps(_encoded(value), separators=(",", ":"))


def unpack(kind: type[T], text: str) -> T:
    """What `pack` was given, with a tuple for each list."""
    value = _decoded(json.loads(str(text)))
    if not isinstance(value, kind):
        raise TypeError(f"The text holds a {type(value).__name__}, not a {kind.__name__}.")
    return value


def _encoded(value: Any) -> Any:
    """Each JSON object has one key, which says what its value is. So no user's key can pass for a class."""
    if dataclasses.is_dataclass(value):
        return {_label(value): {item.name: _encoded(getattr(value, item.name)) for item in dataclasses.fields(value)}}
    if isinstance(value, Enum):
        return {_label(value): {"value": value.value}}
    if isinstance(value, Mapping):
        return {_DICTIONARY: {str(key): _encoded(item) for key, item in value.items()}}
    if isinstance(value, (list, tuple)):
        return [_encoded(item) for item in value]
    return value


def _label(value: Any) -> str:
    return f"{type(value).__module__[len(_ROOT) + 1 :]}.{type(value).__name__}"


def _decoded(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(map(_decoded, data))
    if not isinstance(data, dict):
        return data
    ((label, content),) = data.items()
    entries = {key: _decoded(item) for key, item in content.items()}
    return entries if label == _DICTIONARY else _class_of(label)(**entries)


@functools.lru_cache(maxsize=None)
def _class_of(label: str) -> type:
    module, dummy, name = label.rpartition(".")
    kind = getattr(importlib.import_module(f"{_ROOT}.{module}"), name)
    is_ours = isinstance(kind, type) and kind.__module__ == f"{_ROOT}.{module}"
    if not is_ours or not (dataclasses.is_dataclass(kind) or issubclass(kind, Enum)):
        raise TypeError(f"{label} is no dataclass or enum of this collection.")
    return kind
