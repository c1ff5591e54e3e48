"""Text that remembers where each character was written, so that a value can be changed at its source.

A flag's value may pass through an env file's quotes, a unit's quotes and a shell's before the program sees it.
Each parser hands on `Char`s and adds its own way of quoting, so `replace` can spell a new value for all layers:

    patches = replace(flag.value, "https://a:2379,https://b:2379")
    for edit in edits_of(patches):
        edit.apply()

Parse the result again before applying it (`files.reader(edits)`): a variable may feed more than one flag.
"""

from __future__ import annotations

import bisect
import functools
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from .._base.errors import QuorateError
from .._base.files import FileEdit


@dataclass(frozen=True)
class Source:
    """A file and its whole text."""

    path: str
    content: str = field(repr=False)

    def line(self, offset: int) -> int:
        return bisect.bisect_left(self._line_breaks, offset) + 1

    @functools.cached_property
    def _line_breaks(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.content)]

    def text(self, start: int, end: int, *quoting: Callable[[str], str]) -> Text:
        """A stretch that has no escapes in it. `quoting` spells new text for that place."""
        chars = tuple(Char(self.content[at], self, at, at + 1, quoting) for at in range(start, end))
        return Text(chars, Char("", self, start, start, quoting))


class Char(NamedTuple):
    value: str
    # None for a character that no file holds.
    source: Source | None = None
    start: int = 0
    end: int = 0
    # How new text is spelled in this place, the file's own syntax first.
    quoting: tuple[Callable[[str], str], ...] = ()
    # The variable whose expansion brought it here.
    variable: str = ""

    def within(self, quote: Callable[[str], str]) -> Char:
        return Char(self.value, self.source, self.start, self.end, (*self.quoting, quote), self.variable)

    def standing_for(self, value: str, last: Char) -> list[Char]:
        """The characters that an escape or a specifier, written from here to `last`, stands for."""
        return [self._replace(value=one, end=last.end) for one in value]

    def spell(self, text: str) -> str:
        for quote in reversed(self.quoting):
            text = quote(text)
        return text


@dataclass(frozen=True)
class Text:
    chars: tuple[Char, ...] = ()
    # Where text would go if there is none.
    anchor: Char | None = None

    @classmethod
    def of(cls, value: str) -> Text:
        """Text that comes from no file, and so cannot be replaced."""
        return cls(tuple(Char(one) for one in value))

    @functools.cached_property
    def value(self) -> str:
        return "".join(char.value for char in self.chars)

    @property
    def path(self) -> str:
        first = self._first
        return first.source.path if first.source else ""

    @property
    def line(self) -> int:
        first = self._first
        return first.source.line(first.start) if first.source else 0

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}" if self.path else "the command line"

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(char.variable for char in self.chars if char.variable))

    def after(self, count: int) -> Text:
        """What follows the first `count` characters, such as the value in `--flag=value`."""
        last = self.chars[count - 1]
        return Text(self.chars[count:], last._replace(value="", start=last.end))

    @property
    def _first(self) -> Char:
        return self.chars[0] if self.chars else self.anchor or Char("")


@dataclass(frozen=True)
class Patch:
    source: Source
    start: int
    end: int
    new: str


def replace(text: Text, new: str) -> tuple[Patch, ...]:
    """The least change that makes `text` read `new`. Items of a comma-separated list that stay are not touched."""
    old = text.value
    chars = text.chars
    if old == new:
        return ()
    head, tail = _common_ends(old, new)
    middle = new[head : len(new) - tail]
    removed = chars[head : len(chars) - tail]
    if removed:
        first = removed[0]
    elif head:
        first = chars[head - 1]._replace(start=chars[head - 1].end)
    elif chars:
        first = chars[0]._replace(end=chars[0].start)
    else:
        first = text.anchor or Char("")
    mixed = len({char.variable for char in chars}) > 1
    if mixed and any(char.variable for char in (first, *removed)):
        names = ", ".join(f"${name}" for name in text.variables)
        raise QuorateError(f"the value is put together from {names} and other text")
    if first.source is None or any(char.source is not first.source for char in removed):
        raise QuorateError("the value is not written out in a file")
    last = removed[-1] if removed else first
    if last.quoting != first.quoting:
        # The quotes between the characters stay, so that they remain balanced.
        rest = dict.fromkeys((char.start, char.end) for char in removed if char.start >= first.end)
        deletions = (Patch(first.source, start, end, "") for start, end in rest)
        return (Patch(first.source, first.start, first.end, first.spell(middle)), *deletions)
    following = chars[-tail] if tail and not middle and not mixed else None
    end = following.start if following and following.quoting == first.quoting else last.end
    return (Patch(first.source, first.start, end, first.spell(middle)),)


def patched(content: str, patches: Iterable[Patch]) -> str:
    parts = []
    done = 0
    for patch in sorted(dict.fromkeys(patches), key=lambda patch: (patch.start, patch.end)):
        if patch.start < done:
            place = f"{patch.source.path}, line {patch.source.line(patch.start)}"
            raise QuorateError(f"Two changes fall on the same text in {place}. Change that line by hand.")
        parts += [content[done : patch.start], patch.new]
        done = patch.end
    return "".join(parts) + content[done:]


def edits_of(patches: Iterable[Patch]) -> tuple[FileEdit, ...]:
    """One edit for each file that the patches touch."""
    by_source: dict[Source, list[Patch]] = {}
    for patch in patches:
        by_source.setdefault(patch.source, []).append(patch)
    return tuple(FileEdit(file.path, file.content, patched(file.content, own)) for file, own in by_source.items())


def line_end(content: str, at: int) -> int:
    """Where the line that holds `at` ends, before its line break."""
    end = content.find("\n", at)
    if end < 0:
        return len(content)
    return end - 1 if content[end - 1] == "\r" else end


def line_ending(content: str) -> str:
    """The line ending that most of the file has."""
    both = content.count("\r\n")
    counts = {"\n": content.count("\n") - both, "\r\n": both, "\r": content.count("\r") - both}
    return max(counts, key=counts.__getitem__)


def _common_ends(old: str, new: str) -> tuple[int, int]:
    """How many characters at the start and at the end are the same, counting whole list items only."""
    old_items = re.findall(r",|[^,]+", old)
    new_items = re.findall(r",|[^,]+", new)
    shorter = min(len(old_items), len(new_items))
    head = 0
    while head < shorter and old_items[head] == new_items[head]:
        head += 1
    tail = 0
    while head + tail < shorter and old_items[-1 - tail] == new_items[-1 - tail]:
        tail += 1
    return len("".join(old_items[:head])), len("".join(old_items[len(old_items) - tail :]))
