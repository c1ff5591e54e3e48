"""Reading the JSON files that the collection keeps on a host. Each has the number of its format."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, TypeVar

from .errors import QuorateError

T = TypeVar("T")


class DamagedError(QuorateError):
    pass


def parse_stored(path: str, text: str, newest_format: int, build: Callable[[dict[str, Any]], T]) -> T:
    """`build` gets the file's content without the number of its format."""
    try:
        stored = json.loads(text)
        if stored.pop("format") > newest_format:
            raise QuorateError(f"{path} was written by a newer quorate.etcd. Upgrade the collection.")
        return build(stored)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise DamagedError(f"{path} is damaged ({error!r}).") from None
