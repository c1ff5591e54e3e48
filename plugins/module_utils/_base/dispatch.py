"""A table from a type to the function that handles its instances."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, TypeVar

C = TypeVar("C")
R = TypeVar("R")
T = TypeVar("T")


class HandlerTable(Generic[C, R]):
    """Each handler takes a context `C` and the instance, and returns an `R`."""

    def __init__(self) -> None:
        self.handlers: dict[type, Callable[[C, Any], R]] = {}

    def handles(self, kind: type[T]) -> Callable[[Callable[[C, T], R]], Callable[[C, T], R]]:
        """A decorator. mypy checks that the function takes this very type."""

        def enter(handler: Callable[[C, T], R]) -> Callable[[C, T], R]:
            if kind in self.handlers:
                raise TypeError(f"{kind.__name__} has a handler already.")
            self.handlers[kind] = handler
            return handler

        return enter
