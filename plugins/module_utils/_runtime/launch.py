"""What a systemd service would run if it started now, traced to the files that say so."""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from .._base.errors import QuorateError
from .._base.files import Reader, read_optional, reader
from .._base.process import find_processes
from .._formats import envfile
from .._formats import unit as unit_syntax
from .._formats.flags import Command, find_command
from .._formats.traced import Source, Text
from .._formats.words import Word, expand
from .._model.services import short_name
from . import systemd
from .systemd import Unit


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


def load_launch(unit: Unit, read: Reader | None = None) -> Launch:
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
    version = systemd.version() if "\\" in content else envfile.NEWEST
    return envfile.parse(path, content, version or envfile.NEWEST)


def units_running(program: str, accept: Callable[[Launch], bool] | None = None) -> tuple[str, ...]:
    """The services that run the program now, or whose ExecStart= calls it (or that `accept` takes)."""
    if not systemd.booted():
        return ()
    names = set()
    for process in find_processes(program):
        # A process under containerd.service or ssh.service is not that service's program.
        if process.unit and (program in process.unit or systemd.show(process.unit).main_pid == process.pid):
            names.add(process.unit)
    for name in _installed_services() - names:
        # Another service's unreadable file is no reason to stop.
        with contextlib.suppress(QuorateError):
            unit = Unit(name, systemd.unit_file(name), tuple(systemd.drop_ins_of(name)))
            if any(program in (read_optional(path) or "") for path in unit.files):
                launch = load_launch(unit)
                is_wanted = accept(launch) if accept else launch.command(program)
                if is_wanted:
                    names.add(name)
    return tuple(sorted(map(short_name, names)))


def _installed_services() -> set[str]:
    """List the enabled instances of templates, and each service file that is neither an alias nor a template."""
    names = {os.path.basename(path) for path in glob.glob(f"{systemd.UNIT_FOLDERS[0]}/*.wants/*@*.service")}
    for folder in {os.path.realpath(folder) for folder in systemd.UNIT_FOLDERS}:
        for path in glob.glob(f"{folder}/*.service"):
            name = os.path.basename(path)
            if not os.path.islink(path) or os.path.basename(os.readlink(path)) == name:
                names.add(name)
    return {name for name in names if not name.endswith("@.service")}


def _specifiers(name: str) -> dict[str, str]:
    return unit_syntax.specifiers_for(name, os.uname().nodename, (read_optional("/etc/machine-id") or "").strip())
