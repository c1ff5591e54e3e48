"""What a systemd service would run if it started now, traced to the files that say so.

To change one flag wherever it is written (the unit, a drop-in, a variable in an env file, an `sh -c` string):

    unit = show(units_running("kube-apiserver")[0])
    command = load(unit).command("kube-apiserver")
    flag = next(flag for flag in command.flags if flag.name == "etcd-servers")
    edits = edits_of(replace(flag.value, "https://a:2379"))
    check = load(unit, reader(edits)).command("kube-apiserver")

Compare `check` with what was wanted, apply the edits, and reload systemd if one of them is in `unit.files`.
"""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from . import _systemd
from ._errors import QuorateError
from ._process import find_processes
from ._systemd import Unit
from ._text import envfile
from ._text import unit as unit_syntax
from ._text.files import FileEdit, read_optional
from ._text.flags import Command, find_command
from ._text.traced import Source, Text
from ._text.words import Word, expand


@dataclass(frozen=True)
class Launch:
    service: unit_syntax.Service
    # Each path that an EnvironmentFile= names, whether or not it exists, and the files that do.
    env_paths: tuple[str, ...]
    env_files: tuple[envfile.EnvFile, ...]
    environment: dict[str, Text]

    def argv(self, overrides: Mapping[str, Text] | None = None) -> tuple[Word, ...]:
        """The words of ExecStart= as the program gets them."""
        words, expanding = self.service.start
        return (words[0], *expand(words[1:], {**self.environment, **(overrides or {})})) if expanding else words

    def command(self, *programs: str, overrides: Mapping[str, Text] | None = None) -> Command | None:
        """The call of one of `programs` in ExecStart=, also inside `sh -c`. None if it is not there."""
        return find_command(self.argv(overrides), programs, {**self.environment, **(overrides or {})})


def reader(edits: Iterable[FileEdit] = ()) -> Callable[[str], str | None]:
    """Reads files as they would be after `edits`."""
    planned = {os.path.realpath(edit.path): edit.after for edit in edits}

    def read(path: str) -> str | None:
        real = os.path.realpath(path)
        if real == os.devnull:
            return None
        return planned[real] if real in planned else read_optional(path)

    return read


def load(unit: Unit, read: Callable[[str], str | None] | None = None) -> Launch:
    """Read the unit, its drop-ins and its env files from disk, whether or not systemd has reloaded them."""
    read = read or reader()
    sources = [Source(path, read(path) or "") for path in unit.files]
    service = unit_syntax.parse(sources, _specifiers(unit.name))
    paths: list[str] = []
    for value in service.values("EnvironmentFile"):
        pattern = value[1:] if value.startswith("-") else value
        if pattern.startswith("/") and "\0" not in pattern:
            paths += sorted(glob.glob(pattern)) if set(pattern) & set("*?[") else [pattern]
    contents = ((path, read(path)) for path in paths)
    files = tuple(parse_env_file(path, content) for path, content in contents if content is not None)
    environment = {name: word.text.after(len(name) + 1) for name, word in service.environment}
    for file in files:
        environment.update(file.variables)
    unset = {word.value for word in service.words("UnsetEnvironment")}
    kept = {name: text for name, text in environment.items() if not unset & {name, f"{name}={text.value}"}}
    return Launch(service, tuple(paths), files, kept)


def parse_env_file(path: str, content: str) -> envfile.EnvFile:
    """Read an env file as this machine's systemd does. Versions differ only on backslashes."""
    return envfile.parse(path, content, ("\\" in content and _systemd.version()) or envfile.NEWEST)


def units_running(program: str, accept: Callable[[Launch], bool] | None = None) -> tuple[str, ...]:
    """The services that run the program now, or whose ExecStart= calls it (or that `accept` takes)."""
    if not _systemd.booted():
        return ()
    names = set()
    for process in find_processes(program):
        # A process under containerd.service or ssh.service is not that service's program.
        if process.unit and (program in process.unit or _systemd.show(process.unit).main_pid == process.pid):
            names.add(process.unit)
    for name in _installed_services() - names:
        # Another service's unreadable file is no reason to stop.
        with contextlib.suppress(QuorateError):
            unit = Unit(name, _systemd.unit_file(name), tuple(_systemd.drop_ins_of(name)))
            if any(program in (read_optional(path) or "") for path in unit.files):
                launch = load(unit)
                if accept(launch) if accept else launch.command(program):
                    names.add(name)
    return tuple(sorted(map(_systemd.short_name, names)))


def _installed_services() -> set[str]:
    """Services with a file, less aliases and templates, and the enabled instances of templates."""
    names = {os.path.basename(path) for path in glob.glob(f"{_systemd.UNIT_FOLDERS[0]}/*.wants/*@*.service")}
    for folder in {os.path.realpath(folder) for folder in _systemd.UNIT_FOLDERS}:
        for path in glob.glob(f"{folder}/*.service"):
            name = os.path.basename(path)
            if not os.path.islink(path) or os.path.basename(os.readlink(path)) == name:
                names.add(name)
    return {name for name in names if not name.endswith("@.service")}


def _specifiers(name: str) -> dict[str, str]:
    return unit_syntax.specifiers_for(name, os.uname().nodename, (read_optional("/etc/machine-id") or "").strip())
