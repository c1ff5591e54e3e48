"""The process of an API server, and whether it has what its files say."""

from __future__ import annotations

import os

from ..._base.process import Process, find_processes
from ..._formats.flags import flag_values, last_flag_value, spelled_argv
from ..._runtime.interface import Program
from .flag_source import FlagSource
from .flags import SERVERS, EtcdFlags


def servers() -> list[Process]:
    return on_own_network("kube-apiserver")


def on_own_network(program: str) -> list[Process]:
    """Its processes on the host's own network. One in a pod's network serves some other cluster."""
    return [process for process in find_processes(program) if _network(process.pid) in (_network("self"), "")]


def _network(pid: int | str) -> str:
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return ""


def _args(process: Process) -> tuple[str, ...]:
    return spelled_argv(process.argv)


def listeners(args: tuple[str, ...]) -> list[Process]:
    """The kube-apiserver processes that were told to listen where these flags say."""

    def port(flags: tuple[str, ...]) -> str:
        return last_flag_value(flags, "secure-port", "6443")

    def bind_address(flags: tuple[str, ...]) -> str:
        return last_flag_value(flags, "bind-address")

    same_port = [process for process in servers() if port(_args(process)) == port(args)]
    same_address = [process for process in same_port if bind_address(_args(process)) == bind_address(args)]
    return same_address or same_port


KUBE_APISERVER = Program("kube-apiserver", listeners, SERVERS)


def processes(source: FlagSource) -> list[Process]:
    """rke2 runs the server in a pod, which outlives a restart of the unit and answers with its old flags."""
    if not source.runtime:
        return listeners(source.args)
    found = listeners(source.args) if source.form == "k3s" else []
    return found or source.runtime.processes()


def has_flags(source: FlagSource, process: Process) -> bool:
    """A program that reads the file itself shows no flags. It has them if it is younger than the file."""
    if flag_values(_args(process), SERVERS):
        return EtcdFlags.of(_args(process)).same_as(source.flags)
    return not process.is_older_than(source.path)


def is_current(source: FlagSource, process: Process) -> bool:
    """The CA file is read at the start only."""
    return has_flags(source, process) and not process.is_older_than(source.tls.ca_file)
