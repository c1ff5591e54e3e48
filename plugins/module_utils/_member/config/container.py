"""etcd started by `docker run` or its like."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from ..._base.paths import through_mounts
from ..._formats.flags import parse_flags
from ..._formats.words import Word

ENGINES = ("docker", "podman", "nerdctl")
# The options of `run` that take no value. The first word that is neither an option nor a value is the image.
_SWITCHES = (
    "d i t P it ti dt di dit itd rm init detach interactive tty privileged read-only replace publish-all "
    "no-healthcheck no-hosts oom-kill-disable sig-proxy env-host quiet"
)


@dataclass(frozen=True)
class Container:
    env_paths: tuple[str, ...]
    # NAME=value, or a NAME that is handed on, from each -e
    variables: tuple[Word, ...]
    # The host's path for each path in the container
    mounts: dict[str, str]
    # What etcd gets
    arguments: tuple[Word, ...]

    def on_host(self, path: str) -> str:
        """Where the host has a file that etcd sees, or an empty string."""
        return through_mounts(path, self.mounts.items())


def parse_run(arguments: Sequence[Word]) -> Container | None:
    """The engine's arguments, if they run an image of etcd."""
    values = [word.value for word in arguments]
    at = values.index("run") + 1 if "run" in values else len(values)
    options = []
    while at < len(values) and values[at].startswith("-"):
        width = 1 if "=" in values[at] or values[at].lstrip("-") in _SWITCHES.split() else 2
        options += [(flag.name, flag.value) for flag in parse_flags(arguments[at : at + width])]
        at += width
    rest = tuple(arguments[at + 1 :])
    program = os.path.basename(rest[0].value) if rest and not rest[0].value.startswith("-") else ""
    if at >= len(values):
        return None
    image = values[at]
    runs_etcd = program == "etcd" if program else "etcd" in image
    if not runs_etcd:
        return None
    volumes = [text.value.split(":") for name, text in options if text and name in ("v", "volume")]
    return Container(
        env_paths=tuple(text.value for name, text in options if text and name == "env-file"),
        variables=tuple(Word(text) for name, text in options if text and name in ("e", "env")),
        mounts={parts[1]: parts[0] for parts in volumes if len(parts) > 1 and parts[0].startswith("/")},
        arguments=rest[1:] if program else rest,
    )
