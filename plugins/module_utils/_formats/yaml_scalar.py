"""Writing one YAML value so that it reads back as it was meant, in the style that its place already has."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .._base.errors import QuorateError
from .yaml_scan import PLAIN_FIRST, PLAIN_REST, YamlNode, scan

# Bare text that a YAML 1.1 or 1.2 reader may take for something other than a string.
_NOT_TEXT = r"(?i)|~|=|<<|null|y|n|yes|no|on|off|true|false|[-+]?\.(inf|nan)|[-+]?[\d.][-+\d_.:a-fxotz ]*"


def spell(value: str | int, style: str = "plain", *, in_flow: bool = False) -> str:
    """One line that reads back as `value`: in `style` where that is safe, else in double quotes."""
    if not isinstance(value, str):
        return str(value).lower()
    if value.isprintable() and style == "single":
        return "'" + value.replace("'", "''") + "'"
    breaks_flow = in_flow and re.search(r"[,\[\]{}?:]", value)
    if style == "plain" and _may_be_bare(value) and not breaks_flow:
        return value
    return f'"{_escaped(value)}"'


def replace_scalar(text: str, node: YamlNode, value: str | int) -> str:
    """`text` with a new value for `node`, in its own style where that is safe. Numbers and booleans go bare."""
    if node.plainly().kind != "scalar":
        raise node.error(f"this is a {node.kind} where a single value belongs. Write one value.")
    wanted = value if isinstance(value, str) else spell(value)
    before = [part for root in scan(text, node.source) for part in root.walk()]
    expected = [(part.kind, wanted if part == node else part.value) for part in before]
    for edited in _rewrites(text, node, value):
        try:
            if [(part.kind, part.value) for root in scan(edited) for part in root.walk()] == expected:
                return edited
        except QuorateError:
            continue
    raise node.error("this value cannot be replaced without changing others. Put it on one line, in quotes.")


def _rewrites(text: str, node: YamlNode, value: str | int) -> Iterator[str]:
    """Ways to write the value, the smallest change first."""
    if isinstance(value, str) and node.value and _may_keep_style(node, value):
        head = _common_prefix_length(node.value, value)
        tail = _common_prefix_length(node.value[head:][::-1], value[head:][::-1])
        new = value[head : len(value) - tail]
        if node.style == "double":
            new = _escaped(new)
        elif node.style == "single":
            new = new.replace("'", "''")
        # A block scalar takes its indentation from its first line.
        keeps_indentation = node.style in ("single", "double") or not value[:1].isspace()
        if keeps_indentation and new.replace("\n", "").isprintable():
            margin = node.spots[0] - text.rfind("\n", 0, node.spots[0]) - 1
            new = new.replace("\n", ("\r\n" if "\r\n" in text else "\n") + " " * margin)
            yield text[: node.spots[head]] + new + text[node.spots[len(node.value) - tail] :]
    gap = " " if node.start == node.end else ""
    for style in (node.style, "double"):
        yield text[: node.start] + gap + spell(value, style, in_flow=node.in_flow) + text[node.end :]


def _common_prefix_length(one: str, other: str) -> int:
    for at, (char, other_char) in enumerate(zip(one, other)):
        if char != other_char:
            return at
    return min(len(one), len(other))


def _may_be_bare(value: str) -> bool:
    is_other_type = re.fullmatch(_NOT_TEXT, value) and not re.fullmatch(r"\d+(\.\d+){3}(:\d+)?", value)
    return value.isprintable() and bool(re.fullmatch(PLAIN_FIRST + PLAIN_REST, value, re.ASCII)) and not is_other_type


def _may_keep_style(node: YamlNode, value: str) -> bool:
    if node.style != "plain":
        return True
    # Readers differ on ? and : inside brackets, so neither is brought into a bare value that had none.
    return _may_be_bare(value) and not (node.in_flow and set(value) & (set("?:") - set(node.value)))


def _escaped(value: str) -> str:
    def escape(char: str) -> str:
        if char in '"\\':
            return "\\" + char
        if char.isprintable():
            return char
        if char == "\n":
            return "\\n"
        return f"\\u{ord(char):04x}" if ord(char) <= 0xFFFF else f"\\U{ord(char):08x}"

    return "".join(map(escape, value))
