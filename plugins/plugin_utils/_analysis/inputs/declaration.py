"""What is declared about one variable of the roles."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple, TypeVar, cast

_Value = TypeVar("_Value")


class Kind(Enum):
    """The type of a variable. Each value is the name of that type in an annotation."""

    TEXT = "str"
    NUMBER = "int"
    BOOLEAN = "bool"
    LIST = "tuple"
    DICTIONARY = "dict"


class Form(NamedTuple):
    """A pattern that a whole text must match, and the words that say so in an error."""

    pattern: str
    wording: str


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Kind
    entry_points: tuple[str, ...]
    # These are paragraphs in Ansible's markup.
    description: tuple[str, ...]
    # The documentation shows this default, and shows none for None.
    default: Any = None
    choices: tuple[str, ...] = ()
    form: Form | None = None
    lowest: int = 0
    highest: int = 1_000_000
    # It gives a text, or each word of a list, its usual spelling before any check.
    tidy: Callable[[str], str] = str
    # Hosts may have different values. Any other variable counts for the whole run, and must be the same on all.
    per_host: bool = False
    # It is a text in `Options`, and may be given as a list as well.
    takes_list: bool = False


def declare(default: _Value, entry_points: tuple[str, ...], *description: str, **details: Any) -> _Value:
    """Make a field of `Options`. `details` are attributes of `Variable`.

    Give `shown_default` where the field's default only stands for "not set". An empty text, list or dictionary always
    stands for that.
    """
    is_empty = default in ("", (), {})
    shown_default = details.pop("shown_default", None if is_empty else default)
    metadata = {"entry_points": entry_points, "description": description, "default": shown_default, **details}
    # pylint does not see that the caller is the body of a dataclass.
    # pylint: disable=invalid-field-call
    if isinstance(default, dict):
        return cast(_Value, dataclasses.field(default_factory=default.copy, metadata=metadata))
    return dataclasses.field(default=default, metadata=metadata)


def variable_of(name: str) -> str:
    """Return the name of the variable for a field of `Options`."""
    return f"kube_{name}" if name.startswith("apiserver_") else f"etcd_{name}"


def declared_in(field: dataclasses.Field[Any]) -> Variable:
    type_name = str(field.type).partition("[")[0]
    return Variable(variable_of(field.name), Kind(type_name), **field.metadata)
