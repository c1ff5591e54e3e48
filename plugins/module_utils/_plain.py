"""Dataclasses to and from the plain data that crosses between a host and the controller."""

from __future__ import annotations

import dataclasses
import functools
import sys
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

T = TypeVar("T")


def to_plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {item.name: to_plain(getattr(value, item.name)) for item in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [to_plain(item) for item in value]
    return value


def from_plain(kind: type[T], data: Any) -> T:
    """Rebuild a dataclass. Only the controller calls this, so `X | None` is resolved here for Python 3.9."""
    return typing.cast(T, _build(kind, data))


def _build(kind: Any, data: Any) -> Any:
    if data is None:
        return None
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is tuple:
        return tuple(_build(arguments[0], item) for item in data)
    if origin is dict:
        return {str(key): _build(arguments[1], item) for key, item in data.items()}
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        return kind(**{name: _build(hint, data[name]) for name, hint in _hints(kind).items() if name in data})
    return data


@functools.lru_cache(maxsize=None)
def _hints(kind: type) -> dict[str, Any]:
    scope = vars(sys.modules[kind.__module__])
    return {item.name: eval(str(item.type).replace(" | None", ""), scope) for item in dataclasses.fields(kind)}
