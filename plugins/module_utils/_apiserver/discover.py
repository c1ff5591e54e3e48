"""Finding the file that tells this host's API server where etcd is."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from .. import _launch, _systemd
from .._errors import QuorateError
from .._systemd import Unit
from .._text.files import read_text
from . import k3s, pod, service
from .running import processes, servers
from .site import Site

HOLD_DROP_IN = "/etc/systemd/system/{unit}.d/zz-quorate-held.conf"


def find(path: str = "") -> Site | None:
    """The API server whose endpoints are in `path`, or else the host's only one. None on a host with none."""
    if path:
        return _at(os.path.abspath(path))
    sites, errors = _all()
    sites = [site for site in sites if site.held] or [site for site in sites if processes(site)] or sites
    if len(sites) > 1:
        raise QuorateError(f"Several API servers are set up, in {', '.join(site.path for site in sites)}. Give `path`.")
    if not sites and errors:
        raise errors[0]
    if not sites and servers():
        raise QuorateError(
            "kube-apiserver is running, but no static pod or systemd service says where its --etcd-servers is "
            "written. Give that file as `path`."
        )
    return sites[0] if sites else None


def require(path: str = "") -> Site:
    site = find(path)
    if not site:
        raise QuorateError(
            "No kube-apiserver with an external etcd was found: no static pod, systemd service, k3s, rke2 or microk8s. "
            "Check that this host belongs among the API servers, or give the file with --etcd-servers as `path`."
        )
    return site


def _all() -> tuple[list[Site], list[QuorateError]]:
    sites: list[Site] = []
    errors = []
    for load in _loaders():
        try:
            site = load()
        except QuorateError as error:
            errors.append(error)
            continue
        if site and not any(_is_same(site, known) for known in sites):
            sites.append(_with_hold(site))
    # k3s and rke2 write their API server's manifest themselves.
    return [site for site in sites if site.form == "k3s"] or sites, errors


def _is_same(site: Site, known: Site) -> bool:
    twin = any(problem.cause.startswith(site.path + " ") for problem in known.problems)
    return twin or (os.path.realpath(site.path), site.unit) == (os.path.realpath(known.path), known.unit)


def _loaders() -> Iterator[Callable[[], Site | None]]:
    for folder in pod.folders():
        if not folder.startswith("/var/lib/rancher/"):
            yield from (partial(pod.load, path) for path in pod.manifests(folder))
    if os.path.exists(service.MICROK8S_ARGS):
        yield partial(service.load_arguments, service.MICROK8S_ARGS)
    if _systemd.booted():
        yield from (partial(_load_service, name) for name in _unit_names())


def _unit_names() -> list[str]:
    """A look at the disk first, because most hosts that are asked have no API server."""
    names = {name for name in (*k3s.PROGRAMS, "kube-apiserver.service") if _systemd.unit_file(name)}
    names |= {path.split("/")[-2][: -len(".d")] for path in glob.glob(HOLD_DROP_IN.format(unit="*"))}
    names |= set(map(_systemd.unit_name, _launch.units_running("kube-apiserver")))
    return sorted(names)


def _load_service(name: str) -> Site | None:
    unit = _systemd.show(name)
    return None if unit.masked else _load_unit(unit)


def _load_unit(unit: Unit) -> Site | None:
    return k3s.load(unit) if unit.name.startswith(("k3s", "rke2")) else service.load(unit)


def _with_hold(site: Site) -> Site:
    return replace(site, held=os.path.exists(HOLD_DROP_IN.format(unit=site.unit))) if site.unit else site


def _at(path: str) -> Site:
    """A held manifest answers to its usual path, and the other way round."""
    path = next(filter(os.path.exists, (pod.home_path(path), pod.parked_path(pod.home_path(path)))), path)
    text = read_text(path)
    site = pod.load(path) if pod.is_manifest(text) else _in_service(path) or _alone(path, text)
    if not site:
        raise QuorateError(
            f"{path} does not set --etcd-servers or datastore-endpoint. Give the file that does, or leave `path` out."
        )
    return site


def _in_service(path: str) -> Site | None:
    for site in _all()[0] if _systemd.booted() else ():
        files = (site.path, *_systemd.show(site.unit).files) if site.unit else ()
        if os.path.realpath(path) in map(os.path.realpath, files):
            return site
    return None


def _alone(path: str, text: str) -> Site | None:
    """A file that no known service reads is judged by its content."""
    if re.search(r"(?m)^\ufeff?\s*\[Service\]", text):
        main = os.path.dirname(path)[: -len(".d")] if os.path.dirname(path).endswith(".service.d") else path
        drop_ins = sorted(glob.glob(glob.escape(main) + ".d/*.conf"))
        unit = Unit(os.path.basename(main), main, tuple(drop_ins))
        site = _load_unit(unit)
        known = _systemd.booted() and main.endswith(".service") and _systemd.show(unit.name).path == main
        return site and _with_hold(replace(site, unit=unit.name if known else ""))
    if re.search(r"(?i)datastore[-_]endpoint", text):
        return k3s.load_file(path)
    is_env_file = not re.search(r"\$\{?\w", text)
    site = (is_env_file and service.load_env_file(path)) or service.load_arguments(path)
    return site and _with_hold(site)
