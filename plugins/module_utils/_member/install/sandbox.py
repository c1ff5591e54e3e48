"""The drop-in that confines etcd, where this collection has written its unit."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..._base.files import read_optional, write_file
from ..._formats.unit import double_percents
from ..._model.services import SANDBOX_DROP_IN
from ..._model.setup import Setup
from ..._runtime import systemd
from . import unit

# There is no PrivateTmp, with which data that somebody keeps below /tmp would vanish at the next stop.
_SANDBOX = """\
# Written by quorate.etcd. To loosen it, use `systemctl edit`: that file is read after this one.
[Service]
NoNewPrivileges=yes
CapabilityBoundingSet=
UMask=0077
ProtectSystem=full
PrivateDevices=yes
RestrictAddressFamilies=AF_INET AF_INET6 AF_NETLINK AF_UNIX
SystemCallArchitectures=native
"""
# An older systemd would log a complaint for some of these at each reload.
_NEWER_SYSTEMD = 247
_FOR_NEWER_SYSTEMD = """\
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
LockPersonality=yes
MemoryDenyWriteExecute=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM
"""
# What ProtectSystem=full makes read-only.
_READ_ONLY = ("/boot/", "/efi/", "/etc/", "/usr/")
# The later name, ReadWritePaths, is unknown to systemd 219.
_WRITABLE = "ReadWriteDirectories"


def confine(setup: Setup, folders: Iterable[str]) -> None:
    """etcd writes to these `folders`. Those of an earlier run stay writable, as a restore may be cancelled."""
    if not unit.is_ours(setup):
        return
    path = f"{setup.unit_file}.d/{SANDBOX_DROP_IN}"
    writable = {line for line in (read_optional(path) or "").splitlines() if line.startswith(_WRITABLE)}
    for folder in map(os.path.realpath, filter(None, folders)):
        if f"{folder}/".startswith(_READ_ONLY):
            escaped = double_percents(folder).replace("\\", "\\\\").replace('"', '\\"')
            writable.add(f'{_WRITABLE}="-{escaped}"')
    text = _SANDBOX
    if systemd.version() >= _NEWER_SYSTEMD:
        text += _FOR_NEWER_SYSTEMD
    text += "".join(f"{line}\n" for line in sorted(writable))
    if write_file(path, text, mode=0o644):
        systemd.reload_units()
