"""Containers of etcd that do not run now. Their hosts are not empty, though no process or unit shows that."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..._base.command import run, which
from ..._base.errors import QuorateError
from ..._model.settings.setting_keys import is_option
from ..._model.setup import Setup
from .container import Container
from .process_setup import setup_from
from .running import flags_in, is_server

# A client is asked only where its engine is in use, as podman would create its folders.
_ENGINES = {"docker": "/run/docker.sock", "podman": "/var/lib/containers/storage"}
_CONTAINERD = "/run/containerd/containerd.sock"
# Kubernetes and docker manage the containers in these namespaces of containerd.
_OTHER_NAMESPACES = ("k8s.io", "moby")
_SECONDS = 10
# An image whose entry point is a script that starts etcd, such as Bitnami's.
_IMAGE = re.compile(r"(.*/)?etcd([:@][^/]*)?")
_UNREADABLE = (QuorateError, ValueError, LookupError, TypeError, AttributeError)


def stopped_containers() -> list[Setup]:
    found: list[Setup] = []
    for engine, sign in _ENGINES.items():
        if os.path.exists(sign) and which(engine):
            with suppress(*_UNREADABLE):
                found += _of_engine(engine)
    if os.path.exists(_CONTAINERD) and which("ctr"):
        with suppress(*_UNREADABLE):
            found += _of_containerd()
    return found


def from_inspection(engine: str, entry: Mapping[str, Any]) -> Setup | None:
    """`entry` is what `docker inspect` and `podman inspect` print for one container."""
    config = entry["Config"]
    if entry["State"].get("Running") and not entry["State"].get("Restarting"):
        return None
    if "io.kubernetes.pod.name" in (config.get("Labels") or {}):
        return None
    argv = [entry["Path"], *(entry.get("Args") or ())]
    if argv[0].endswith(".sh") and _IMAGE.fullmatch(config.get("Image") or ""):
        argv = [word for word in argv if not word.endswith(".sh")] or ["etcd"]
    mounts = {mount["Destination"]: mount["Source"] for mount in entry.get("Mounts") or () if mount.get("Source")}
    name = f"{engine}'s container {entry['Name'].lstrip('/')}"
    return _setup(name, argv, config.get("Env") or (), config.get("WorkingDir") or "/", mounts)


def _of_engine(engine: str) -> Iterator[Setup]:
    # Only this host's engine is meant, whichever one the user's docker context names.
    command = ["docker", f"--host=unix://{_ENGINES[engine]}"] if engine == "docker" else [engine]
    names = _output(*command, "ps", "--all", "--quiet").split()
    if not names:
        return
    for entry in json.loads(_output(*command, "container", "inspect", *names)):
        setup = from_inspection(engine, entry)
        if setup:
            yield setup


def _of_containerd() -> Iterator[Setup]:
    for namespace in _output("ctr", "namespaces", "list", "--quiet").split():
        if namespace in _OTHER_NAMESPACES:
            continue
        ctr = ("ctr", f"--namespace={namespace}")
        running = re.findall(r"(?m)^(\S+)\s+\d+\s+(?:RUNNING|PAUSED)", _output(*ctr, "tasks", "list"))
        for name in sorted(set(_output(*ctr, "containers", "list", "--quiet").split()) - set(running)):
            spec = json.loads(_output(*ctr, "containers", "info", name))["Spec"]
            process = spec["process"]
            volumes = (mount for mount in spec.get("mounts") or () if mount.get("source", "").startswith("/"))
            mounts = {mount["destination"]: mount["source"] for mount in volumes}
            label = f"containerd's container {name}"
            setup = _setup(label, process["args"], process.get("env") or (), process["cwd"], mounts)
            if setup:
                yield setup


def _setup(
    name: str, argv: Sequence[str], variables: Sequence[str], folder: str, mounts: dict[str, str]
) -> Setup | None:
    pairs = (variable.partition("=") for variable in variables)
    given = {**{key: value for key, dummy, value in pairs}, **flags_in(argv)}
    options = {key: value for key, value in given.items() if is_option(key) and value}
    if os.path.basename(argv[0]) != "etcd" or not is_server(argv, options):
        return None
    container = Container((), (), mounts, ())
    setup = setup_from(options, lambda path: container.on_host(os.path.join(folder, path)))
    return replace(setup, unmanaged=f"in {name}")


def _output(*argv: str) -> str:
    return run(argv, timeout=_SECONDS).stdout
