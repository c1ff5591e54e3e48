"""kube-apiserver as a systemd service: its flags in the unit, in variables or in a file of arguments."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from .. import _launch
from .._errors import QuorateError
from .._systemd import Unit
from .._text.files import read_text
from .._text.flags import Flag, parse_flags
from .._text.shell import is_assignment, split_script
from .._text.traced import Source, Text
from .._text.words import Word, split_variable
from .site import Reader, Site, site_of

MICROK8S_ARGS = "/var/snap/microk8s/current/args/kube-apiserver"
MICROK8S_UNIT = "snap.microk8s.daemon-kubelite.service"
_SNAP = {"SNAP_DATA": "/var/snap/microk8s/current", "SNAP_COMMON": "/var/snap/microk8s/common"}


def load(unit: Unit) -> Site | None:
    def parse(read: Reader) -> tuple[Flag, ...]:
        launch = _launch.load(unit, read)
        command = launch.command("kube-apiserver")
        if command and command.uncertain:
            raise QuorateError(
                f"{command.program.text.place}: a shell sets variables before it starts kube-apiserver, so its flags "
                "cannot be told. Load them with EnvironmentFile=, or give the file with the endpoints as `path`."
            )
        words = command.arguments if command else launch.argv()
        flags = parse_flags(words)
        # Other words count as nameless flags, so that an edit is caught if it pulls the next line into the command.
        taken = {id(word) for flag in flags for word in flag.words}
        return (*flags, *(Flag("", word.text, (word,)) for word in words if id(word) not in taken))

    if not _launch.load(unit).service.texts("ExecStart"):
        return None
    try:
        site = site_of("unit", parse)
    except QuorateError:
        if not _named_by(unit):
            raise
        site = None
    if site and site.path not in unit.files:
        site = replace(site, form="env_file")
    site = site or _named_by(unit)
    return site and replace(site, unit=unit.name, user=_launch.load(unit).service.last("User"))


def _named_by(unit: Unit) -> Site | None:
    """The flags in a file that ExecStart= names: a wrapper script, or what a shell sources or pastes in."""
    for text in _launch.load(unit).service.texts("ExecStart"):
        for path in re.findall(r"/[\w./@+-]+", text.value):
            try:
                site = load_arguments(path)
            except QuorateError:
                continue
            if site:
                return site
    return None


def load_env_file(path: str) -> Site | None:
    def parse(read: Reader) -> tuple[Flag, ...]:
        variables = _launch.parse_env_file(path, read(path) or "").variables
        return tuple(flag for text in variables.values() for flag in parse_flags(split_variable(text)))

    return site_of("env_file", parse)


def load_arguments(path: str) -> Site | None:
    """A flag a line, or a shell script."""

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
        # What the script only sets is for whoever sources it.
        unused = [word for word in assignments if not re.search(rf"\$\{{?{word.value.partition('=')[0]}\b", content)]
        return (*flags, *(flag for word in unused for flag in parse_flags(split_variable(_assigned(word)))))

    if not re.search("etcd[-_]servers", read_text(path)):
        return None
    site = site_of("args_file", parse)
    return site and replace(
        site, unit=MICROK8S_UNIT if os.path.realpath(path) == os.path.realpath(MICROK8S_ARGS) else ""
    )


def _assignments(commands: tuple[tuple[Word, ...], ...]) -> list[Word]:
    return [word for words in commands for word in words if is_assignment(word)]


def _assigned(word: Word) -> Text:
    return word.text.after(word.value.index("=") + 1)
