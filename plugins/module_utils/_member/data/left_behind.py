"""Data that etcd has left behind, because the name of its data directory follows the member's or the host's name."""

from __future__ import annotations

import glob
import os
import socket

from ..._base.process import find_processes
from ..._model.node import Data
from ..._model.setup import Setup
from .datadir import folders_of, read_data


def find_left_behind(setup: Setup, own: Data) -> tuple[Data, ...]:
    """The data directories that these settings would mean under another name, and that no etcd uses."""
    folder, last = os.path.split(os.path.normpath(folders_of(setup, setup.settings).path))
    hostname = socket.gethostname()
    names = [name for name in (hostname, hostname.partition(".")[0]) if last in (name, f"{name}.etcd")]
    if not setup.settings.get("ETCD_DATA_DIR"):
        pattern = "*.etcd"
    elif names:
        pattern = glob.escape(last).replace(glob.escape(names[0]), "*")
    else:
        return ()
    paths = [path for path in sorted(glob.glob(f"{glob.escape(folder)}/{pattern}")) if "aside-" not in path]
    paths = [path for path in paths if os.path.basename(path) != last and path != own.path]
    found = (read_data(path) for path in paths if os.access(path, os.R_OK | os.X_OK))
    return tuple(data for data in found if data.exists and not _is_in_use(data) and _has_other_writes(data, own))


def _is_in_use(data: Data) -> bool:
    database = os.path.realpath(f"{data.path}/member/snap/db")
    descriptors = (path for process in find_processes("etcd") for path in glob.glob(f"/proc/{process.pid}/fd/*"))
    return any(os.path.realpath(descriptor) == database for descriptor in descriptors)


def _has_other_writes(other: Data, own: Data) -> bool:
    """Whether it holds writes that the member's own data lacks. A copy of that data holds none."""
    from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
    from ..._model.backups.history import continues

    databases = [f"{data.path}/member/snap/db" for data in (other, own)]
    theirs, ours = (snapshot_facts(path).marks if os.path.exists(path) else None for path in databases)
    if not theirs or theirs.revision <= 1:
        return False
    return not ours or not continues(theirs, ours)
