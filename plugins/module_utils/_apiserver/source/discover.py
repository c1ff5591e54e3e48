"""Finding the file that tells this host's API server where etcd is."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ..._base.errors import QuorateError
from ..._base.files import read_text
from ..._model.services import unit_name
from ..._runtime import launch, systemd
from ..._runtime.manifest import home_path, is_manifest, manifest_folders, parked_path
from ..._runtime.static_pod import StaticPod
from ..._runtime.systemd import Unit
from ..._runtime.systemd_unit import units_kept_stopped
from . import k3s, pod, service
from .flag_source import FlagSource
from .running import processes, servers


def find(path: str = "") -> FlagSource | None:
    """Find the API server whose endpoints are in `path`, or else the host's only one. Return None if there is none."""
    if path:
        return _load_path(os.path.abspath(path))
    sources, errors = _load_all()
    sources = (
        [source for source in sources if source.kept_stopped]
        or [source for source in sources if processes(source)]
        or sources
    )
    if len(sources) > 1:
        raise QuorateError(
            f"Several API servers are set up, in {', '.join(source.path for source in sources)}. Give `path`."
        )
    if not sources and errors:
        raise errors[0]
    if not sources and servers():
        raise QuorateError(
            "kube-apiserver is running, but no static pod or systemd service says where its --etcd-servers is "
            "written. Give that file as `path`."
        )
    return sources[0] if sources else None


def require(path: str = "") -> FlagSource:
    source = find(path)
    if not source:
        raise QuorateError(
            "No kube-apiserver with an external etcd was found: no static pod, systemd service, k3s, rke2 or microk8s. "
            "Check that this host belongs among the API servers, or give the file with --etcd-servers as `path`."
        )
    return source


def _load_all() -> tuple[list[FlagSource], list[QuorateError]]:
    sources: list[FlagSource] = []
    errors = []
    for load in _loaders():
        try:
            source = load()
        except QuorateError as error:
            errors.append(error)
            continue
        if source and not any(_is_same(source, known) for known in sources):
            sources.append(source)
    # k3s and rke2 write their API server's manifest themselves.
    return [source for source in sources if source.form == "k3s"] or sources, errors


def _is_same(source: FlagSource, known: FlagSource) -> bool:
    is_duplicate = isinstance(known.runtime, StaticPod) and source.path in known.runtime.duplicates()
    return is_duplicate or _identity(source) == _identity(known)


def _identity(source: FlagSource) -> tuple[str, ...]:
    """A manifest may be found under two names, as its folder can be a link."""
    names = [source.path]
    if source.runtime:
        names.append(source.runtime.name)
    return tuple(map(os.path.realpath, names))


def _loaders() -> Iterator[Callable[[], FlagSource | None]]:
    for folder in manifest_folders():
        if not folder.startswith("/var/lib/rancher/"):
            yield from (partial(pod.load, path) for path in pod.manifests(folder))
    if os.path.exists(service.MICROK8S_ARGS):
        yield partial(service.load_arguments, service.MICROK8S_ARGS)
    if systemd.booted():
        yield from (partial(_load_service, name) for name in _unit_names())


def _unit_names() -> list[str]:
    """Look for unit files before asking systemd, because most hosts that are asked have no API server."""
    names = {name for name in (*k3s.PROGRAMS, "kube-apiserver.service") if systemd.unit_file(name)}
    names |= units_kept_stopped()
    names |= set(map(unit_name, launch.units_running("kube-apiserver")))
    return sorted(names)


def _load_service(name: str) -> FlagSource | None:
    unit = systemd.show(name)
    return None if unit.masked else _load_unit(unit)


def _load_unit(unit: Unit) -> FlagSource | None:
    return k3s.load(unit) if unit.name.startswith(("k3s", "rke2")) else service.load(unit)


def _load_path(path: str) -> FlagSource:
    """A parked manifest is also found by its usual path, and a manifest in its usual place by its parked path."""
    path = next(filter(os.path.exists, (home_path(path), parked_path(home_path(path)))), path)
    text = read_text(path)
    source = pod.load(path) if is_manifest(text) else _service_reading(path) or _load_by_content(path, text)
    if not source:
        raise QuorateError(
            f"{path} does not set --etcd-servers or datastore-endpoint. Give the file that does, or leave `path` out."
        )
    return source


def _service_reading(path: str) -> FlagSource | None:
    if not systemd.booted():
        return None
    sources, dummy = _load_all()
    for source in sources:
        files = (source.path, *source.runtime.files) if source.runtime else ()
        if os.path.realpath(path) in map(os.path.realpath, files):
            return source
    return None


def _load_by_content(path: str, text: str) -> FlagSource | None:
    """A file that no known service reads is judged by its content."""
    if re.search(r"(?m)^\ufeff?\s*\[Service\]", text):
        main = os.path.dirname(path)[: -len(".d")] if os.path.dirname(path).endswith(".service.d") else path
        drop_ins = sorted(glob.glob(glob.escape(main) + ".d/*.conf"))
        unit = Unit(os.path.basename(main), main, tuple(drop_ins))
        source = _load_unit(unit)
        is_known_to_systemd = systemd.booted() and main.endswith(".service") and systemd.show(unit.name).path == main
        if source and not is_known_to_systemd:
            return replace(source, runtime=None)
        return source
    if re.search(r"(?i)datastore[-_]endpoint", text):
        return k3s.load_file(path)
    is_env_file = not re.search(r"\$\{?\w", text)
    source = service.load_env_file(path) if is_env_file else None
    return source or service.load_arguments(path)
