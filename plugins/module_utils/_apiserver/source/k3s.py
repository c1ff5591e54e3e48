"""k3s and rke2, which give their API server what their own `datastore-*` settings say."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from dataclasses import replace

from ..._base.files import Reader
from ..._formats.envfile import EnvFile
from ..._formats.flags import Flag, last_flag_value, spelled
from ..._formats.traced import Source
from ..._formats.words import Word
from ..._formats.yaml_scan import scan
from ..._formats.yaml_text import word_of
from ..._runtime.launch import load_launch, parse_env_file
from ..._runtime.systemd import Unit
from ..._runtime.systemd_unit import SystemdUnit
from .flag_source import FlagSource, flag_source_of
from .flags import K3S_NAMES
from .running import KUBE_APISERVER

PROGRAMS = {"k3s.service": "k3s", "rke2-server.service": "rke2"}
_MEANINGS = {**{own: name for name, own in K3S_NAMES.items()}, "https-listen-port": "secure-port"}


def load(unit: Unit) -> FlagSource | None:
    program = "rke2" if "rke2" in unit.name else "k3s"

    def parse(read: Reader) -> tuple[Flag, ...]:
        launch = load_launch(unit, read)
        command = launch.command(program)
        given = command.flags if command else ()
        args = spelled(given)
        config = last_flag_value(args, "c", f"/etc/rancher/{program}/config.yaml")
        config = last_flag_value(args, "config", config)
        variables = [flag for file in launch.env_files for flag in _in_variables(file)]
        inline = [
            Flag(_setting(name), word.text.after(len(name) + 1), (word,)) for name, word in launch.service.environment
        ]
        return _effective(*inline, *variables, *_in_config(config, read), *given)

    return flag_source_of("k3s", parse, SystemdUnit(unit.name, KUBE_APISERVER, unit))


def load_file(path: str) -> FlagSource | None:
    """A configuration or env file that no known service reads."""

    def parse(read: Reader) -> tuple[Flag, ...]:
        variables = _effective(*_in_variables(parse_env_file(path, read(path) or "")))
        return variables or _effective(*_in_config(path, read))

    return flag_source_of("k3s", parse)


def _effective(*flags: Flag) -> tuple[Flag, ...]:
    """In k3s a later setting replaces an earlier one, whereas kube-apiserver joins repeated lists."""
    found = {_MEANINGS[flag.name]: flag for flag in flags if flag.name in _MEANINGS}
    return tuple(replace(flag, name=name) for name, flag in found.items() if flag.value and flag.value.value)


def _setting(variable: str) -> str:
    prefix, dummy, name = variable.partition("_")
    return name.lower().replace("_", "-") if prefix in ("K3S", "RKE2") else ""


def _in_variables(file: EnvFile) -> Iterator[Flag]:
    for item in file.assignments:
        yield Flag(_setting(item.key), item.text, (Word(item.text, file.source.text(item.start, item.end).chars),))


def _in_config(config: str, read: Reader) -> Iterator[Flag]:
    more = sorted(glob.glob(os.path.join(glob.escape(config) + ".d", "*.y*ml")))
    for path in (config, *more):
        file = Source(path, read(path) or "")
        for root in scan(file.content, path):
            for key, node in root.entries:
                if key.value in _MEANINGS:
                    yield Flag(key.value, word_of(node, file).text, (word_of(key, file), word_of(node, file)))


def spellings(flag: str, value: str) -> list[str]:
    """The ways to give one of kube-apiserver's flags: on the command line, in the YAML file, or as a variable."""
    key = K3S_NAMES[flag]
    return [f"--{key}={value}", f"{key}: {value}", f"K3S_{key.upper().replace('-', '_')}={value}"]
