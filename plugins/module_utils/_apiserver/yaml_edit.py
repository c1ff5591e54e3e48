"""Adding to and taking from YAML collections in place. Each edit is read back before it is accepted."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .._errors import QuorateError
from .._text.traced import line_end, line_ending
from .._text.yaml_scan import Node, replace_scalar, scan, spell


def set_entry(text: str, mapping: Node, key: str, value: str) -> str:
    old = mapping.get(key)
    if old:
        return text if old.value == value else replace_scalar(text, old, value)
    return add_entry(text, mapping, key, value)


def add_entry(text: str, mapping: Node, key: str, value: Any) -> str:
    if mapping.style == "flow":
        edited = _join_flow(text, mapping, f"{json.dumps(key)}: {json.dumps(value)}")
    else:
        edited = _join_block(text, mapping, _lines({key: value}))
    return _checked(text, edited, mapping, lambda old: {**old, key: value})


def append(text: str, sequence: Node, item: str | Mapping[str, Any]) -> str:
    style = sequence.items[-1].style if sequence.items else "double"
    if sequence.style == "flow":
        edited = _join_flow(
            text, sequence, spell(item, style, in_flow=True) if isinstance(item, str) else json.dumps(item)
        )
    else:
        edited = _join_block(text, sequence, [f"- {spell(item, style)}"] if isinstance(item, str) else _lines([item]))
    return _checked(text, edited, sequence, lambda old: [*old, item])


def set_list(text: str, find: Callable[[str], Node], wanted: Sequence[str]) -> str:
    """Make the sequence that `find` locates hold `wanted`. Items that stay keep their lines and comments."""
    if find(text).kind != "sequence":
        raise find(text).error("a list is expected here. Write one item for each endpoint.")
    for value in wanted:
        items = find(text).elements()
        if value not in [item.value for item in items]:
            spare = next((item for item in items if item.value not in wanted), None)
            text = replace_scalar(text, spare, value) if spare else append(text, find(text), value)
    for index, item in reversed(list(enumerate(find(text).elements()))):
        if item.value not in wanted:
            text = _remove(text, find(text), index)
    return text


def _remove(text: str, sequence: Node, index: int) -> str:
    item = sequence.items[index]
    if sequence.style == "flow":
        start, end = (sequence.items[index - 1].end, item.end) if index else (item.start, sequence.items[1].start)
    else:
        start, end = line_end(text, text.rfind("\n", 0, item.start) - 1), line_end(text, item.end)
    return _checked(text, text[:start] + text[end:], sequence, lambda old: old[:index] + old[index + 1 :])


def _join_block(text: str, collection: Node, lines: Sequence[str]) -> str:
    at = line_end(text, collection.end)
    return text[:at] + "".join(line_ending(text) + " " * collection.column + line for line in lines) + text[at:]


def _join_flow(text: str, collection: Node, new: str) -> str:
    parts = [(item, item) for item in collection.items] or list(collection.entries)
    if not parts:
        return text[: collection.start + 1] + new + text[collection.start + 1 :]
    first, final = parts[-1]
    gap = " " if first.line == collection.line else line_ending(text) + " " * first.column
    return text[: final.end] + "," + gap + new + text[final.end :]


def _lines(value: Any) -> list[str]:
    if isinstance(value, list):
        return [("  " if at else "- ") + line for item in value for at, line in enumerate(_lines(item))]
    lines = []
    for key, item in value.items():
        if isinstance(item, (str, bool)):
            lines.append(f"{key}: {spell(item)}")
        else:
            lines += [f"{key}:", *("  " * isinstance(item, dict) + line for line in _lines(item))]
    return lines


def _checked(text: str, edited: str, node: Node, change: Callable[[Any], Any]) -> str:
    def data(part: Node, changing: bool) -> Any:
        value: Any = [data(item, changing) for item in part.items] if part.kind == "sequence" else part.value
        if part.style in ("literal", "folded"):
            # One that ended the file gains a line break.
            value = part.value.rstrip("\n")
        if part.kind == "mapping":
            value = {key.value: data(item, changing) for key, item in part.entries}
        return _as_text(change(value)) if changing and (part.start, part.kind) == (node.start, node.kind) else value

    try:
        if [data(root, False) for root in scan(edited)] == [data(root, True) for root in scan(text)]:
            return edited
    except QuorateError:
        pass
    raise node.error("this cannot be edited without changing what stands round it. Write one item a line.")


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return spell(value) if isinstance(value, bool) else value
