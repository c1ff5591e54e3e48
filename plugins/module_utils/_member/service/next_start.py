"""Finding what would keep a member that serves now from starting again.

A process holds its files open, and keeps the settings and the addresses that it started with. So any of these can be
gone for months before a restart shows it. Each check here is certain: where a unit may prepare its own start, or gives
etcd another view of the files, nothing is concluded.
"""

from __future__ import annotations

import dataclasses
import glob
import os
import re
from collections.abc import Iterator

from ..._base.urls import split_list, valid_urls
from ..._model.node import Data
from ..._model.outlook import StartProblem
from ..._model.settings.own_settings import LOG_KEYS, named_files, paths_in
from ..._model.settings.setting_keys import CONFIG_FILE, is_option
from ..._model.settings.tls_files import CA_KEYS, TLS_FILE_KEYS
from ..._model.setup import Setup
from ..._runtime.launch import load_launch
from ..._runtime.systemd import show
from ..._storage import wal
from ..data.datadir import access_to_start, folders_of, log_folder
from ..host.network import cannot_listen, ports_of
from ..host.ownership import has_account, unusable_files

# With one of these, the files as they are now say little about the next start.
_PREPARING_DIRECTIVES = re.compile(
    r"ExecStartPre|DynamicUser|AmbientCapabilities|(State|Logs|Runtime|Root)Directory|RootImage"
    r"|Bind(ReadOnly)?Paths|(Load|Set|Import)Credential\w*"
)
_REBUILD_FIX = (
    "Rebuild the member with quorate.etcd.replace and etcd_replace_force=true. If it is the only one, take a backup "
    "now, and restore that."
)


def find_start_problems(setup: Setup, data: Data) -> tuple[StartProblem, ...]:
    if setup.wrapper and not setup.static_pod:
        return tuple(_of_data(data))
    found = [*_of_moved_data(setup), *_of_data(data), *_of_addresses(setup)]
    if setup.static_pod:
        return (*found, *_of_missing_files(setup))
    found += _of_unit(setup)
    of_files = [*_of_missing_files(setup), *_of_permissions(setup, data)]
    if of_files and not _prepares_its_start(setup):
        found += of_files
    return tuple(found)


def _of_moved_data(setup: Setup) -> Iterator[StartProblem]:
    """The data directory may be named after ETCD_NAME, which in turn may follow the host's name."""
    if not setup.running:
        return
    keys = ("ETCD_DATA_DIR", "ETCD_WAL_DIR")
    for key, now, then in zip(keys, folders_of(setup, setup.running), folders_of(setup, setup.settings)):
        if os.path.realpath(now or "/") != os.path.realpath(then or "/"):
            cause = (
                f"etcd keeps its data in {now or 'the data directory'}, and its next start would look in "
                f"{then or 'the data directory'}."
            )
            yield StartProblem(cause, f"Put the old setting back, or set {key}={now} in {_settings_file(setup)}.")


def _of_data(data: Data) -> Iterator[StartProblem]:
    if not data.exists:
        return
    for folder in filter(os.path.isdir, dict.fromkeys((data.path, log_folder(data)))):
        if os.statvfs(folder).f_flag & os.ST_RDONLY:
            fix = "Look for disk errors with `dmesg`, and mount it for writing again."
            yield StartProblem(f"The file system of {folder} is read-only.", fix)
            return
    snap = f"{data.path}/member/snap"
    if not os.path.exists(f"{snap}/db"):
        yield StartProblem(f"{snap}/db has been deleted, and only the running process still has it.", _REBUILD_FIX)
    elif wal.is_purged(log_folder(data)) and not glob.glob(f"{glob.escape(snap)}/*.snap"):
        yield StartProblem(
            f"The .snap files in {snap} have been deleted, and etcd needs one to read its log.", _REBUILD_FIX
        )


def _of_addresses(setup: Setup) -> Iterator[StartProblem]:
    """A socket stays bound to an address that the host has lost."""
    held = ports_of(setup.pid)
    if not held:
        # The process has a network of its own, or this user may not look at it.
        return
    listen_keys = [key for key in setup.settings if re.fullmatch(r"ETCD_LISTEN_\w+_URLS", key)]
    for key in listen_keys:
        for url in valid_urls(split_list(setup.settings[key])):
            error = cannot_listen(dataclasses.replace(url, port=0) if url.port in held else url)
            if error and not url.is_wildcard:
                fix = f"Free that port or give the host that address back, or correct {key}."
                yield StartProblem(f"etcd could not listen on {url} again: {error}.", fix, key)


def _of_unit(setup: Setup) -> Iterator[StartProblem]:
    if not has_account(setup.user) and not _prepares_its_start(setup):
        yield StartProblem(f"The service runs as {setup.user}, and there is no such user any more.", "Create it again.")
    if not setup.restart_keys:
        # Nothing that etcd was started with is gone.
        return
    env_files = load_launch(show(setup.service)).service.values("EnvironmentFile")
    # A path that starts with `-` is optional.
    needed = [path for path in env_files if path.startswith("/")]
    if setup.config_is_yaml:
        needed.append(setup.config_file)
    for path in needed:
        if not glob.glob(path):
            yield StartProblem(f"{path} is missing, and etcd does not start without it.", "Put it back.")


def _of_missing_files(setup: Setup) -> Iterator[StartProblem]:
    """The member's own certificate and key are left out, because the finding `certificate` reports them."""
    for path, key in _files_to_read(setup).items():
        if (key in CA_KEYS or key not in TLS_FILE_KEYS) and not os.path.exists(path):
            yield StartProblem(f"{path} is missing, and {key} names it.", f"Put it back, or correct {key}.", key)
    for key in LOG_KEYS:
        for folder in map(os.path.dirname, paths_in(setup.settings.get(key, ""))):
            if not os.path.isdir(folder):
                yield StartProblem(f"{folder} is missing, and {key} names it.", f"Create it, or correct {key}.", key)


def _of_permissions(setup: Setup, data: Data) -> Iterator[StartProblem]:
    if not has_account(setup.user):
        return
    keys = _files_to_read(setup)
    unusable = unusable_files(setup, {**dict.fromkeys(keys, os.R_OK), **access_to_start(data)})
    if unusable:
        path = unusable[0]
        cause = f"etcd runs as {setup.user}, and that user can no longer use {path}."
        fix = f"Give {setup.user} access to it again, and to the folders above it."
        yield StartProblem(cause, fix, keys.get(path, ""))


def _files_to_read(setup: Setup) -> dict[str, str]:
    """Each path with its setting. Of the other options, only those are taken that are sure to name a file."""
    settings = {key: value for key, value in setup.settings.items() if is_option(key) and key != CONFIG_FILE}
    files = {path: key for path, key in named_files(settings).items() if key.endswith(("_FILE", "_AUTH_TOKEN"))}
    listeners = ",".join(value for key, value in settings.items() if key.startswith("ETCD_LISTEN_"))
    # Without TLS, etcd opens none of these.
    if "https:" in listeners:
        files.update({settings[key]: key for key in TLS_FILE_KEYS if settings.get(key, "").startswith("/")})
    return files


def _prepares_its_start(setup: Setup) -> bool:
    lines = load_launch(show(setup.service)).service.lines
    return any(_PREPARING_DIRECTIVES.fullmatch(name) for name, dummy in lines)


def _settings_file(setup: Setup) -> str:
    return setup.static_pod or setup.config_file or setup.unit_file
