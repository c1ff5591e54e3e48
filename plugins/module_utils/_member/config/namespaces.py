"""The files and the network of a process that may run in a container, as the host can reach them."""

from __future__ import annotations

import ipaddress
import os
import re

from ..._base.urls import is_loopback
from ..host.mounts import Mount, read_mounts

# The kernel follows this many symbolic links too.
_MAX_LINKS = 40


def has_own_root(pid: int) -> bool:
    return _differs(pid, "root")


def has_own_network(pid: int) -> bool:
    return _differs(pid, "ns/net")


def addresses_of(pid: int) -> tuple[str, ...]:
    """The addresses in the process's network namespace, less loopback and link-local ones."""
    ipv4 = re.findall(r"\|-- (\S+)\n\s+/32 host LOCAL", _read(f"/proc/{pid}/net/fib_trie"))
    rows = (line.split() for line in _read(f"/proc/{pid}/net/if_inet6").splitlines())
    # The scope 00 is global.
    ipv6 = [
        str(ipaddress.IPv6Address(int(address, 16))) for address, dummy, dummy, scope, *rest in rows if scope == "00"
    ]
    return tuple(address for address in dict.fromkeys([*ipv4, *ipv6]) if not is_loopback(address))


def on_host(pid: int, path: str) -> str:
    """Where the host has the file that the process knows by this path.

    That is the source of its volume if there is one, which outlasts the process, and otherwise a path below /proc.
    """
    inside = _without_links(pid, os.path.join(_working_directory(pid), path))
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
    return _rebased(folder, root, "/") or folder


def _without_links(pid: int, path: str) -> str:
    """An absolute link in a container would lead to the host's own files, so links are followed by hand."""
    resolved = "/"
    remaining = path.split("/")
    links = 0
    while remaining:
        step = os.path.normpath(os.path.join(resolved, remaining.pop(0)))
        try:
            target = os.readlink(f"/proc/{pid}/root{step}") if step != "/" and links < _MAX_LINKS else ""
        except OSError:
            target = ""
        if not target:
            resolved = step
            continue
        links += 1
        remaining = [*target.split("/"), *remaining]
        if target.startswith("/"):
            resolved = "/"
    return resolved


def _by_mounts(pid: int, inside: str) -> list[str]:
    """The host's paths for the same place on the same device."""
    covering = [mount for mount in _mounts(str(pid)) if _rebased(inside, mount.target, "/")]
    if not covering:
        return []
    # Of two mounts at one place, the later one hides the earlier.
    mount = max(reversed(covering), key=lambda one: len(one.target))
    on_device = _rebased(inside, mount.target, mount.source)
    paths = (_rebased(on_device, own.source, own.target) for own in _mounts("self") if own.device == mount.device)
    return [path for path in paths if path]


def _mounts(process: str) -> list[Mount]:
    try:
        return read_mounts(process)
    except OSError:
        # The process has ended, or this user may not look at it.
        return []


def _rebased(path: str, old: str, new: str) -> str:
    """The path with the folder `new` in place of `old`, or an empty string if it is not in `old`."""
    if not f"{path}/".startswith(old.rstrip("/") + "/"):
        return ""
    return os.path.normpath(os.path.join(new, path[len(old) :].lstrip("/")))


def _differs(pid: int, entry: str) -> bool:
    theirs = f"/proc/{pid}/{entry}"
    return os.path.exists(theirs) and not _is_same_file(theirs, f"/proc/self/{entry}")


def _is_same_file(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            return file.read()
    except OSError:
        return ""
