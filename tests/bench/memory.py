"""Running a playbook while the memory of its processes is watched."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lab import Host, Lab

# In megabytes, for a module on a host.
MEMORY_LIMIT = 100


def watched(lab: Lab, playbook: str, hosts: Sequence[Host], **variables: Any) -> tuple[float, float, float]:
    """The run's seconds, and the peak resident megabytes of a Python process on a host and of one on the controller."""
    peaks, done, own = {True: 0.0, False: 0.0}, threading.Event(), os.readlink("/proc/self/ns/pid")

    def watch() -> None:
        while not done.wait(0.1):
            for process in Path("/proc").glob("[0-9]*"):
                try:
                    on_host = os.readlink(process / "ns/pid") != own
                    name = (process / "comm").read_text()
                    if name.startswith("python" if on_host else "ansible-playboo"):
                        peak = (process / "status").read_text().partition("VmHWM:")[2].split()[0]
                        peaks[on_host] = max(peaks[on_host], int(peak) * 1024 / 1e6)
                except (OSError, IndexError):
                    continue

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds = lab.playbook(playbook, {"etcd": hosts}, vars=variables).seconds
    finally:
        done.set()
        watcher.join()
    return seconds, peaks[True], peaks[False]
