"""The process of an API server, and whether it has what its files say."""

from __future__ import annotations

import os
import time

from .. import _systemd
from .._process import Process, find_processes, read_process
from .._text.flags import parse_flags
from .._text.words import Word
from .flags import SERVERS, EtcdFlags, last, spelled, values
from .site import Site

# A process's start is known to a clock tick only.
_TICK = 0.02


def servers() -> list[Process]:
    """The kube-apiserver processes on the host's own network. One in a pod's network serves some other cluster."""
    return [process for process in find_processes("kube-apiserver") if _network(process.pid) in (_network("self"), "")]


def _network(pid: int | str) -> str:
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return ""


def _args(process: Process) -> tuple[str, ...]:
    return spelled(parse_flags([Word.of(word) for word in process.argv]))


def listeners(site: Site) -> list[Process]:
    """The kube-apiserver processes that were told to listen where this one is."""

    def place(args: tuple[str, ...]) -> tuple[str, str]:
        return last(args, "secure-port", "6443"), last(args, "bind-address")

    same_port = [process for process in servers() if place(_args(process))[0] == site.port]
    return [process for process in same_port if place(_args(process)) == place(site.args)] or same_port


def processes(site: Site) -> list[Process]:
    """Where the server is built into another program, as in k3s and microk8s, that program's process."""
    if not site.unit:
        return listeners(site)
    own = [process for process in find_processes("kube-apiserver") if process.unit == site.unit]
    main = None if own else read_process(_systemd.show(site.unit).main_pid)
    return own or ([main] if main else [])


def has_flags(site: Site, process: Process) -> bool:
    """A program that reads the file itself shows no flags. It has them if it is younger than the file."""
    if values(_args(process), SERVERS):
        return EtcdFlags.of(_args(process)).same_as(site.flags)
    return not _is_newer(site.path, process)


def is_current(site: Site, process: Process) -> bool:
    """The CA file is read at the start only."""
    return has_flags(site, process) and not _is_newer(site.tls.ca_file, process)


def _is_newer(path: str, process: Process) -> bool:
    """A time in the future says nothing, and would ask for a restart at every run."""
    try:
        return process.started + _TICK < os.stat(path).st_mtime <= time.time()
    except (OSError, ValueError):
        return False
