"""The table from each operation's type to its handler."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from ..._base.dispatch import HandlerTable
from ..._base.outcome import Outcome
from ..._model.operations.base import Operation
from .context import Context

HANDLERS: HandlerTable[Context, Outcome] = HandlerTable()
handles = HANDLERS.handles


def handler_of(kind: type[Operation]) -> Callable[[Context, Any], Outcome]:
    """A file of handlers enters the table when it is loaded. It has the name of the file that holds its operations."""
    importlib.import_module(f"..{kind.__module__.rpartition('.')[2]}", __package__)
    return HANDLERS.handlers[kind]
