"""The YAML and JSON that people write, as a tree that remembers where each value stands. Hosts have no PyYAML."""

from __future__ import annotations

import bisect
import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from .._base.errors import QuorateError
from .._base.odd_characters import ODD_BLANK, character_name, odd_character_in

PLAIN_FIRST = r"""(?:[^\s\-?:,\[\]{}#&*!|>'"%@`]|[-?:](?=\S))"""
PLAIN_REST = r"(?:[^\s:]|:(?=\S)|[ \t]+(?=[^\s#:]|:\S))*"
_FLOW_WORDS = r"(?:[^\s:,\[\]{}]|:(?=[^\s,\[\]{}])|[ \t]+(?=[^\s#:,\[\]{}]|:[^\s,\[\]{}]))*"
_PROPERTY = r"[&!][^\s,\[\]{}]*"
_KEY = rf"""(?:{_PROPERTY}[ \t]+)*(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*'|{PLAIN_FIRST}{PLAIN_REST})[ \t]*:(?!\S)"""
_FOLD = r"[ \t]*(?:\r?\n[ \t]*)+"
_FORBIDDEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029]|\r(?!\n)"
_ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029'))
_MAX_DEPTH = 64
# Bare text that was meant as a key, an item or a flag. YAML takes it for a word, or for more of the value above it.
_MEANT_AS_STRUCTURE = rf"(?m)\A(?:{ODD_BLANK}+ *-|[\w./-]+:{ODD_BLANK})|^ *-{ODD_BLANK}|\n *{ODD_BLANK}"


@dataclass(frozen=True)
class YamlNode:
    """`text[start:end]` is its source. A missing value is a plain scalar with no width."""

    # mapping, sequence or scalar
    kind: str
    # A collection: block or flow. A scalar: plain, single, double, literal or folded.
    style: str
    start: int
    end: int
    source: str
    line: int
    column: int
    # A scalar's text, with quotes and escapes undone. Numbers and booleans stay as written.
    value: str = ""
    items: tuple[YamlNode, ...] = ()
    entries: tuple[tuple[YamlNode, YamlNode], ...] = ()
    in_flow: bool = False
    # The anchor, alias or tag on this node.
    mark: str = ""
    # Where each character of `value` stands in the text, and where the last one ends.
    spots: tuple[int, ...] = field(default=(), repr=False)

    @property
    def is_null(self) -> bool:
        return self.style == "plain" and self.value in ("", "~", "null", "Null", "NULL")

    def error(self, cause: str) -> QuorateError:
        return QuorateError(f"{self.source}, line {self.line}: {cause}")

    def plainly(self) -> YamlNode:
        """Return this node. Raise if an anchor, an alias or a tag makes its meaning depend on another place."""
        if self.mark:
            raise self.error(f"YAML anchors, aliases and tags ({self.mark}) are not handled. Write the value out.")
        return self

    def get(self, *keys: str) -> YamlNode | None:
        """The value under a path of mapping keys. The last of a repeated key wins."""
        if not keys:
            return self.plainly()
        found = {key.value: value for key, value in self.plainly().entries}
        if keys[0] not in found and "<<" in found:
            raise found["<<"].error("YAML merge keys (<<) are not handled. Write the values out.")
        return found[keys[0]].get(*keys[1:]) if keys[0] in found else None

    def text(self, *keys: str) -> str:
        """The scalar under a path of keys. Empty when there is none."""
        node = self.get(*keys)
        return "" if node is None or node.is_null else node.value

    def elements(self, *keys: str) -> tuple[YamlNode, ...]:
        """The items of the sequence under a path of keys."""
        node = self.get(*keys)
        return () if node is None else tuple(item.plainly() for item in node.items)

    def walk(self) -> Iterator[YamlNode]:
        yield self
        for child in (*self.items, *(part for entry in self.entries for part in entry)):
            yield from child.walk()


@functools.lru_cache(maxsize=4)
def scan(text: str, source: str = "The file") -> tuple[YamlNode, ...]:
    """The root of each document that is not empty. `source` names the file in errors."""
    return tuple(_Scanner(text, source).documents())


def _folded(gap: str) -> str:
    return "\n" * (gap.count("\n") - 1) or " "


class _Scanner:
    def __init__(self, text: str, source: str) -> None:
        self.text = text
        self.source = source
        self.at = 1 if text.startswith("\ufeff") else 0
        self.line_starts = [self.at, *(found.end() for found in re.finditer("\n", text))]
        self.patterns: dict[str, re.Pattern[str]] = {}

    def documents(self) -> Iterator[YamlNode]:
        forbidden = re.search(_FORBIDDEN, self.text)
        if forbidden:
            self.at = forbidden.start()
            raise self.error(f"column {self.column() + 1} has {character_name(forbidden.group())}", is_certain=True)
        while self.skip() < len(self.text):
            if self.column() == 0 and self.take(r"%[^\n]*|(---|\.\.\.)(?!\S)"):
                continue
            yield self.block(-1, 0)
            self.skip()
            if not self.at_end():
                raise self.error("this text belongs to nothing above it")

    def sees(self, pattern: str) -> re.Match[str] | None:
        if pattern not in self.patterns:
            self.patterns[pattern] = re.compile(pattern, re.ASCII)
        return self.patterns[pattern].match(self.text, self.at)

    def take(self, pattern: str) -> str:
        found = self.sees(pattern)
        self.at = found.end() if found else self.at
        return found.group() if found else ""

    def skip(self) -> int:
        self.take(r"(?:\s+|#[^\n]*)*")
        return self.at

    def column(self) -> int:
        return self.at - self.line_starts[bisect.bisect(self.line_starts, self.at) - 1]

    def at_end(self) -> bool:
        return self.at >= len(self.text) or (self.column() == 0 and bool(self.sees(r"(---|\.\.\.)(?!\S)")))

    def node(self, kind: str, style: str, start: int, end: int) -> YamlNode:
        line = bisect.bisect(self.line_starts, start)
        return YamlNode(kind, style, start, end, self.source, line, start - self.line_starts[line - 1])

    def error(self, cause: str, *, is_certain: bool = False) -> QuorateError:
        """Unless the cause `is_certain`, the error also names any look-alike character, which is hard to see."""
        here = self.node("scalar", "plain", self.at, self.at)
        odd = "" if is_certain else odd_character_in(self.text, near=here.line)
        return here.error(f"cannot be read as YAML: {cause}. {odd or 'Correct it, or write it more simply.'}")

    def refuse_odd_blank(self, pattern: str, start: int, end: int) -> None:
        found = re.search(pattern, self.text[start:end])
        if found:
            self.at = start + found.end() - 1
            raise self.error("it does not mean what it seems to")

    def block(self, indent: int, depth: int, *, after_key: bool = False) -> YamlNode:
        """The node that starts here or on a later line, further in than `indent`."""
        if depth > _MAX_DEPTH:
            raise self.error("it is nested too deeply")
        origin = self.at
        new_line = "\n" in self.text[origin : self.skip()]
        dash = bool(self.sees(r"-(?!\S)"))
        # The dashes of a key's sequence may stand in the key's own column.
        least_column = indent if dash and after_key else indent + 1
        if self.at_end() or (new_line and self.column() < least_column):
            self.at = origin
            return self.node("scalar", "plain", origin, origin)
        collection_may_start = new_line or not after_key
        if collection_may_start and (dash or self.sees(_KEY)):
            return self.collection(dash, depth + 1)
        mark = self.take(_PROPERTY)
        if mark:
            return replace(self.block(indent, depth + 1, after_key=after_key), mark=mark)
        return self.block_scalar(indent) if self.sees("[|>]") else self.inline(indent, depth, flow=False)

    def collection(self, dashes: bool, depth: int) -> YamlNode:
        start = self.at
        indent = self.column()
        items = []
        entries = []
        while True:
            if "\t" in self.text[self.at - indent : self.at]:
                raise self.error("it is indented with a tab")
            if dashes:
                self.at += 1
                items.append(self.block(indent, depth))
            elif self.sees(_KEY):
                key = self.inline(len(self.text), depth, flow=False)
                if key.style == "plain":
                    self.refuse_odd_blank(rf"\A-?{ODD_BLANK}|{ODD_BLANK}\Z|:{ODD_BLANK}", key.start, key.end)
                self.take(r"[ \t]*:")
                entries.append((key, self.block(indent, depth, after_key=True)))
            else:
                raise self.error("a key and a colon are expected")
            end = self.at
            new_line = "\n" in self.text[end : self.skip()]
            if not self.at_end() and (not new_line or self.column() > indent):
                raise self.error("this text belongs to nothing above it")
            dashes_have_ended = dashes and not self.sees(r"-(?!\S)")
            if self.at_end() or self.column() < indent or dashes_have_ended:
                self.at = end
                node = self.node("sequence" if dashes else "mapping", "block", start, end)
                return replace(node, items=tuple(items), entries=tuple(entries))

    def inline(self, indent: int, depth: int, *, flow: bool) -> YamlNode:
        if depth > _MAX_DEPTH:
            raise self.error("it is nested too deeply")
        start = self.at
        mark = self.take(_PROPERTY)
        if mark:
            self.skip()
            return replace(self.inline(indent, depth + 1, flow=flow), mark=mark)
        mark = self.take(r"\*[^\s,\[\]{}]+")
        if mark:
            return replace(self.node("scalar", "plain", start, self.at), mark=mark)
        if self.sees(r"[\[{]"):
            return self.brackets(depth + 1)
        return replace(self.quoted() if self.sees("['\"]") else self.plain(indent, flow), in_flow=flow)

    def brackets(self, depth: int) -> YamlNode:
        start = self.at
        is_mapping = self.take(".") == "{"
        close = "}" if is_mapping else r"\]"
        items = []
        entries = []
        while self.skip() and not self.take(close):
            key = self.inline(-1, depth, flow=True)
            self.skip()
            colon = self.take(":")
            value = replace(self.node("scalar", "plain", self.at, self.at), in_flow=True)
            if colon and self.skip() and not self.sees(r"[,\]}]"):
                value = self.inline(-1, depth, flow=True)
            if is_mapping:
                entries.append((key, value))
            elif colon:
                items.append(replace(self.node("mapping", "flow", key.start, value.end), entries=((key, value),)))
            else:
                items.append(key)
            self.skip()
            if not self.take(",") and not self.sees(close):
                raise self.error("a comma or a closing bracket is missing")
        node = self.node("mapping" if is_mapping else "sequence", "flow", start, self.at)
        return replace(node, items=tuple(items), entries=tuple(entries))

    def scalar(self, style: str, start: int, pieces: Iterable[tuple[int, str]], last: int) -> YamlNode:
        value = []
        spots = []
        for origin, piece in pieces:
            value.append(piece)
            spots += [min(spot, last) for spot in range(origin, origin + len(piece))]
        return replace(self.node("scalar", style, start, self.at), value="".join(value), spots=(*spots, last))

    def plain(self, indent: int, flow: bool) -> YamlNode:
        words = _FLOW_WORDS if flow else PLAIN_REST
        start = self.at
        pieces = [(start, self.take(PLAIN_FIRST + words))]
        if self.at == start:
            raise self.error("a value is expected")
        while True:
            end = self.at
            gap = self.take(_FOLD)
            line_start = self.at
            line = self.take(words) if gap and self.continues_scalar(indent) else ""
            if not line:
                self.at = end
                self.refuse_odd_blank(_MEANT_AS_STRUCTURE, start, end)
                return self.scalar("plain", start, pieces, end)
            if not flow and "\t" in gap.rpartition("\n")[2][: indent + 1]:
                self.at = line_start
                raise self.error("it is indented with a tab")
            pieces += [(end, _folded(gap)), (line_start, line)]

    def continues_scalar(self, indent: int) -> bool:
        """Whether the line that starts here is more of the plain scalar above it."""
        return not self.at_end() and self.column() > indent and not self.sees("#")

    def quoted(self) -> YamlNode:
        start = self.at
        double = self.take(".") == '"'
        pieces = []
        while not self.take('"' if double else "'(?!')"):
            origin = self.at
            if self.at_end():
                self.at = start
                raise self.error("a quote is not closed")
            if self.take(_FOLD):
                piece = _folded(self.text[origin : self.at])
            elif double and self.take(r"\\"):
                piece = self.escape()
            elif not double and self.take("''"):
                piece = "'"
            else:
                piece = self.take(r'[^\s"\\]+|[ \t]+' if double else r"[^\s']+|[ \t]+")
            pieces.append((origin, piece))
        return self.scalar("double" if double else "single", start, pieces, self.at - 1)

    def escape(self) -> str:
        if self.sees(r"\r?\n"):
            return "\n" * (self.take(_FOLD).count("\n") - 1)
        code = self.take(r"x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00(0[0-9a-fA-F]|10)[0-9a-fA-F]{4}")
        if code:
            return chr(int(code[1:], 16))
        char = self.take(".")
        if char not in _ESCAPES:
            raise self.error("a backslash starts no known escape")
        return _ESCAPES[char]

    def block_scalar(self, indent: int) -> YamlNode:
        start = self.at
        header = self.take(r"[|>](?:[-+][1-9]?|[1-9][-+]?)?")
        style = "literal" if header.startswith("|") else "folded"
        end = self.at
        self.take(r"[ \t]+(#[^\r\n]*)?")
        digit = header.strip("|>+-")
        first = self.sees(r"(?: *\r?\n)*( *)")
        margin = max(indent + 1, 1) + int(digit or 1) - 1
        if first and not digit:
            margin = max(margin, len(first.group(1)))
        pieces: list[tuple[int, str]] = []
        breaks: list[tuple[int, str]] = []
        previous_line = ""
        while self.sees(r"\r?\n"):
            breaks.append((self.at, self.take(r"\r?\n")[-1]))
            if len(self.take(f" {{0,{margin}}}")) < margin or not self.sees(r"[^\r\n]"):
                continue
            line_start = self.at
            line = self.take(r"[^\r\n]+")
            is_indented = line.startswith((" ", "\t")) or previous_line.startswith((" ", "\t"))
            if not pieces:
                # The first line break only ends the header.
                breaks = breaks[1:]
            elif style == "folded" and not is_indented:
                # Folding drops the first of several line breaks, and turns a single one into a space.
                first_break, dummy = breaks[0]
                breaks = breaks[1:] or [(first_break, " ")]
            pieces += [*breaks, (line_start, line)]
            previous_line = line
            breaks = []
            end = self.at
        self.at = end
        return self.scalar(style, start, pieces + _final_breaks(header, breaks, has_text=bool(pieces)), end)


def _final_breaks(header: str, breaks: list[tuple[int, str]], *, has_text: bool) -> list[tuple[int, str]]:
    """Return the line breaks that a block scalar keeps at its end: none with `-`, all with `+`, and otherwise one."""
    if "-" in header:
        return []
    if "+" in header:
        # Without any text, the first line break only ends the header.
        return breaks if has_text else breaks[1:]
    return breaks[:1] if has_text else []
