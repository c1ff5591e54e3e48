"""A slow disk for one process: strace holds back each of its syncs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import cache, debian, image, programs
from .host import Host
from .shell import wait_until

_CALLS = "fsync,fdatasync"


def packages() -> Path:
    """A folder with Debian 12's strace, and what it needs beyond a host's packages."""
    return cache.folder(
        "programs/strace", lambda folder: debian.download("bookworm", ["strace"], folder, needed_on=image.base())
    )


@contextmanager
def delayed(host: Host, milliseconds: int, unit: str = "etcd") -> Iterator[None]:
    """While the block runs, each sync of the unit's main process takes so much longer."""
    host.run(f"command -v strace || dpkg --install {programs.on_host(packages())}/*.deb")
    pid = host.main_pid(unit)
    delay = [f"--trace={_CALLS}", f"--inject={_CALLS}:delay_exit={milliseconds}ms"]
    strace = ["strace", "--follow-forks", "--output=/dev/null", *delay, f"--attach={pid}"]
    host.run(["systemd-run", "--collect", "--unit=slow-disk", *strace])
    try:
        untraced = f"grep -x 'TracerPid:.0' /proc/{pid}/task/*/status"
        wait_until(lambda: host.run(untraced, check=False).returncode == 1, "strace to hold every thread")
        yield
    finally:
        host.run("systemctl stop slow-disk", check=False)
