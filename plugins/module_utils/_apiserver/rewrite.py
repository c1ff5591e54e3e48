"""Changing flags in place, whatever quoting and nesting surround them.

A flag may stand in YAML, inside a shell string, or in a variable that a unit expands. So each small change that could
be the right one is tried on a draft, and the first is taken whose command line reads back as exactly the wanted one.
"""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from .._errors import QuorateError
from .._launch import reader
from .._text import traced
from .._text.files import FileEdit, read_text
from .._text.flags import Flag
from .._text.traced import Patch, Source, Text
from .flags import (
    K3S_NAMES,
    OVERRIDES,
    SERVERS,
    TLS_FLAGS,
    EtcdFlags,
    endpoints_in,
    overrides_in,
    overrides_text,
    spelled,
    values,
)
from .site import Site

# What goes with a flag that is taken out, before and after it: one separator, or nothing.
_SURROUNDINGS = (
    (r"(,\s*|([ \t]*\\+)?\s+)(- +)?", ""),
    ("", r",?[ \t]*(\\?\r?\n)?"),
    ("", ""),
)


def rewrite(site: Site, goal: EtcdFlags) -> tuple[FileEdit, ...]:
    """The edits that give the site these flags."""
    editor = _Editor(site)
    old = site.flags
    if goal.endpoints != old.endpoints:
        lists = [endpoints_in(value) for value in values(site.args, SERVERS)]
        for index, urls in reversed(list(enumerate(_shared_out(lists, goal.endpoints)))):
            if urls != lists[index]:
                editor.change(SERVERS, index, ",".join(urls))
    overrides = iter(goal.overrides)
    for index, value in enumerate(values(site.args, OVERRIDES)):
        new = list(itertools.islice(overrides, len(overrides_in(value))))
        if new != overrides_in(value):
            editor.change(OVERRIDES, index, overrides_text(new))
    for name, before, after in zip(TLS_FLAGS, old.tls_files, goal.tls_files):
        if after != before and values(site.args, name):
            editor.change(name, len(values(site.args, name)) - 1, after)
        elif after != before:
            editor.add(name, after)
    return editor.edits


def _shared_out(lists: Sequence[tuple[str, ...]], wanted: Sequence[str]) -> list[tuple[str, ...]]:
    """Where the flag is repeated, each keeps what stays. New endpoints fill emptied flags, then join the last."""
    kept = [tuple(url for url in urls if url in wanted) for urls in lists]
    new = [url for url in wanted if not any(url in urls for urls in kept)]
    for index, urls in enumerate(kept):
        if not urls and new:
            kept[index] = (new.pop(0),)
    kept[-1] += tuple(new)
    return kept


class _Editor:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.edits: tuple[FileEdit, ...] = ()
        self.flags = site.parse(reader())

    def change(self, name: str, index: int, value: str) -> None:
        """Give one occurrence of a flag a new value. With an empty value it is taken out."""
        at = [at for at, flag in enumerate(self.flags) if flag.name == name][index]
        flag, args = self.flags[at], spelled(self.flags)
        goal = (*args[:at], *([f"--{name}={value}"] if value else []), *args[at + 1 :])
        self.settle(name, flag, _changes(flag, value) if value else _removals(flag), lambda found: found == goal)

    def add(self, name: str, value: str) -> None:
        before, new = spelled(self.flags), f"--{name}={value}"
        spellings = [new]
        if self.site.form == "k3s":
            key = K3S_NAMES[name]
            spellings = [f"--{key}={value}", f"{key}: {value}", f"K3S_{key.upper().replace('-', '_')}={value}"]
        neighbours = sorted((flag for flag in self.flags if flag.name), key=lambda flag: flag.name != SERVERS)
        additions = ((patch,) for flag in neighbours for patch in _additions(flag, spellings))
        self.settle(name, neighbours[0], additions, lambda found: sorted(found) == sorted((*before, new)))

    def settle(
        self, name: str, flag: Flag, tries: Iterable[Sequence[Patch]], is_right: Callable[[tuple[str, ...]], bool]
    ) -> None:
        cause = "no change of that text alone gives the wanted command line"
        try:
            for patches in tries:
                edits = {os.path.realpath(edit.path): edit for edit in self.edits}
                for edit in traced.edits_of(patches):
                    edits[os.path.realpath(edit.path)] = FileEdit(edit.path, read_text(edit.path), edit.after)
                flags = self.after(edits.values())
                if flags and is_right(spelled(flags)):
                    self.edits, self.flags = tuple(edits.values()), flags
                    return
        except QuorateError as error:
            cause = str(error)
        raise QuorateError(
            f"{(flag.value or flag.words[0].text).place}: --{name} cannot be set safely, because {cause}. "
            f"Write it out as --{name}=VALUE and run again."
        )

    def after(self, edits: Iterable[FileEdit]) -> tuple[Flag, ...]:
        try:
            return self.site.parse(reader(edits))
        except QuorateError:
            return ()


def _span(flag: Flag) -> tuple[Source, int, int] | None:
    """Where the flag is written, with the quotes of its words."""
    chars = [char for word in flag.words for char in word.written]
    if not chars or not chars[0].source or chars[0].source is not chars[-1].source:
        return None
    return chars[0].source, chars[0].start, chars[-1].end


def _changes(flag: Flag, value: str) -> Iterator[Sequence[Patch]]:
    patches = traced.replace(flag.value or Text(), value)
    yield patches
    # Inside YAML's brackets, a comma needs quotes that the old value did without.
    word = flag.words[-1].text.chars
    if word and word[0].source:
        source, start, end = word[0].source, word[0].start, word[-1].end
        grown = sum(len(patch.new) - (patch.end - patch.start) for patch in patches)
        yield (Patch(source, start, end, f'"{traced.patched(source.content, patches)[start : end + grown]}"'),)


def _removals(flag: Flag) -> Iterator[Sequence[Patch]]:
    span = _span(flag)
    if span:
        source, start, end = span
        text = source.content
        if text[start - 1 : start] in ("'", '"') and text[start - 1] == text[end : end + 1]:
            start, end = start - 1, end + 1
        for left, right in _SURROUNDINGS:
            before = re.compile(left + r"\Z").search(text, max(start - 200, 0), start)
            after = re.compile(right).match(text, end)
            if before and after:
                yield (Patch(source, before.start(), after.end(), ""),)


def _additions(neighbour: Flag, spellings: Sequence[str]) -> Iterator[Patch]:
    """A new flag goes in front of another: on a line like that one's where it begins a line, else on the same."""
    span = _span(neighbour)
    if not span:
        return
    source, at, _ = span
    text = source.content
    at -= text[at - 1 : at] in ("'", '"')
    quote = text[at] if text[at] in "'\"" else ""
    line_start = max(text.rfind("\n", 0, at) + 1, text.startswith("\ufeff"))
    lead = text[line_start:at]
    above = re.search(r"([ \t]*\\+|,)\r?\n\Z", text[max(line_start - 20, 0) : line_start])
    for new in spellings:
        if re.fullmatch(r"[ \t]*(- +)?", lead):
            for ending in above.group(1) if above else "", " \\", ",":
                line = lead + quote + new + quote + ending + traced.line_ending(text)
                yield Patch(source, line_start, line_start, line)
        # The quote may open more than the neighbour, such as a whole variable.
        yield Patch(source, at + len(quote), at + len(quote), new + " ")
        for separator in " ", ", ":
            yield Patch(source, at, at, quote + new + quote + separator)
