"""The space that is left on the disks of a member's data."""

from __future__ import annotations

import os

from ..._model.node import Data
from ..._model.outlook import DiskSpace
from ..host.mounts import read_mounts
from .datadir import log_folder


def read_disks(data: Data, user: str) -> tuple[DiskSpace, ...]:
    """One entry for each file system. Only root can use the blocks that are reserved."""
    found: dict[int, DiskSpace] = {}
    for folder in filter(os.path.isdir, (data.path, f"{data.path}/member/snap", log_folder(data))):
        figures = os.statvfs(folder)
        device = os.stat(folder).st_dev
        # Some file systems do not tell their size.
        if device in found or not figures.f_blocks:
            continue
        blocks = figures.f_bfree if user in ("", "root", "0") else figures.f_bavail
        inodes = figures.f_favail if figures.f_files else None
        found[device] = DiskSpace(folder, blocks * figures.f_frsize, inodes, _file_system_of(device) == "tmpfs")
    return tuple(found.values())


def _file_system_of(device: int) -> str:
    number = f"{os.major(device)}:{os.minor(device)}"
    return next((mount.file_system for mount in read_mounts() if mount.device == number), "")
