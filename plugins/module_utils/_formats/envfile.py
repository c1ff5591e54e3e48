"""Env files, read as systemd's EnvironmentFile= or docker's --env-file reads them."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass

from .._base.errors import QuorateError
from .._base.text import NAME, NOT_UTF8
from .traced import Char, Source, Text

# Up to systemd 240, a backslash inside either kind of quotes escaped any character.
SHELL_LIKE_QUOTES = 241
# Up to systemd 253, a backslash continued a comment.
ONE_LINE_COMMENTS = 254
NEWEST = ONE_LINE_COMMENTS

_BLANKS = re.compile(r"[ \t\r\n]*")
_KEY = re.compile(r".[^=\r\n]*")
_COMMENT = re.compile(r"[^\r\n]*")
_PLAIN = re.compile(r"""[^ \t\r\n'"\\]*""")
_CONTINUED_COMMENT = re.compile(r"(?s)(?:[^\\\r\n]+|\\.?)*")


@dataclass(frozen=True)
class Assignment:
    # The key is kept as written, even "export K". systemd drops a key that is not a valid name.
    key: str
    text: Text
    # Offsets: of the key, of the value as written with its quotes, and of the line ending.
    start: int
    value_start: int
    value_end: int
    end: int
    # A quote is still open at the end of the file.
    unclosed: bool = False

    @property
    def value(self) -> str:
        return self.text.value

    @property
    def valid(self) -> bool:
        return bool(NAME.fullmatch(self.key))


@dataclass(frozen=True)
class EnvFile:
    source: Source
    assignments: tuple[Assignment, ...]
    # The start and end of each comment, and of each other line that has no `=`.
    ignored: tuple[tuple[int, int], ...] = ()
    # The version of systemd that reads it, or None for docker.
    systemd: int | None = NEWEST

    @property
    def fatal_at(self) -> int | None:
        """The offset of a byte for which the whole file is rejected."""
        if "\0" in self.source.content:
            return self.source.content.index("\0")
        bad = (NOT_UTF8.search(self.source.content, one.start, one.end) for one in self.assignments)
        return next((found.start() for found in bad if found), None)

    @property
    def variables(self) -> dict[str, Text]:
        """What the service gets from this file. Each value can be given to `traced.replace`."""
        if self.fatal_at is not None:
            return {}
        return {one.key: one.text for one in self.assignments if one.valid}


@functools.lru_cache(maxsize=8)
def parse(path: str, content: str, systemd: int | None = NEWEST) -> EnvFile:
    """Read the file as that version of systemd does, or as docker does for None. Any text is accepted."""
    source = Source(path, content)
    if systemd is None:
        return _parse_for_docker(source)
    comment = _COMMENT if systemd >= ONE_LINE_COMMENTS else _CONTINUED_COMMENT
    assignments = []
    ignored = []
    at = _skip(_BLANKS, content, 0)
    while at < len(content):
        is_comment = content[at] in "#;"
        end = _skip(comment if is_comment else _KEY, content, at)
        if not is_comment and content[end : end + 1] == "=":
            assignments.append(_assignment(source, at, end, systemd))
            end = assignments[-1].end
        else:
            ignored.append((at, end))
        at = _skip(_BLANKS, content, end)
    return EnvFile(source, tuple(assignments), tuple(ignored), systemd)


def in_bare(text: str) -> str:
    return re.sub(r"""[\\"' \t]""", r"\\\g<0>", text)


def in_double(text: str) -> str:
    return re.sub(r'[\\"$`]', r"\\\g<0>", text)


def in_single(text: str) -> str:
    # Versions differ on a backslash in single quotes, and agree on one in double quotes.
    return re.sub(r"['\\]+", lambda found: f"'\"{in_double(found.group())}\"'", text)


def in_docker(text: str) -> str:
    if "\n" in text or "\r" in text:
        raise QuorateError("docker's --env-file cannot hold a line break")
    return text


_QUOTING: dict[str, Callable[[str], str]] = {"": in_bare, '"': in_double, "'": in_single}


def _skip(pattern: re.Pattern[str], content: str, at: int) -> int:
    found = pattern.match(content, at)
    return found.end() if found else at


def _assignment(source: Source, start: int, equals: int, systemd: int) -> Assignment:
    content = source.content
    chars: list[Char] = []
    quote = ""
    # A quote opens only before the first bare character.
    bare = False
    # This many of `chars` belong to the value. The blanks after a bare value do not.
    kept = 0
    at = value_start = value_end = equals + 1
    while at < len(content) and (quote or content[at] not in "\r\n"):
        plain = _skip(_PLAIN, content, at)
        if plain > at:
            chars += source.text(at, plain, _QUOTING[quote]).chars
            at = value_end = plain
            kept = len(chars)
            bare = bare or not quote
            continue
        char = content[at]
        # The next `width` characters of the file stand for `value`.
        value = char
        width = 1
        blank = not quote and char in " \t"
        if blank and not bare:
            at += 1
            if value_start == value_end:
                value_start = value_end = at
            continue
        opens_quote = not quote and not bare and char in "'\""
        if char == quote or opens_quote:
            quote = char if opens_quote else ""
            value = ""
        elif char == "\\":
            value, width = _escape(content[at + 1 : at + 2], quote, systemd)
            bare = not quote
        elif not quote:
            bare = True
        step = width if len(value) < width else 1
        chars += [Char(one, source, at + n, at + n + step, (_QUOTING[quote],)) for n, one in enumerate(value)]
        at += width
        if not blank:
            kept = len(chars)
            value_end = at
    opening = content[value_start : value_start + 1]
    inside = value_start + 1 if opening in ("'", '"') else value_start
    anchor = Char("", source, inside, inside, (_QUOTING.get(opening, in_bare),))
    key = content[start:equals].rstrip(" \t")
    return Assignment(key, Text(tuple(chars[:kept]), anchor), start, value_start, value_end, at, bool(quote))


def _escape(following: str, quote: str, systemd: int) -> tuple[str, int]:
    """What a backslash stands for, and how many characters it takes up."""
    if quote == "'" and systemd >= SHELL_LIKE_QUOTES:
        return "\\", 1
    if not following:
        return "", 1
    if quote and systemd >= SHELL_LIKE_QUOTES and following not in '"\\`$\n':
        return "\\" + following, 2
    return "" if following in "\r\n" else following, 2


def _parse_for_docker(source: Source) -> EnvFile:
    assignments = []
    ignored = []
    for line in re.finditer(r"(?m)^[\ufeff \t]*([^\n]*?)\r?$", source.content):
        start, end = line.span(1)
        key, equals, dummy = line.group(1).partition("=")
        if equals and not key.startswith("#"):
            value_start = start + len(key) + 1
            text = source.text(value_start, end, in_docker)
            assignments.append(Assignment(key, text, start, value_start, end, end))
        elif key:
            ignored.append((start, end))
    return EnvFile(source, tuple(assignments), tuple(ignored), None)
