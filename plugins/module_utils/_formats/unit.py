"""The [Service] section of a systemd unit and its drop-ins."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .._base.text import NAME
from .traced import Char, Source, Text
from .words import Word, double_percents, split_setting, with_specifiers

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_KEY = re.compile(r"[ \t]*([A-Za-z]+)[ \t]*=[ \t]*")


@dataclass(frozen=True)
class Service:
    # Every KEY=VALUE in the order that systemd reads them.
    lines: tuple[tuple[str, Text], ...]
    specifiers: dict[str, str]

    def texts(self, key: str) -> tuple[Text, ...]:
        """The values of a setting. An empty value resets the setting, so only those after it count."""
        found: list[Text] = []
        for name, text in self.lines:
            if name == key and text.chars:
                found.append(text)
            elif name == key:
                found.clear()
        return tuple(found)

    def values(self, key: str) -> tuple[str, ...]:
        return tuple(with_specifiers(text, self.specifiers).value for text in self.texts(key))

    def last(self, key: str) -> str:
        values = self.values(key)
        return values[-1] if values else ""

    def words(self, key: str) -> tuple[Word, ...]:
        return tuple(word for text in self.texts(key) for word in self._words(text))

    @property
    def environment(self) -> tuple[tuple[str, Word], ...]:
        """Each assignment of the Environment= lines, with its name."""
        named = ((word.value.partition("="), word) for word in self.words("Environment"))
        return tuple((name, word) for (name, equals, dummy), word in named if equals and NAME.fullmatch(name))

    @property
    def start(self) -> tuple[tuple[Word, ...], bool]:
        """The words of ExecStart= without systemd's prefixes, and whether variables are expanded in them."""
        texts = self.texts("ExecStart")
        words = self._words(texts[-1]) if texts else ()
        if not words:
            return (), False
        program = words[0].value
        prefix = program[: len(program) - len(program.lstrip("-@:+!"))]
        first = dataclasses.replace(words[0], text=Text(words[0].text.chars[len(prefix) :]))
        # With the prefix `@`, the second word is the process's name and not an argument.
        arguments = words[2:] if "@" in prefix else words[1:]
        return (first, *arguments), ":" not in prefix

    def _words(self, text: Text) -> tuple[Word, ...]:
        return tuple(
            Word(with_specifiers(word.text, self.specifiers), word.written, (*word.quoting, double_percents))
            for word in split_setting(text)
        )


def parse(sources: Sequence[Source], specifiers: Mapping[str, str]) -> Service:
    """Read the unit file and then its drop-ins, in systemd's order. Any text is accepted."""
    lines = []
    for source in sources:
        section = ""
        for line in _logical_lines(source):
            value = line.value.rstrip(" \t")
            if value.lstrip(" \t").startswith("["):
                section = value.strip(" \t")
            elif section == "[Service]" and (key := _KEY.match(value)):
                lines.append((key.group(1), Text(line.chars[: len(value)]).after(key.end())))
    return Service(tuple(lines), dict(specifiers))


def specifiers_for(unit: str, hostname: str, machine_id: str = "") -> dict[str, str]:
    """The values of the `%` specifiers in a system unit such as `etcd@events.service`."""
    stem = unit.rpartition(".")[0]
    prefix, dummy, instance = stem.partition("@")
    escaped = {"p": prefix, "i": instance, "j": prefix.rpartition("-")[2]}
    return {
        **escaped,
        **{letter.upper(): _unescape(value) for letter, value in escaped.items()},
        **{"n": unit, "N": stem, "f": "/" + _unescape(instance or prefix)},
        **{"H": hostname, "l": hostname.partition(".")[0], "m": machine_id},
        **{"t": "/run", "S": "/var/lib", "C": "/var/cache", "L": "/var/log", "E": "/etc", "T": "/tmp", "V": "/var/tmp"},
        **{"u": "root", "U": "0", "g": "root", "G": "0", "h": "/root", "d": f"/run/credentials/{unit}"},
    }


def _unescape(name: str) -> str:
    return re.sub(r"\\x([0-9a-f]{2})", lambda found: chr(int(found.group(1), 16)), name.replace("-", "/"))


def _logical_lines(source: Source) -> Iterator[Text]:
    """Lines with their continuations joined by a space. A comment may stand between the parts."""
    chars: list[Char] = []
    for found in _LINE.finditer(source.content, 1 if source.content.startswith("\ufeff") else 0):
        line = found.group(1)
        if line.lstrip(" \t").startswith(("#", ";")):
            continue
        chars += source.text(*found.span(1)).chars
        final_backslashes = len(line) - len(line.rstrip("\\"))
        if final_backslashes % 2:
            chars[-1] = chars[-1]._replace(value=" ", end=found.end())
        else:
            yield Text(tuple(chars))
            chars = []
