"""Which etcd program this host has."""

from __future__ import annotations

import os

from ..._base.command import run, which
from ..._base.errors import QuorateError
from ..._model.node import Software
from ..._model.setup import Setup
from ..._model.versions import dotted, parse_version


def read_software(setup: Setup, served_version: str = "") -> Software:
    """`served_version` is what the running member says. It spares starting the binary where that is the same file."""
    if setup.static_pod:
        # Kubernetes' images have tags such as 3.5.21-0.
        tag = setup.image.partition("@")[0].rpartition("/")[2].partition(":")[2]
        return Software(setup.binary, served_version or dotted(parse_version(tag)), served_version)
    binary = setup.binary if setup.unit_file else which("etcd")
    process = f"/proc/{setup.pid}/exe"
    running = served_version or (version_of(process) if setup.pid and setup.unit_file else "")
    if not os.path.isfile(binary):
        return Software(running_version=running)
    same = os.path.exists(process) and os.path.samefile(process, binary)
    return Software(binary, running if same else version_of(binary), running, which("etcdctl", os.path.dirname(binary)))


def version_of(binary: str) -> str:
    try:
        return dotted(parse_version(run([binary, "--version"], check=False, timeout=30).stdout))
    except QuorateError:
        return ""
