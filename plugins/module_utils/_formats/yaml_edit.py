"""Changing YAML and JSON in place, in the file's own style and with its comments kept."""

from __future__ import annotations

import bisect
import json
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from .._base.errors import QuorateError
from .traced import line_end, line_ending
from .yaml_scalar import replace_scalar, spell
from .yaml_scan import YamlNode, scan


def set_path(text: str, root: YamlNode | None, path: Sequence[str], value: Any) -> str:
    """`text` with `value` under these mapping keys, which are added as needed. `root` is None for an empty file."""
    if root is None:
        newline = line_ending(text)
        ended = text if text.endswith("\n") or not text.lstrip("\ufeff") else text + newline
        return ended + "".join(line + newline for line in _lines(_nested(path, value)))
    entry = entry_of(root, path[0])
    if entry is None:
        return add_entry(text, root, path[0], _nested(path[1:], value))
    key, node = entry
    if len(path) == 1:
        return _replace(text, key, node, value)
    if node.kind != "mapping":
        return _fill(text, key, node, _nested(path[1:], value))
    return set_path(text, node, path[1:], value)


def entry_of(mapping: YamlNode, key: str) -> tuple[YamlNode, YamlNode] | None:
    """Return the key's node and its value's. If the key is repeated, its last entry counts."""
    return next(((name, value) for name, value in reversed(mapping.entries) if name.value == key), None)


def add_entry(text: str, mapping: YamlNode, key: str, value: Any) -> str:
    """In a block, the entry goes after a comment that shows its key, or else at the end."""
    if mapping.style == "flow":
        edited = _join_flow(text, mapping, f"{_json(key)}: {_json(value)}")
    else:
        after = mapping.end if isinstance(value, dict) else _last_mention(text, mapping, key)
        edited = _insert_lines(text, after, mapping.column, _lines({key: value}))
    return _verified(text, edited, mapping, lambda old: {**old, key: value})


def remove_key(text: str, mapping: YamlNode, key: str) -> str:
    """Take out all of the key's entries."""
    return _without(text, mapping, {at for at, (name, dummy) in enumerate(mapping.entries) if name.value == key})


def append(text: str, sequence: YamlNode, item: str | Mapping[str, Any]) -> str:
    style = sequence.items[-1].style if sequence.items else "double"
    if sequence.style == "flow":
        edited = _join_flow(text, sequence, spell(item, style, in_flow=True) if isinstance(item, str) else _json(item))
    else:
        lines = [f"- {spell(item, style)}"] if isinstance(item, str) else _lines([item])
        edited = _insert_lines(text, sequence.end, sequence.column, lines)
    return _verified(text, edited, sequence, lambda old: [*old, item])


def set_list(text: str, find: Callable[[str], YamlNode], wanted: Sequence[str]) -> str:
    """Make the sequence that `find` locates hold `wanted`. Items that stay keep their lines and comments."""
    if find(text).kind != "sequence":
        raise find(text).error("a list is expected here. Write one item for each endpoint.")
    for value in wanted:
        items = find(text).elements()
        if value not in [item.value for item in items]:
            spare = next((item for item in items if item.value not in wanted), None)
            text = replace_scalar(text, spare, value) if spare else append(text, find(text), value)
    sequence = find(text)
    return remove_items(text, sequence, {at for at, item in enumerate(sequence.elements()) if item.value not in wanted})


def remove_items(text: str, sequence: YamlNode, positions: Collection[int]) -> str:
    """Take out the items at these positions."""

    def staying(old: list[Any]) -> list[Any]:
        return [item for at, item in enumerate(old) if at not in positions]

    return _verified(text, _without(text, sequence, positions), sequence, staying) if positions else text


def _parts(collection: YamlNode) -> list[tuple[YamlNode, YamlNode]]:
    """The first and the last node of each item or entry."""
    return [(item, item) for item in collection.items] or list(collection.entries)


def _without(text: str, collection: YamlNode, positions: Collection[int]) -> str:
    parts = _parts(collection)
    first_kept = next((at for at in range(len(parts)) if at not in positions), len(parts))
    kept = []
    done = 0
    for at in sorted(positions):
        first, final = parts[at]
        if collection.style == "block":
            # In a block, whole lines are removed.
            start = first.start - first.column
            end = text.find("\n", final.end) + 1 or len(text)
        elif at < first_kept:
            # Nothing stays before this part, so the comma after it is removed too.
            start = first.start
            end = collection.end - 1
            if at + 1 < len(parts):
                following, dummy = parts[at + 1]
                end = following.start
        else:
            # Any other part takes the comma before it along.
            dummy, previous = parts[at - 1]
            start = previous.end
            end = final.end
        kept.append(text[done:start])
        done = end
    edited = "".join(kept) + text[done:]
    # A file that had no line break at its end gets none.
    return edited if text.endswith("\n") else re.sub(r"\r?\n\Z", "", edited)


def _replace(text: str, key: YamlNode, node: YamlNode, value: str | int | list[str]) -> str:
    if node.kind == "scalar" and not isinstance(value, list):
        return replace_scalar(text, node, value)
    is_block_sequence = node.kind == "sequence" and node.style == "block"
    if is_block_sequence and isinstance(value, list) and value:
        items = (line_ending(text) + " " * node.column).join(f"- {spell(item)}" for item in value)
        return text[: node.start] + items + text[node.end :]
    return f"{text[: text.index(':', key.end) + 1]} {_inline(value, in_flow=key.in_flow)}{text[node.end :]}"


def _fill(text: str, key: YamlNode, empty: YamlNode, entries: Mapping[str, Any]) -> str:
    """Write the first entries into an empty section."""
    if not empty.is_null:
        raise empty.error(f"{key.value} must hold options, one a line. Correct it.")
    if empty.in_flow:
        return f"{text[: empty.start]} {_json(entries)}{text[empty.end :]}"
    return _insert_lines(text[: empty.start] + text[empty.end :], key.end, key.column + 2, _lines(entries))


def _last_mention(text: str, mapping: YamlNode, key: str) -> int:
    """Where the mapping's last comment of the form `# key:` stands, or else where the mapping ends."""
    after = mapping.end
    starts = [name.start for name, dummy in mapping.entries]
    for found in re.finditer(rf"(?m)^ {{{mapping.column}}}# ?{re.escape(key)}:", text):
        at = found.start()
        within = mapping.start < at < mapping.end or (not mapping.column and at > mapping.start)
        if not within:
            continue
        # A comment inside another entry's value does not count.
        dummy, value_above = mapping.entries[bisect.bisect(starts, at) - 1]
        if at >= value_above.end:
            after = at
    return after


def _nested(path: Sequence[str], value: Any) -> Any:
    return {path[0]: _nested(path[1:], value)} if path else value


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _inline(value: str | int | list[str], *, in_flow: bool = False) -> str:
    return _json(value) if isinstance(value, list) else spell(value, in_flow=in_flow)


def _insert_lines(text: str, after: int, indent: int, lines: Sequence[str]) -> str:
    at = line_end(text, after)
    return text[:at] + "".join(line_ending(text) + " " * indent + line for line in lines) + text[at:]


def _join_flow(text: str, collection: YamlNode, new: str) -> str:
    parts = _parts(collection)
    if not parts:
        return text[: collection.start + 1] + new + text[collection.start + 1 :]
    first, final = parts[-1]
    gap = " " if first.line == collection.line else line_ending(text) + " " * first.column
    return text[: final.end] + "," + gap + new + text[final.end :]


def _lines(value: Any) -> list[str]:
    """Write a mapping, or a list of mappings, as the lines of a YAML block."""
    lines: list[str] = []
    if isinstance(value, list):
        for item in value:
            lines += [("  " if at else "- ") + line for at, line in enumerate(_lines(item))]
        return lines
    for key, item in value.items():
        if isinstance(item, dict):
            lines += [f"{key}:", *("  " + line for line in _lines(item))]
        elif isinstance(item, list) and any(isinstance(one, dict) for one in item):
            lines += [f"{key}:", *_lines(item)]
        else:
            lines.append(f"{key}: {_inline(item)}")
    return lines


def _verified(text: str, edited: str, node: YamlNode, change: Callable[[Any], Any]) -> str:
    """Return `edited` if it holds the same data as `text`, apart from the `change` to `node`. Otherwise raise."""

    def data(part: YamlNode, changing: bool) -> Any:
        value: Any = [data(item, changing) for item in part.items] if part.kind == "sequence" else part.value
        if part.style in ("literal", "folded"):
            # A block scalar that ended the file gains a line break when something is added after it.
            value = part.value.rstrip("\n")
        if part.kind == "mapping":
            value = {key.value: data(item, changing) for key, item in part.entries}
        return _as_text(change(value)) if changing and (part.start, part.kind) == (node.start, node.kind) else value

    try:
        if [data(root, False) for root in scan(edited)] == [data(root, True) for root in scan(text)]:
            return edited
    except QuorateError:
        pass
    raise node.error("this cannot be edited without changing the text around it. Write one item a line.")


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return spell(value) if isinstance(value, int) else value
