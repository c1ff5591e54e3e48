"""Telling whether the host's member is an etcd that neither a unit nor kubeadm runs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._base.process import Process
from ..._base.urls import Url, split_list, valid_urls
from ..._model.setup import Setup
from ..._storage import wal
from ..data.datadir import folders_of, log_folder, read_data
from ..host.network import read_network
from ..state.record import record_path
from .process_setup import setup_of_process
from .stopped_containers import stopped_containers

_LISTENING = {"ETCD_LISTEN_CLIENT_URLS": "http://localhost:2379", "ETCD_LISTEN_PEER_URLS": "http://localhost:2380"}
_ADVERTISED = ("ETCD_ADVERTISE_CLIENT_URLS", "ETCD_INITIAL_ADVERTISE_PEER_URLS")


def member_among(processes: Sequence[Process], unit: Setup, is_named: bool, data_dir: str) -> Setup:
    """The unmanaged etcd that is meant, or else `unit`, which need not exist. No unit runs any of `processes`.

    One that has the unit's data or ports is always meant. Any other is meant only if nothing speaks for the unit.
    """
    is_unused = _is_unused(unit)
    if unit.pid and unit.state == "active" and not is_unused:
        return unit
    any_may_be_meant = is_unused and not is_named
    running = []
    candidates = []
    for process in processes:
        try:
            setup = setup_of_process(process)
        except QuorateError:
            # A file that cannot be read must neither hide the member, nor hold up the work on another.
            if any_may_be_meant:
                raise
            continue
        running.append(setup)
        if not _is_workload(process, setup):
            candidates.append(setup)
    if is_unused and not candidates:
        candidates = stopped_containers()

    folders = [data_dir, folders_of(unit, unit.settings).path] if unit.exists else [data_dir]
    meant = [one for one in (*running, *candidates) if _is_at_one_of(one, folders)]
    if not meant and any_may_be_meant and data_dir:
        meant = [one for one in candidates if one.inner_data_dir == os.path.normpath(data_dir)]
    # A second cluster's unit has the usual ports too, until it is given its own.
    if not meant and (unit.service == "etcd" or not is_unused):
        meant = [one for one in candidates if _takes_ports_of(unit, one, anywhere=is_unused)]
    if not meant and any_may_be_meant:
        meant = candidates
    return _the_one(meant, unit)


def _the_one(meant: Sequence[Setup], unit: Setup) -> Setup:
    by_folder = {one.settings.get("ETCD_DATA_DIR", one.unmanaged): one for one in reversed(meant)}
    if not by_folder:
        return unit
    if len(by_folder) > 1:
        choices = tuple(f"{one.unmanaged} with its data in {folder}" for folder, one in sorted(by_folder.items()))
        return replace(unit, unmanaged_choices=choices)
    return replace(meant[0], service=unit.service)


def _is_unused(unit: Setup) -> bool:
    """Whether there is no unit, or only the one that came with a package and that nobody has set up or written to."""
    if not unit.exists:
        return True
    urls = [url for key in (*_LISTENING, *_ADVERTISED) for url in _urls(unit, key)]
    if unit.wrapper or not all(url.is_loopback for url in urls) or os.path.exists(record_path(unit.service)):
        return False
    with suppress(QuorateError, OSError):
        data = read_data(*folders_of(unit, unit.settings))
        return not data.exists or not wal.has_client_writes(log_folder(data))
    return False


def _is_workload(process: Process, setup: Setup) -> bool:
    """A pod in Kubernetes' own network belongs to some application, and may be on another node tomorrow."""
    return setup.own_network and "KUBERNETES_SERVICE_HOST" in (process.environment or {})


def _is_at_one_of(setup: Setup, folders: Sequence[str]) -> bool:
    own = setup.settings.get("ETCD_DATA_DIR", "")
    return any(os.path.isdir(own) and os.path.isdir(folder) and os.path.samefile(own, folder) for folder in folders)


def _takes_ports_of(unit: Setup, other: Setup, anywhere: bool) -> bool:
    """With `anywhere` the port alone counts, as the unit has not been given its address yet."""
    wanted = [url for key in _LISTENING for url in _urls(unit, key)]
    for taken in _on_this_host(other):
        for url in wanted:
            hosts_overlap = url.is_wildcard or taken.is_wildcard or url.host == taken.host
            if url.port == taken.port and (anywhere or hosts_overlap):
                return True
    return False


def _on_this_host(setup: Setup) -> list[Url]:
    """Where it listens or, from a network of its own, where its ports are published."""
    if not setup.own_network:
        return [url for key in _LISTENING for url in _urls(setup, key)]
    advertised = [url for key in _ADVERTISED for url in _urls(setup, key)]
    network = read_network(url.host for url in advertised)
    return [replace(url, host=network.own_address(url.host)) for url in advertised if network.own_address(url.host)]


def _urls(setup: Setup, key: str) -> tuple[Url, ...]:
    return valid_urls(split_list(setup.settings.get(key, _LISTENING.get(key, ""))))
