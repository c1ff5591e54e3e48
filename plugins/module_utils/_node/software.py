"""Which etcd program this host has."""

from __future__ import annotations

import os

from .._command import run, which
from .._config.model import Setup
from .._errors import QuorateError
from .._version import dotted, parse_version
from .model import Software


def read_software(setup: Setup, served_version: str = "") -> Software:
    """`served_version` is what the running member says. It spares starting the binary where that is the same file."""
    binary = setup.binary if setup.unit_file else which("etcd")
    process = f"/proc/{setup.pid}/exe"
    running = served_version or (version_of(process) if setup.pid and not setup.static_pod else "")
    if not os.path.isfile(binary):
        return Software(running_version=running)
    same = os.path.exists(process) and os.path.samefile(process, binary)
    return Software(binary, running if same else version_of(binary), running)


def version_of(binary: str) -> str:
    try:
        return dotted(parse_version(run([binary, "--version"], check=False, timeout=30).stdout))
    except QuorateError:
        return ""


def matches(version: str, wanted: str) -> bool:
    """Whether `version` is the wanted release, or belongs to the wanted minor."""
    return parse_version(version)[: len(parse_version(wanted))] == parse_version(wanted)
