"""The set-up of an etcd that only its process or its container tells. Paths are given as the host has them."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import replace

from ..._base.files import read_optional
from ..._base.masking import printable
from ..._base.process import Process
from ..._formats.traced import Source
from ..._model.settings.setting_keys import CONFIG_FILE
from ..._model.settings.setting_values import without_secrets
from ..._model.settings.tls_files import TLS_FILE_KEYS
from ..._model.setup import Origin, Setup
from ..host.network import addresses_of
from . import namespaces
from .running import shown_by

_PATH_KEYS = ("ETCD_DATA_DIR", "ETCD_WAL_DIR", *TLS_FILE_KEYS)
_ORIGIN = Origin("flag", "the command that starts etcd", 0, "no systemd unit runs this etcd. Change it by hand")


def setup_of_process(process: Process) -> Setup:
    """The result names no binary: any user can call a program etcd, and root must not run it or its tools."""
    pid = process.pid
    setup = setup_from(shown_by(process), lambda path: namespaces.on_host(pid, path))
    own_network = namespaces.has_own_network(pid)
    return replace(
        setup,
        unmanaged=_form_of(process),
        state="active",
        pid=pid,
        running=setup.settings,
        own_network=own_network,
        own_addresses=addresses_of(pid) if own_network else (),
    )


def setup_from(options: Mapping[str, str], on_host: Callable[[str], str]) -> Setup:
    """`on_host` gives the host's path for one of etcd's, or an empty string if it has none."""
    settings = dict(options)
    if CONFIG_FILE in settings:
        from .yaml_file import read_options

        path = on_host(settings[CONFIG_FILE])
        in_file = read_options(Source(path, read_optional(path) or ""))
        settings = {key: value for key, (value, dummy) in in_file.items() if value}
    settings.setdefault("ETCD_DATA_DIR", f"{settings.get('ETCD_NAME') or 'default'}.etcd")
    shown = {}
    for key, value in settings.items():
        shown[printable(key)] = on_host(value) if key in _PATH_KEYS else without_secrets(key, value)
    shown = {key: value for key, value in shown.items() if value}
    return Setup(
        settings=shown,
        origins=dict.fromkeys(shown, _ORIGIN),
        inner_data_dir=os.path.normpath(settings["ETCD_DATA_DIR"]),
    )


def _form_of(process: Process) -> str:
    if namespaces.has_own_root(process.pid):
        return f"in a container (process {process.pid})"
    if process.unit:
        return f"as process {process.pid}, below {process.unit}"
    return f"as process {process.pid}"
