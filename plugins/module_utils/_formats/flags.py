"""Finding a program in a command line, and its flags."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from .shell import is_assignment, split_script
from .traced import Text
from .words import Word

_SHELLS = ("sh", "bash", "dash", "ash", "ksh", "zsh")
# Programs that run their arguments as a command.
_PREFIXES = ("exec", "env", "nice", "ionice", "chrt", "taskset", "numactl", "nohup", "setsid", "stdbuf", "go-runner")
# Shell commands after which the variables are no longer the unit's.
_SETS_VARIABLES = (".", "source", "export", "eval", "unset", "read", "declare")
_FLAG = re.compile(r"--?([A-Za-z][\w.-]*)(=|\Z)", re.ASCII)
_MAX_NESTED_SHELLS = 4


@dataclass(frozen=True)
class Flag:
    # Without the leading dashes, and with `-` for `_`: Kubernetes accepts both spellings.
    name: str
    # None for a switch that has no value. Give it to `traced.replace` to change it.
    value: Text | None
    # One word for `--name=value`, two for `--name value`.
    words: tuple[Word, ...]


@dataclass(frozen=True)
class Command:
    program: Word
    arguments: tuple[Word, ...]
    # Variables set for this command alone: `NAME=value program`, or through env(1).
    assignments: dict[str, Word] = field(default_factory=dict)
    # The shell reads or sets variables before this command, so the expansions here may be wrong.
    uncertain: bool = False

    @property
    def flags(self) -> tuple[Flag, ...]:
        return parse_flags(self.arguments)


def parse_flags(words: Sequence[Word]) -> tuple[Flag, ...]:
    """Every flag, repeated ones too. A word that follows a flag with no `=` and is no flag itself is its value."""
    flags = []
    for at, word in enumerate(words):
        found = _FLAG.match(word.value)
        if not found:
            continue
        name = found.group(1).replace("_", "-")
        if found.group(2):
            flags.append(Flag(name, word.text.after(found.end()), (word,)))
        elif at + 1 < len(words) and not _FLAG.match(words[at + 1].value):
            flags.append(Flag(name, words[at + 1].text, (word, words[at + 1])))
        else:
            flags.append(Flag(name, None, (word,)))
    return tuple(flags)


def find_command(
    words: Sequence[Word], programs: Collection[str], environment: Mapping[str, Text], _depth: int = 0
) -> Command | None:
    """The call of one of `programs` (file names) in `words`: direct, behind env or nice, or inside `sh -c`."""
    assignments: dict[str, Word] = {}
    prefixed = False
    for at, word in enumerate(words):
        name = os.path.basename(word.value)
        if is_assignment(word):
            assignments[word.value.partition("=")[0]] = word
        elif name in programs:
            return Command(word, tuple(words[at + 1 :]), assignments)
        elif name in _SHELLS and _depth < _MAX_NESTED_SHELLS:
            return _find_in_shell(words[at + 1 :], programs, environment, assignments, _depth + 1)
        elif name in _PREFIXES:
            prefixed = True
        elif not prefixed or not re.fullmatch(r"-.*|[\d,x-]+|all", word.value):
            break
    return None


def _find_in_shell(
    arguments: Sequence[Word],
    programs: Collection[str],
    environment: Mapping[str, Text],
    assignments: dict[str, Word],
    depth: int,
) -> Command | None:
    scripts = [
        script for option, script in zip(arguments, arguments[1:]) if re.fullmatch(r"-[a-z]*c[a-z]*", option.value)
    ]
    if not scripts:
        return None
    inner = {**environment, **{name: word.text.after(len(name) + 1) for name, word in assignments.items()}}
    uncertain = False
    for words in split_script(scripts[0].text, inner):
        found = find_command(words, programs, inner, depth)
        if found:
            both = {**assignments, **found.assignments}
            return Command(found.program, found.arguments, both, uncertain or found.uncertain)
        uncertain = uncertain or words[0].value in _SETS_VARIABLES or all(map(is_assignment, words))
    return None


def spelled(flags: Iterable[Flag]) -> tuple[str, ...]:
    """Each flag as one word, however it was written."""
    return tuple(f"--{flag.name}={flag.value.value if flag.value else ''}" for flag in flags)


def flag_values(args: Sequence[str], name: str) -> list[str]:
    return [arg.partition("=")[2] for arg in args if arg.startswith(f"--{name}=")]


def last_flag_value(args: Sequence[str], name: str, default: str = "") -> str:
    values = flag_values(args, name)
    return values[-1] if values else default


def spelled_argv(argv: Sequence[str]) -> tuple[str, ...]:
    """The flags of a running process."""
    return spelled(parse_flags([Word.of(word) for word in argv]))
