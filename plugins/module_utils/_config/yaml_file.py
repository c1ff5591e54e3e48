"""Reading and editing the YAML file that etcd's --config-file names, comments kept."""

from __future__ import annotations

import json
import re

from .._errors import QuorateError
from .._text.traced import Source, line_end, line_ending
from .._text.yaml_scan import Node, replace_scalar, scan, spell
from .yaml_options import key_at, path_of, read_value, typed_value


def read_options(source: Source) -> dict[str, tuple[str, int]]:
    """Each option's value and line."""
    root = _root(source)
    options = {}
    for name, node in {key.value: value for key, value in root.entries}.items() if root else ():
        nested = [((name, key.value), value) for key, value in node.plainly().entries]
        for path, value in nested if node.kind == "mapping" else [((name,), node)]:
            if "<<" in path or name == "<<":
                raise value.error("YAML merge keys (<<) are not handled. Write the values out.")
            if key := key_at(path):
                options[key] = (read_value(key, value.plainly()), value.line)
    return options


def with_value(source: Source, key: str, value: str) -> str:
    content, path, typed = source.content, path_of(key), typed_value(key, value)
    parent = _root(source)
    if parent is None:
        newline = line_ending(content)
        ended = content if content.endswith("\n") or not content.lstrip("\ufeff") else content + newline
        return ended + "".join(line + newline for line in _lines(path, typed))
    while True:
        entry = _entry(parent, path[0])
        if entry is None:
            return _add(content, parent, path, typed)
        if len(path) == 1:
            return _replace(content, *entry, typed)
        if entry[1].kind != "mapping":
            return _fill(content, *entry, path[1:], typed)
        parent, path = entry[1], path[1:]


def without(source: Source, key: str) -> str:
    """The file's text without the option. A repeated key goes each time."""
    *sections, name = path_of(key)
    while True:
        root = _root(source)
        parent = root.get(*sections) if root else None
        entries = [entry for entry in reversed(parent.entries) if entry[0].value == name] if parent else []
        if parent is None or not entries:
            return source.content
        content = source.content
        # In brackets, an entry's extent depends on its neighbours, so the file is read again after each.
        for entry in entries if parent.style == "block" else entries[:1]:
            content = _remove(content, parent, entry)
        source = Source(source.path, content)


def _root(source: Source) -> Node | None:
    roots = [root for root in scan(source.content, source.path) if not root.is_null]
    if roots and (roots[0].kind != "mapping" or _entry(roots[0], "apiVersion")):
        raise QuorateError(f"{source.path} does not hold etcd's options, one `name: value` a line. Check the path.")
    return roots[0].plainly() if roots else None


def _entry(mapping: Node, name: str) -> tuple[Node, Node] | None:
    return next((entry for entry in reversed(mapping.entries) if entry[0].value == name), None)


def _inline(value: str | int | list[str]) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list) else spell(value)


def _lines(path: tuple[str, ...], value: str | int | list[str]) -> list[str]:
    if len(path) == 1:
        return [f"{path[0]}: {_inline(value)}"]
    return [f"{path[0]}:", *(f"  {line}" for line in _lines(path[1:], value))]


def _json(path: tuple[str, ...], value: str | int | list[str]) -> str:
    inner = json.dumps(value, ensure_ascii=False) if len(path) == 1 else f"{{{_json(path[1:], value)}}}"
    return f'"{path[0]}": {inner}'


def _insert_lines(content: str, after: int, indent: int, lines: list[str]) -> str:
    at = line_end(content, after)
    return content[:at] + "".join(line_ending(content) + " " * indent + line for line in lines) + content[at:]


def _replace(content: str, key: Node, node: Node, value: str | int | list[str]) -> str:
    if node.kind == "scalar" and not isinstance(value, list):
        return replace_scalar(content, node, value)
    if node.kind == "sequence" and node.style == "block" and isinstance(value, list) and value:
        items = (line_ending(content) + " " * node.column).join(f"- {spell(item)}" for item in value)
        return content[: node.start] + items + content[node.end :]
    start = content.index(":", key.end) + 1
    return f"{content[:start]} {_inline(value)}{content[node.end :]}"


def _add(content: str, mapping: Node, path: tuple[str, ...], value: str | int | list[str]) -> str:
    if mapping.style == "flow":
        if not mapping.entries:
            return content[: mapping.start + 1] + _json(path, value) + content[mapping.start + 1 :]
        key, last = mapping.entries[-1]
        gap = " " if key.line == mapping.line else line_ending(content) + " " * key.column
        return f"{content[: last.end]},{gap}{_json(path, value)}{content[last.end :]}"
    after = mapping.end
    if len(path) == 1:
        for found in re.finditer(rf"(?m)^ {{{mapping.column}}}# ?{re.escape(path[0])}:", content):
            at = found.start()
            within = mapping.start < at < mapping.end or (not mapping.column and at > mapping.start)
            if within and not any(key.start < at < node.end for key, node in mapping.entries):
                after = at
    return _insert_lines(content, after, mapping.column, _lines(path, value))


def _fill(content: str, key: Node, empty: Node, path: tuple[str, ...], value: str | int | list[str]) -> str:
    """Give a section that has no entries its first."""
    if not empty.is_null:
        raise empty.error(f"{key.value} must hold options, one a line. Correct it.")
    if empty.in_flow:
        return f"{content[: empty.start]} {{{_json(path, value)}}}{content[empty.end :]}"
    return _insert_lines(content[: empty.start] + content[empty.end :], key.end, key.column + 2, _lines(path, value))


def _remove(content: str, mapping: Node, entry: tuple[Node, Node]) -> str:
    key, value = entry
    if mapping.style == "flow":
        index = mapping.entries.index(entry)
        if index:
            return content[: mapping.entries[index - 1][1].end] + content[value.end :]
        end = mapping.entries[1][0].start if len(mapping.entries) > 1 else mapping.end - 1
        return content[: key.start] + content[end:]
    end = content.find("\n", value.end)
    return content[: key.start - key.column] + (content[end + 1 :] if end >= 0 else "")
