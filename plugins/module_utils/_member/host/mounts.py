"""The mounts that a process sees, from /proc/PID/mountinfo."""

from __future__ import annotations

import re
from typing import NamedTuple


class Mount(NamedTuple):
    # The device is written as MAJOR:MINOR.
    device: str
    # The folder `source` of that device is mounted at `target`.
    source: str
    target: str
    # The type of the file system, such as ext4 or tmpfs.
    file_system: str


def read_mounts(process: str = "self") -> list[Mount]:
    """Return the mounts in the kernel's order. Raise OSError if the process is gone or cannot be read."""
    mounts = []
    with open(f"/proc/{process}/mountinfo", encoding="utf-8", errors="surrogateescape", newline="\n") as file:
        for line in file:
            # The number of fields before the dash varies.
            before_dash, dummy, after_dash = line.partition(" - ")
            dummy, dummy, device, source, target = before_dash.split(" ")[:5]
            file_system = after_dash.split(" ")[0]
            mounts.append(Mount(device, _unescaped(source), _unescaped(target), file_system))
    return mounts


def _unescaped(path: str) -> str:
    """The kernel writes a space, a tab, a line feed or a backslash in a path as an octal escape."""
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found.group(1), 8)), path)
