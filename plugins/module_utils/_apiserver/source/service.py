"""kube-apiserver as a systemd service: its flags in the unit, in variables or in a file of arguments."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._base.files import Reader, read_text
from ..._formats.flags import Flag, parse_flags
from ..._formats.shell import is_assignment, split_script
from ..._formats.traced import Source, Text
from ..._formats.words import Word, split_variable
from ..._runtime.launch import load_launch, parse_env_file
from ..._runtime.systemd import Unit
from ..._runtime.systemd_unit import SystemdUnit
from .flag_source import FlagSource, flag_source_of
from .running import KUBE_APISERVER

MICROK8S_ARGS = "/var/snap/microk8s/current/args/kube-apiserver"
MICROK8S_UNIT = "snap.microk8s.daemon-kubelite.service"
_SNAP = {"SNAP_DATA": "/var/snap/microk8s/current", "SNAP_COMMON": "/var/snap/microk8s/common"}


def load(unit: Unit) -> FlagSource | None:
    runtime = SystemdUnit(unit.name, KUBE_APISERVER, unit)
    if not load_launch(unit).service.texts("ExecStart"):
        return None
    try:
        source = flag_source_of("unit", runtime.flags)
    except QuorateError:
        if not _named_by(unit):
            raise
        source = None
    if source and source.path not in unit.files:
        source = replace(source, form="env_file")
    source = source or _named_by(unit)
    if not source:
        return None
    return replace(source, runtime=runtime, user=load_launch(unit).service.last("User"))


def _named_by(unit: Unit) -> FlagSource | None:
    """The flags in a file that ExecStart= names: a wrapper script, or what a shell sources or pastes in."""
    for text in load_launch(unit).service.texts("ExecStart"):
        for path in re.findall(r"/[\w./@+-]+", text.value):
            try:
                source = load_arguments(path)
            except QuorateError:
                continue
            if source:
                return source
    return None


def load_env_file(path: str) -> FlagSource | None:
    def parse(read: Reader) -> tuple[Flag, ...]:
        variables = parse_env_file(path, read(path) or "").variables
        return tuple(flag for text in variables.values() for flag in parse_flags(split_variable(text)))

    return flag_source_of("env_file", parse)


def load_arguments(path: str) -> FlagSource | None:
    """Load a file that has one flag on each line, or a shell script."""

    def parse(read: Reader) -> tuple[Flag, ...]:
        content = read(path) or ""
        script = Text(
            tuple(char for char in Source(path, content).text(0, len(content)).chars if char.value not in "\r\ufeff")
        )
        variables = {name: Text.of(_SNAP.get(name, f"${name}")) for name in re.findall(r"\$\{?(\w+)", content)}
        assignments = _assignments(split_script(script, variables))
        variables.update((word.value.partition("=")[0], _assigned(word)) for word in assignments if not word.computed)
        commands = split_script(script, variables)
        flags = [flag for words in commands for flag in parse_flags(words)]
        # A variable that the script sets and does not use is meant for whatever sources the script.
        unused = [word for word in assignments if not re.search(rf"\$\{{?{word.value.partition('=')[0]}\b", content)]
        return (*flags, *(flag for word in unused for flag in parse_flags(split_variable(_assigned(word)))))

    content = read_text(path)
    if not re.search("etcd[-_]servers", content):
        return None
    if "\0" in content:
        line = content.count("\n", 0, content.index("\0")) + 1
        raise QuorateError(f"{path}:{line}: This line has a NUL byte, which no flag or variable can hold. Remove it.")
    source = flag_source_of("args_file", parse)
    is_microk8s = os.path.realpath(path) == os.path.realpath(MICROK8S_ARGS)
    return replace(source, runtime=SystemdUnit(MICROK8S_UNIT, KUBE_APISERVER)) if source and is_microk8s else source


def _assignments(commands: tuple[tuple[Word, ...], ...]) -> list[Word]:
    return [word for words in commands for word in words if is_assignment(word)]


def _assigned(word: Word) -> Text:
    return word.text.after(word.value.index("=") + 1)
