"""Changing a program's flags in place, whatever quoting and nesting surround them.

A flag may stand in YAML, inside a shell string, or in a variable that a unit expands. So each small change that could
be the right one is tried on a draft, and the first is taken whose command line reads back as the wanted one.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from .._base.errors import QuorateError
from .._base.files import FileEdit, Reader, reader
from . import traced
from .flags import Flag, spelled
from .traced import Patch, Source

# Each pair matches the text before and after a flag that is removed with it: one separator, or nothing.
_SURROUNDINGS = (
    (r"(,\s*|([ \t]*\\+)?\s+)(- +)?", ""),
    ("", r",?[ \t]*(\\?\r?\n)?"),
    ("", ""),
)
# Each try parses the files again, so their number is limited.
_MAX_NEIGHBOURS = 64


class FlagEditor:
    """`parse` gives the program's flags from the files as a reader gives them. Nothing is written."""

    def __init__(self, parse: Callable[[Reader], tuple[Flag, ...]], read: Reader | None = None) -> None:
        self._parse = parse
        self._read = read or reader()
        self.edits: tuple[FileEdit, ...] = ()
        self.flags = parse(self._read)

    def change(self, name: str, index: int, value: str, *, others_may_follow: bool = False) -> None:
        """Give one occurrence of a flag a new value. With `others_may_follow`, the caller checks the other values."""
        at = self._position(name, index)
        args = spelled(self.flags)
        goal = (*args[:at], f"--{name}={value}", *args[at + 1 :])

        def is_right(found: tuple[str, ...]) -> bool:
            return found == goal or (others_may_follow and found[at : at + 1] == goal[at : at + 1])

        self._keep_first_that_works(name, self.flags[at], _changes(self.flags[at], value), is_right)

    def remove(self, name: str, index: int) -> None:
        at = self._position(name, index)
        args = spelled(self.flags)
        goal = (*args[:at], *args[at + 1 :])
        self._keep_first_that_works(name, self.flags[at], _removals(self.flags[at]), lambda found: found == goal)

    def add(self, name: str, value: str, *, beside: str, spellings: Sequence[str] = ()) -> None:
        """Put a flag in front of the one named `beside` or, failing that, of another.

        `spellings` are the ways in which the files may say it, where that is not `--name=value`.
        """
        goal = sorted((*spelled(self.flags), f"--{name}={value}"))
        neighbours = sorted((flag for flag in self.flags if flag.name), key=lambda flag: flag.name != beside)
        del neighbours[_MAX_NEIGHBOURS:]
        spellings = spellings or [f"--{name}={value}"]
        tries = ((patch,) for flag in neighbours for patch in _additions(flag, spellings))
        self._keep_first_that_works(name, neighbours[0], tries, lambda found: sorted(found) == goal)

    def _position(self, name: str, index: int) -> int:
        return [at for at, flag in enumerate(self.flags) if flag.name == name][index]

    def _keep_first_that_works(
        self, name: str, flag: Flag, tries: Iterable[Sequence[Patch]], is_right: Callable[[tuple[str, ...]], bool]
    ) -> None:
        cause = "no change of that text alone gives the wanted command line"
        try:
            for patches in tries:
                edits = {os.path.realpath(edit.path): edit for edit in self.edits}
                for edit in traced.edits_of(patches):
                    edits[os.path.realpath(edit.path)] = FileEdit(edit.path, self._read(edit.path), edit.after)
                flags = self._flags_after(edits.values())
                if flags is not None and is_right(spelled(flags)):
                    self.edits = tuple(edits.values())
                    self.flags = flags
                    return
        except QuorateError as error:
            cause = str(error)
        raise QuorateError(
            f"{(flag.value or flag.words[0].text).place}: --{name} cannot be set safely, because {cause}. "
            f"Write it out as --{name}=VALUE and run again."
        )

    def _flags_after(self, edits: Iterable[FileEdit]) -> tuple[Flag, ...] | None:
        try:
            return self._parse(reader(edits, self._read))
        except QuorateError:
            return None


def _span(flag: Flag) -> tuple[Source, int, int] | None:
    """Where the flag is written, with the quotes of its words."""
    chars = [char for word in flag.words for char in word.written]
    if not chars or not chars[0].source or chars[0].source is not chars[-1].source:
        return None
    return chars[0].source, chars[0].start, chars[-1].end


def _changes(flag: Flag, value: str) -> Iterator[Sequence[Patch]]:
    switch = flag.words[0].text
    patches = traced.replace(flag.value, value) if flag.value else traced.replace(switch, f"{switch.value}={value}")
    yield patches
    # Inside YAML's brackets, a comma needs quotes that the old value did without.
    word = flag.words[-1].text.chars
    if word and word[0].source:
        source = word[0].source
        start = word[0].start
        end = word[-1].end
        grown = sum(len(patch.new) - (patch.end - patch.start) for patch in patches)
        yield (Patch(source, start, end, f'"{traced.patched(source.content, patches)[start : end + grown]}"'),)


def _removals(flag: Flag) -> Iterator[Sequence[Patch]]:
    span = _span(flag)
    if not span:
        return
    source, start, end = span
    text = source.content
    is_quoted = text[start - 1 : start] in ("'", '"') and text[start - 1] == text[end : end + 1]
    if is_quoted:
        start -= 1
        end += 1
    for left, right in _SURROUNDINGS:
        before = re.compile(left + r"\Z").search(text, max(start - 200, 0), start)
        after = re.compile(right).match(text, end)
        if before and after:
            yield (Patch(source, before.start(), after.end(), ""),)


def _additions(neighbour: Flag, spellings: Sequence[str]) -> Iterator[Patch]:
    """Yield ways to put a new flag before `neighbour`: on its own line if the neighbour has one, then inline."""
    span = _span(neighbour)
    if not span:
        return
    source, at, dummy = span
    text = source.content
    if text[at - 1 : at] in ("'", '"'):
        at -= 1
    quote = text[at] if text[at] in "'\"" else ""
    after_bom = 1 if text.startswith("\ufeff") else 0
    line_start = max(text.rfind("\n", 0, at) + 1, after_bom)
    lead = text[line_start:at]
    above = re.search(r"([ \t]*\\+|,)\r?\n\Z", text[max(line_start - 20, 0) : line_start])
    ending_above = above.group(1) if above else ""
    for new in spellings:
        if re.fullmatch(r"[ \t]*(- +)?", lead):
            for ending in (ending_above, " \\", ","):
                line = lead + quote + new + quote + ending + traced.line_ending(text)
                yield Patch(source, line_start, line_start, line)
        # The quote may open more than the neighbour, such as a whole variable.
        yield Patch(source, at + len(quote), at + len(quote), new + " ")
        for separator in " ", ", ":
            yield Patch(source, at, at, quote + new + quote + separator)
