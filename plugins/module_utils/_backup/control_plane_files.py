"""The control plane's files in a backup. Without them, no Secret could be read after a total loss."""

from __future__ import annotations

import os
import tarfile
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import NamedTuple

from .._apiserver.key_files import KeyFiles, read_key_files
from .._apiserver.source import discover
from .._apiserver.source.flag_source import FlagSource
from .._base.errors import QuorateError
from .._base.urls import split_list, valid_urls
from .._model.backups.backups import Backup
from .._model.backups.control_plane_files import FOLDER, ControlPlaneFiles, DataNeeds, kept_elsewhere, what_is_lacking
from .._model.kubernetes.desired_endpoints import address, shares_address
from . import restic
from .data_needs import data_needs
from .restic import Repository

# The files that a run has borrowed from an API server on another host. The timer's program has none.
BORROWED: ContextVar[KeyFiles | None] = ContextVar("control_plane_files", default=None)
_FIX = (
    "Run quorate.etcd.backup with an API server's host in the group kube_apiserver. If that finds no such files, "
    "keep a copy of them yourself."
)


class Addition(NamedTuple):
    # The backup, updated with what its data needs and which files it holds.
    backup: Backup
    # The content of each file, by its name in the backup.
    files: dict[str, bytes]
    warnings: tuple[str, ...]


def add_control_plane_files(
    repository: Repository, backup: Backup, earlier: Sequence[Backup], settings: Mapping[str, str]
) -> Addition:
    """Take the borrowed files, or else this host's, or else an earlier backup's. Nothing here stops a backup."""
    needs = data_needs(backup.path)
    warnings = []
    found = None
    try:
        found = _current(backup, needs, settings)
    except (QuorateError, OSError) as error:
        # An API server that cannot be read is of no concern to another application's etcd on its host.
        if needs.is_kubernetes:
            warnings.append(f"The control plane's files on this host were not read. {error}")
    if not found and needs.is_kubernetes:
        try:
            found = _from_earlier_backup(repository, backup, earlier)
        except (QuorateError, OSError, tarfile.TarError) as error:
            warnings.append(f"The control plane's files in an earlier backup were not read. {error}")
    backup = replace(backup, needs=needs, control_plane_files=found.summary if found else None)
    if found and found.left_out:
        warnings.append(f"The backup has no room for {', '.join(found.left_out)}. Keep a copy yourself.")
    lacking = what_is_lacking(needs, backup.control_plane_files)
    if lacking:
        warnings.append(" ".join((*lacking, _FIX)))
    return Addition(backup, found.contents if found else {}, (*warnings, *kept_elsewhere(needs)))


def last_holder(backup: Backup, earlier: Sequence[Backup]) -> Backup | None:
    """The newest backup of the same cluster that has the files. `earlier` has the newest first."""
    return next((one for one in earlier if one.control_plane_files and _is_same_cluster(one, backup)), None)


def drill_facts(backup: Backup, path: str) -> dict[str, object]:
    """A plain snapshot and a backup of an earlier release have no tags for this, so the file is searched."""
    needs = data_needs(path)
    files = backup.control_plane_files
    return {
        "control_plane_files": _shown(files) if files else None,
        "lacks": [*what_is_lacking(needs, files), *kept_elsewhere(needs)],
    }


def _shown(files: ControlPlaneFiles) -> dict[str, object]:
    return {
        "host": files.host,
        "age": max(int(time.time() - files.read), 0),
        "encryption_config": files.encryption_config,
        "signing_key": files.signing_key,
    }


def _current(backup: Backup, needs: DataNeeds, settings: Mapping[str, str]) -> KeyFiles | None:
    found = BORROWED.get()
    if not found:
        source = discover.find()
        if source and _uses_this_cluster(source, backup, settings):
            found = read_key_files(source)
    if not found or not found.contents:
        return None
    # The snapshot's free pages keep values of retired keys. Later backups must not take these for new keys.
    known_keys = tuple(dict.fromkeys((*found.summary.known_keys, *needs.encrypted_with)))
    return replace(found, summary=replace(found.summary, known_keys=known_keys))


def _uses_this_cluster(source: FlagSource, backup: Backup, settings: Mapping[str, str]) -> bool:
    """The keys of another cluster's API server must not get into this cluster's repository."""
    endpoints = [*source.flags.endpoints, *(url for dummy, urls in source.flags.overrides for url in urls)]
    listening = valid_urls(split_list(settings.get("ETCD_LISTEN_CLIENT_URLS", "http://localhost:2379")))
    ports = {url.port for url in listening if url.is_loopback or url.is_wildcard}
    is_local = any(url and url.is_loopback and url.port in ports for url in map(address, endpoints))
    return is_local or shares_address(endpoints, backup.client_urls)


def _from_earlier_backup(repository: Repository, backup: Backup, earlier: Sequence[Backup]) -> KeyFiles | None:
    """Copy the files from the last backup that has them, so that retention does not delete their only copy."""
    holder = last_holder(backup, earlier)
    if not holder or not holder.control_plane_files:
        return None
    return KeyFiles(holder.control_plane_files, _read_folder(repository, holder))


def _is_same_cluster(holder: Backup, backup: Backup) -> bool:
    """Clusters may share a repository. A restore changes the ID, and keeps the addresses and the CA."""
    if holder.cluster_id == backup.cluster_id:
        return True
    remote = [str(url) for url in valid_urls(holder.client_urls) if not url.is_loopback]
    return set(holder.cas) == set(backup.cas) and shares_address(remote, backup.client_urls)


def _read_folder(repository: Repository, holder: Backup) -> dict[str, bytes]:
    """restic gives a folder as a tar archive."""
    contents = {}
    with tempfile.TemporaryFile(dir="/run") as file:
        restic.dump(repository, holder.restic_id, FOLDER, file)
        file.seek(0)
        with tarfile.open(fileobj=file) as archive:
            for entry in archive:
                name = os.path.normpath(entry.name.lstrip("/"))
                content = archive.extractfile(entry) if entry.isfile() else None
                # The name becomes a path on this host.
                if content and name.startswith(f"{FOLDER}/"):
                    contents[name] = content.read()
    if not contents:
        raise QuorateError(f"{holder.name} has no files in /{FOLDER}.")
    return contents
