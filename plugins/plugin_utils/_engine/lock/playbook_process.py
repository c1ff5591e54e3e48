"""Naming the process of ansible-playbook, so that a later run on the same controller can tell that it has ended."""

from __future__ import annotations

import os
import socket
from pathlib import Path

_UNKNOWN = "unknown"


def own_name() -> str:
    """Each task runs in a child of ansible-playbook."""
    return f"{_process_table()} {os.getppid()}"


def has_ended(name: str) -> bool:
    """True only if that is certain. Nothing is known of a process on another machine, or in another container."""
    table, dummy, pid = name.rpartition(" ")
    if table == _UNKNOWN or table != _process_table():
        return False
    try:
        os.kill(int(pid), 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        # It runs as another user.
        return False
    return False


def _process_table() -> str:
    """Two processes that get the same text here mean the same process by the same ID. Only Linux can tell that."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        namespace = os.readlink("/proc/self/ns/pid")
    except OSError:
        return _UNKNOWN
    return f"{socket.gethostname()} {boot} {namespace}"
