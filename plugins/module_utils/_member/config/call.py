"""How a unit calls etcd: itself, through a shell or a script, or in a container."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..._base.command import which
from ..._base.files import read_text
from ..._formats.flags import Command, find_command
from ..._formats.shell import split_script
from ..._formats.traced import Source, Text
from ..._formats.words import Word
from ..._model.settings.setting_keys import is_option
from ..._runtime.launch import Launch
from .container import ENGINES, Container, parse_run

_PROGRAMS = ("etcd", *ENGINES)
# etcd under a name with its version in it
_RENAMED = re.compile(r"etcd[-_.]?v?\d[\w.-]*")


@dataclass(frozen=True)
class Call:
    binary: str = ""
    arguments: tuple[Word, ...] = ()
    # NAME=value words that apply to etcd alone
    assignments: dict[str, Word] = field(default_factory=dict)
    container: Container | None = None
    # The script or command that stands between the unit and etcd, so that only the process tells the whole truth.
    script: str = ""
    found: bool = False
    # The unit calls a container engine, in a way that does not show what the container gets.
    opaque_container: bool = False

    @property
    def is_server(self) -> bool:
        """`etcd gateway` and `etcd grpc-proxy` are no members."""
        return not self.arguments or self.arguments[0].value not in ("gateway", "grpc-proxy")


def find_call(launch: Launch, overrides: Mapping[str, Text] | None = None) -> Call:
    argv = launch.argv(overrides)
    if not argv:
        return Call()
    renamed = _RENAMED.findall(" ".join(word.value for word in argv))
    command = launch.command(*_PROGRAMS, *renamed, overrides=overrides)
    place = f"the command in {argv[0].text.place}"
    # A script is the program itself, or the first argument of an interpreter.
    possible_scripts = (command.program,) if command else argv[:2]
    for word in possible_scripts:
        if _is_script(word.value):
            environment = {**launch.environment, **(overrides or {})}
            return _in_script(word.value, command.arguments if command else argv[argv.index(word) + 1 :], environment)
    if command is None:
        return Call(script=place)
    call = _call(command)
    if call is None:
        return Call(script=f"a container, by {place}", opaque_container=True)
    options = (word for name, word in call.assignments.items() if is_option(name))
    computed = any(word.computed for word in (*call.arguments, *options))
    return dataclasses.replace(call, script=place) if command.uncertain or computed else call


def _call(command: Command) -> Call | None:
    program = command.program.value
    if os.path.basename(program) not in ENGINES:
        binary = program if "/" in program else which(program)
        return Call(binary, command.arguments, command.assignments, found=True)
    container = parse_run(command.arguments)
    if container is None:
        return None
    assigned = {word.value.partition("=")[0]: word for word in container.variables if "=" in word.value}
    return Call("", container.arguments, assigned, container, found=True)


def _is_script(path: str) -> bool:
    if not path.startswith("/") or not os.path.isfile(path) or os.path.basename(path) in ENGINES:
        return False
    try:
        with open(path, "rb") as stream:
            return stream.read(2) == b"#!" or path.endswith(".sh")
    except OSError:
        return False


def _in_script(path: str, handed_on: tuple[Word, ...], environment: Mapping[str, Text]) -> Call:
    """What the script seems to run, for a service that is stopped and for naming the line to change."""
    source = Source(path, read_text(path))
    script = f"the script {path}"
    for words in reversed(split_script(source.text(0, len(source.content)), environment)):
        command = find_command(words, _PROGRAMS, environment)
        call = _call(command) if command else None
        if call:
            arguments: list[Word] = []
            for word in call.arguments:
                if Text(word.written).value.strip('"') in ("$@", "$*"):
                    arguments += handed_on
                else:
                    arguments.append(word)
            return dataclasses.replace(call, arguments=tuple(arguments), script=script)
    return Call(script=script)
