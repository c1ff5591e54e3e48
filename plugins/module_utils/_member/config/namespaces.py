"""The files and the network of a process that may run in a container, as the host can reach them."""

from __future__ import annotations

import os

from ..._base.paths import rebased
from ..._base.process import without_links
from ..host.mounts import Mount, read_mounts


def has_own_root(pid: int) -> bool:
    return _differs(pid, "root")


def has_own_network(pid: int) -> bool:
    return _differs(pid, "ns/net")


def on_host(pid: int, path: str) -> str:
    """Where the host has the file that the process knows by this path.

    That is the source of its volume if there is one, which outlasts the process, and otherwise a path below /proc.
    """
    inside = without_links(pid, os.path.join(_working_directory(pid), path))
    through_proc = f"/proc/{pid}/root{inside}"
    for candidate in (inside, *_by_mounts(pid, inside)):
        if _is_same_file(candidate, through_proc):
            return candidate
    return through_proc


def _working_directory(pid: int) -> str:
    try:
        folder = os.readlink(f"/proc/{pid}/cwd")
        root = os.readlink(f"/proc/{pid}/root")
    except OSError:
        return "/"
    # After a plain chroot, the kernel gives both as the host sees them.
    return rebased(folder, root, "/") or folder


def _by_mounts(pid: int, inside: str) -> list[str]:
    """The host's paths for the same place on the same device."""
    covering = [mount for mount in _mounts(str(pid)) if rebased(inside, mount.target, "/")]
    if not covering:
        return []
    # Of two mounts at one place, the later one hides the earlier.
    mount = max(reversed(covering), key=lambda one: len(one.target))
    on_device = rebased(inside, mount.target, mount.source)
    paths = (rebased(on_device, own.source, own.target) for own in _mounts("self") if own.device == mount.device)
    return [path for path in paths if path]


def _mounts(process: str) -> list[Mount]:
    try:
        return read_mounts(process)
    except OSError:
        # The process has ended, or this user may not look at it.
        return []


def _differs(pid: int, entry: str) -> bool:
    theirs = f"/proc/{pid}/{entry}"
    return os.path.exists(theirs) and not _is_same_file(theirs, f"/proc/self/{entry}")


def _is_same_file(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False
