"""The commands in an `sh -c` string, as far as they can be known without running it."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .traced import Char, Text
from .words import Word, lookup

_VARIABLE = re.compile(r"\$(?:\{([A-Za-z_]\w*)(?:(:?-)([^}$`\"'\\]*))?\}|([A-Za-z_]\w*))", re.ASCII)
_COMPUTED = re.compile(r"\$\((?:[^()]|\([^()]*\))*\)?|`[^`]*`?|\$\{[^}]*\}?|\$[0-9@*#?$!-]")
_REDIRECTION = re.compile(r"(?:&|\d?)[<>]{1,3}(?:&[\d-]|[ \t]*[^\s;&|()]*)")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=", re.ASCII)
_LONGEST_NAME = 256


def split_script(script: Text, environment: Mapping[str, Text]) -> tuple[tuple[Word, ...], ...]:
    """Each simple command's words, with variables expanded and without redirections or comments."""
    return _Splitter(script, environment).commands()


def is_assignment(word: Word) -> bool:
    return bool(_ASSIGNMENT.match(word.value))


def _in_bare(text: str) -> str:
    return re.sub(r"""[\s\\"'$`;&|<>()*?{}]|^[#~]""", r"\\\g<0>", text)


def _in_double(text: str) -> str:
    return re.sub(r'[\\"$`]', r"\\\g<0>", text)


def _in_single(text: str) -> str:
    return text.replace("'", "'\\''")


_QUOTING = {"": _in_bare, '"': _in_double, "'": _in_single}


class _Splitter:
    def __init__(self, script: Text, environment: Mapping[str, Text]) -> None:
        self._script = script.value
        self._chars = script.chars
        self._environment = environment
        self._commands: list[list[Word]] = [[]]
        self._quote = ""
        # The word being read: its value, its characters as written, and whether it counts even when empty.
        self._value: list[Char] = []
        self._written: list[Char] = []
        self._quoted = self._computed = False

    def commands(self) -> tuple[tuple[Word, ...], ...]:
        at = 0
        while at < len(self._script):
            at = self._between_words(at) or self._in_word(at)
        self._end_word()
        return tuple(tuple(words) for words in self._commands if words)

    def _between_words(self, at: int) -> int:
        """The offset after the blank, operator or comment at `at`, or 0 if there is none."""
        script = self._script
        char = script[at]
        if self._quote:
            return 0
        if script.startswith("\\\n", at):
            return at + 2
        if char == "#" and not self._written:
            end = script.find("\n", at)
            return end if end > 0 else len(script)
        redirection = None if char.isdigit() and self._written else _REDIRECTION.match(script, at)
        if not redirection and char not in " \t\n;&|()":
            return 0
        self._end_word()
        if not redirection and char not in " \t":
            self._commands.append([])
        return redirection.end() if redirection else at + 1

    def _in_word(self, at: int) -> int:
        char = self._chars[at]
        end = at + 1
        here = char.within(_QUOTING[self._quote])
        following = self._script[end : end + 1]
        opens_quote = not self._quote and char.value in "'\""
        can_be_escaped = not self._quote or following in '\\"$`\n'
        if char.value == self._quote or opens_quote:
            self._quote = char.value if opens_quote else ""
            self._quoted = True
        elif self._quote == "'":
            self._value.append(here)
        elif char.value == "\\" and following and can_be_escaped:
            self._value += here.standing_for(following.strip("\n"), self._chars[end])
            end += 1
        elif variable := _VARIABLE.match(self._script, at):
            end = variable.end()
            if self._expand(variable):
                return end
        elif computed := _COMPUTED.match(self._script, at):
            self._computed = True
            end = computed.end()
        else:
            self._value.append(here)
        self._written += self._chars[at:end]
        return end

    def _expand(self, reference: re.Match[str]) -> bool:
        """Add a variable's value, and return whether it was split into several words."""
        name = reference.group(1) or reference.group(4)
        operator = reference.group(2)
        chars = lookup(name, self._environment).chars
        # `${NAME-default}` replaces only an unset variable, and `${NAME:-default}` also an empty one.
        default_applies = operator == ":-" or name not in self._environment
        if operator and not chars and default_applies:
            chars = self._chars[reference.start(3) : reference.end(3)]
        if self._quote or not any(char.value in " \t\n" for char in chars) or self._is_assigning():
            self._value += chars
            return False
        for char in chars:
            if char.value in " \t\n":
                self._end_word()
            else:
                self._value.append(char)
                self._written.append(char)
        return True

    def _is_assigning(self) -> bool:
        return bool(_ASSIGNMENT.match("".join(char.value for char in self._value[:_LONGEST_NAME])))

    def _end_word(self) -> None:
        if self._value or self._quoted or self._computed:
            self._commands[-1].append(Word(Text(tuple(self._value)), tuple(self._written), (_in_bare,), self._computed))
        self._value = []
        self._written = []
        self._quoted = self._computed = False
