"""etcd's data directory: whose it is, and setting it aside. Nothing here deletes data."""

from __future__ import annotations

import errno
import glob
import itertools
import os
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..._base.errors import QuorateError
from ..._base.files import make_open_folder
from ..._base.outcome import Outcome, did
from ..._etcd_api.snapshots.snapshot_file import is_database
from ..._model.node import Data
from ..._model.record import Record
from ..._model.setup import Setup
from ..._storage import wal
from ..host.ownership import set_owner

USUAL_PLACES = ("/var/lib/etcd", "/var/lib/etcd/default", "/var/lib/etcd/default.etcd")
# bbolt grows its file in steps of 16 MiB.
_LARGEST_UNUSED = 17 << 20
# etcd allocates two log segments of 64 MB in advance.
_LOG_SPACE = 130 << 20


class DataFolders(NamedTuple):
    path: str
    # This is empty if the write-ahead log is inside the data directory.
    wal_path: str = ""


def find_data(setup: Setup, desired: str = "") -> Data:
    """The first place that holds data: the process's, the given one, the configured one, or a usual one."""
    places = [folders_of(setup, setup.running)] if setup.pid else []
    if desired:
        places.append(DataFolders(desired, setup.settings.get("ETCD_WAL_DIR", "")))
    if setup.exists or setup.unmanaged:
        places.append(folders_of(setup, setup.settings))
    elif not desired and setup.service == "etcd":
        places += [DataFolders(path) for path in USUAL_PLACES]
    found = [read_data(*place) for place in places]
    return next((data for data in found if data.exists), Data())


def folders_of(setup: Setup, settings: Mapping[str, str]) -> DataFolders:
    """The data directory and the separate log directory, if any, that these settings mean."""
    path = settings.get("ETCD_DATA_DIR") or f"{settings.get('ETCD_NAME') or 'default'}.etcd"
    wal_path = settings.get("ETCD_WAL_DIR", "")
    if wal_path:
        wal_path = os.path.join(setup.working_directory, wal_path)
    return DataFolders(os.path.join(setup.working_directory, path), wal_path)


def default_place(setup: Setup) -> str:
    """Choose the data directory of a joiner that is given none: the unit's, or else the usual one."""
    return setup.settings.get("ETCD_DATA_DIR") or f"/var/lib/{setup.service}"


def read_data(path: str, wal_path: str = "") -> Data:
    path = os.path.normpath(path)
    log = log_folder(Data(path, wal_path))
    if os.path.isdir(path) and not os.access(path, os.R_OK | os.X_OK):
        raise QuorateError(f"The data directory {path} cannot be read. Run with become: true.")
    if not wal.segments(log) and not os.path.exists(f"{path}/member/snap/db"):
        return Data(path, wal_path)
    member_id, cluster_id = wal.identity(log)
    snapshots = glob.glob(f"{glob.escape(path)}/member/snap/*.snap*")
    disposable = _is_empty(path, log, member_id) and not snapshots
    return Data(path, wal_path, True, member_id, cluster_id, disposable=disposable)


def _is_empty(path: str, log: str, member_id: str) -> bool:
    """Damage can make a log look as if nothing had happened, so the database must show it too."""
    database = f"{path}/member/snap/db"
    if wal.segments(log) and not (member_id and wal.never_had_leader(log)):
        return False
    return not os.path.exists(database) or _is_unused(database)


def _is_unused(database: str) -> bool:
    """Whether no cluster has ever used this database.

    etcd creates its database before it asks to join, so a failed start leaves a database without a log. A cluster
    writes its version into the database before it stores any key.
    """
    if os.path.getsize(database) > _LARGEST_UNUSED:
        return False
    with open(database, "rb") as file:
        content = file.read()
    return not content or (is_database(content) and b"clusterVersion" not in content)


def log_folder(data: Data) -> str:
    return data.wal_path or f"{data.path}/member/wal"


def set_aside(data: Data) -> Outcome:
    """Move the data out of etcd's way. The log goes last, so that an interrupted move still shows whose it was."""
    stamp = time.strftime("aside-%Y%m%dT%H%M%SZ", time.gmtime())
    places = []
    if os.path.lexists(f"{data.path}/member"):
        places.append(_move(data.path, ["member"], stamp))
    if data.wal_path and wal.segments(data.wal_path):
        names = [os.path.basename(path) for path in wal.segments(data.wal_path)]
        places.append(_move(data.wal_path, names, stamp))
    return did(f"The old data is now in {' and '.join(places)}.") if places else Outcome()


def _move(folder: str, names: list[str], stamp: str) -> str:
    """Move beside the folder or, where it is a mount point or its parent cannot be written, inside it."""
    folder = os.path.realpath(folder)
    try:
        return _move_to(f"{folder}.{stamp}", folder, names)
    except OSError as error:
        if error.errno not in (errno.EXDEV, errno.EROFS, errno.ENOSPC):
            raise
    return _move_to(f"{folder}/{stamp}", folder, names)


def _move_to(target: str, folder: str, names: list[str]) -> str:
    while os.path.lexists(target):
        target += "+"
    os.mkdir(target, 0o700)
    try:
        for name in names:
            os.rename(f"{folder}/{name}", f"{target}/{name}")
    except OSError:
        with suppress(OSError):
            os.rmdir(target)
        raise
    return target


def make_folder(path: str, user: str) -> None:
    """An empty data directory that the service can write. One that exists keeps its mode."""
    if not os.path.isdir(path):
        make_open_folder(os.path.dirname(path))
        os.mkdir(path, 0o700)
    if user and os.stat(path).st_uid == 0:
        set_owner(path, user)


def access_to_start(data: Data) -> dict[str, int]:
    """The folders and files that etcd opens at every start, each with the access that it needs, as for `os.access`."""
    if not data.exists:
        return {}
    log = log_folder(data)
    snap = f"{data.path}/member/snap"
    folders = (data.path, f"{data.path}/member", log, snap)
    files = (*wal.own_segments(log)[-1:], f"{snap}/db")
    return {**dict.fromkeys(folders, os.R_OK | os.W_OK | os.X_OK), **dict.fromkeys(files, os.R_OK | os.W_OK)}


def size_of(path: str) -> int:
    total = 0
    for folder, dummy, names in os.walk(path):
        for name in names:
            with suppress(OSError):
                total += os.path.getsize(os.path.join(folder, name))
    return total


def require_space(path: str, database_size: int, purpose: str) -> None:
    needed = database_size + _LOG_SPACE
    existing = os.path.abspath(path)
    while not os.path.exists(existing):
        existing = os.path.dirname(existing)
    free = shutil.disk_usage(existing).free
    if free < needed:
        raise QuorateError(
            f"There is no space for {purpose} in {path}: it needs {needed >> 20} MiB and {free >> 20} MiB are free. "
            "Free some space and run again."
        )


def find_set_aside(path: str, wal_path: str, cluster_ids: Sequence[str]) -> Data:
    """The data of one of these clusters that `set_aside` has moved out of these folders last."""

    def places(folder: str) -> list[str]:
        beside = glob.glob(f"{glob.escape(os.path.realpath(folder))}.aside-*")
        inside = glob.glob(f"{glob.escape(folder)}/aside-*")
        return sorted(beside + inside, key=lambda place: place.rpartition("aside-")[2], reverse=True)

    logs = places(wal_path) if wal_path else itertools.repeat("")
    found = (read_data(place, log) for place, log in zip(places(path), logs))
    return next((data for data in found if data.cluster_id in cluster_ids), Data())


def find_old_data(setup: Setup, record: Record) -> Data:
    """What the unfinished restore has set aside on this host. It may have given etcd another data directory since."""
    folders = [(member.data_dir, member.wal_dir) for member in record.old_members]
    for path, wal_path in dict.fromkeys((*folders, folders_of(setup, setup.settings))):
        data = find_set_aside(path, wal_path, record.old_cluster_ids)
        if data.exists:
            return data
    return Data()


def bring_back(aside: Data, path: str, wal_path: str) -> None:
    """Move back what `set_aside` has moved. Here too the log is moved last."""
    if os.path.lexists(f"{aside.path}/member"):
        os.rename(f"{aside.path}/member", f"{path}/member")
    if aside.wal_path:
        for segment in wal.segments(aside.wal_path):
            os.rename(segment, f"{wal_path}/{os.path.basename(segment)}")
    for folder in filter(None, (aside.wal_path, aside.path)):
        with suppress(OSError):
            os.rmdir(folder)
