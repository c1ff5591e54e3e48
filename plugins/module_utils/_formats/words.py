"""Command lines as systemd splits and expands them. Every word can be traced to where it is written."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from .._base.errors import QuorateError
from .traced import Char, Patch, Text

_BLANKS = " \t\r\n"
_C_ESCAPE = re.compile(r"""\\(?:([abfnrtvs\\"'])|x([0-9a-fA-F]{2})|([0-3][0-7]{2})|u([0-9a-fA-F]{4}))""")
_LETTERS = dict(zip("abfnrtvs", "\a\b\f\n\r\t\v "))
_REFERENCE = re.compile(r"\$\$|\$\{([^}:$]*)\}")


@dataclass(frozen=True)
class Word:
    text: Text
    # The word as written, with its quotes, and how another bare word is spelled beside it.
    written: tuple[Char, ...] = ()
    quoting: tuple[Callable[[str], str], ...] = ()
    # A shell computes part of it, so `text` is incomplete.
    computed: bool = False

    @classmethod
    def of(cls, value: str) -> Word:
        """A word that comes from no file, such as an argument of a running process."""
        return cls(Text.of(value))

    @property
    def value(self) -> str:
        return self.text.value


def split_setting(text: Text) -> tuple[Word, ...]:
    """The words of an ExecStart= or Environment= line: quotes are removed and C escapes resolved."""
    return _split(text, _c_escape, _in_setting)


def split_variable(text: Text) -> tuple[Word, ...]:
    """The words that `$NAME` turns into: quotes are removed, and a backslash escapes any character."""
    return _split(text, lambda value, at: (value[at + 1 : at + 2], min(2, len(value) - at)), _in_variable)


def with_specifiers(text: Text, specifiers: Mapping[str, str]) -> Text:
    """`text` with `%H` and the like resolved. One that is not in `specifiers` stays as written."""

    def resolve(found: re.Match[str], first: Char, last: Char) -> Sequence[Char]:
        return first.standing_for({**specifiers, "%": "%"}.get(found.group(1), found.group()), last)

    return _substitute(text, re.compile("%(.)"), resolve, double_percents)


def expand(words: Sequence[Word], environment: Mapping[str, Text]) -> tuple[Word, ...]:
    """The arguments that systemd passes: `${NAME}` stays inside its word, and `$NAME` alone is split."""

    def resolve(found: re.Match[str], first: Char, last: Char) -> Sequence[Char]:
        if found.group(1) is None:
            return first.standing_for("$", last)
        return lookup(found.group(1), environment).chars

    arguments: list[Word] = []
    for word in words:
        if re.match(r"\$(?![{$])", word.value):
            arguments += split_variable(lookup(word.value[1:], environment))
        else:
            text = _substitute(word.text, _REFERENCE, resolve, _double_dollars)
            arguments.append(Word(text, word.written, (*word.quoting, _double_dollars)))
    return tuple(arguments)


def lookup(name: str, environment: Mapping[str, Text]) -> Text:
    """A variable's value, marked as coming through that variable."""
    return Text(tuple(char._replace(variable=name) for char in environment.get(name, Text()).chars))


def remove(word: Word) -> tuple[Patch, ...]:
    """Take a word out, with the blanks or the continued line before it."""
    first, last = (word.written[0], word.written[-1]) if word.written else (Char(""), Char(""))
    if first.source is None or (first.source, first.quoting) != (last.source, last.quoting):
        raise QuorateError("the word is not written out in one place")
    before = first.source.content[max(first.start - 200, 0) : first.start]
    gap = re.search(r"(?:[ \t]*\\\r?\n)?[ \t]*\Z", before)
    return (Patch(first.source, first.start - len(gap.group() if gap else ""), last.end, ""),)


def double_percents(text: str) -> str:
    return text.replace("%", "%%")


def _double_dollars(text: str) -> str:
    return text.replace("$", "$$")


def _escaping(special: str, blank: str) -> Callable[[str], str]:
    """Return a function that puts a backslash before each `special` character, and writes a space as `blank`."""

    def escape(char: str) -> str:
        if char in special:
            return "\\" + char
        return blank if char == " " else char

    return lambda text: "".join(map(escape, text))


_in_setting = {"": _escaping("\\\"'", r"\s"), '"': _escaping('\\"', " "), "'": _escaping("\\'", " ")}
_in_variable = {**_in_setting, "": _escaping("\\\"'\t", "\\ ")}


def _c_escape(value: str, at: int) -> tuple[str, int]:
    found = _C_ESCAPE.match(value, at)
    if not found:
        return value[at : at + 2], len(value[at : at + 2])
    letter, byte, octal, point = found.groups()
    if letter:
        return _LETTERS.get(letter, letter), 2
    code = int(octal, 8) if octal else int(byte or point, 16)
    return "\ufffd" if 0xD800 <= code <= 0xDFFF else chr(code), len(found.group())


def _split(
    text: Text, escape: Callable[[str, int], tuple[str, int]], quoting: Mapping[str, Callable[[str], str]]
) -> tuple[Word, ...]:
    value = text.value
    chars = text.chars
    words = []
    at = 0
    while at < len(value):
        if value[at] in _BLANKS:
            at += 1
            continue
        start = at
        quote = ""
        anchor = None
        found: list[Char] = []
        while at < len(value) and (quote or value[at] not in _BLANKS):
            char = chars[at]
            width = 1
            if char.value == quote:
                quote = ""
            elif not quote and char.value in "'\"":
                quote = char.value
                anchor = char._replace(value="", start=char.end).within(quoting[quote])
            elif char.value == "\\":
                meaning, width = escape(value, at)
                found += char.within(quoting[quote]).standing_for(meaning, chars[at + width - 1])
            else:
                found.append(char.within(quoting[quote]))
            at += width
        words.append(Word(Text(tuple(found), anchor), chars[start:at], (quoting[""],)))
    return tuple(words)


def _substitute(
    text: Text,
    pattern: re.Pattern[str],
    resolve: Callable[[re.Match[str], Char, Char], Sequence[Char]],
    quote: Callable[[str], str],
) -> Text:
    own = [char.within(quote) for char in text.chars]
    chars: list[Char] = []
    done = 0
    for found in pattern.finditer(text.value):
        chars += [*own[done : found.start()], *resolve(found, own[found.start()], own[found.end() - 1])]
        done = found.end()
    return Text((*chars, *own[done:]), text.anchor and text.anchor.within(quote))
