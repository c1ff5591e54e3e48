"""This host's kubelet: whether it still holds a static pod, and restarting it.

A kubelet that has reached no API server since its start drops no pod, and starts no changed one in an old one's place.
That is its state after a reboot with etcd down. A restart makes it read the manifests afresh, and stops no container.
"""

from __future__ import annotations

import glob

from .._base.errors import QuorateError
from .._base.process import Process, find_processes
from .._formats.flags import last_flag_value, spelled_argv
from .systemd import systemctl

NOT_RUNNING = "kubelet is not running, so the static pod cannot be started or stopped. Start kubelet."
# A static pod's UID is a hash. Any other pod's has dashes.
_STATIC_UID = "[0-9a-f]" * 32


def kubelet_process() -> Process | None:
    return next(iter(find_processes("kubelet")), None)


def may_start_again(container: str, removed: float) -> bool:
    """Whether kubelet may still hold a static pod whose manifest was removed at the time `removed`."""
    kubelet = kubelet_process()
    if not kubelet or kubelet.started > removed:
        return False
    root = last_flag_value(spelled_argv(kubelet.argv), "root-dir", "/var/lib/kubelet")
    return bool(glob.glob(f"{glob.escape(root)}/pods/{_STATIC_UID}/containers/{glob.escape(container)}"))


def restart_kubelet() -> None:
    kubelet = kubelet_process()
    if not kubelet:
        raise QuorateError(NOT_RUNNING)
    if "kubelet" not in kubelet.unit:
        raise QuorateError("kubelet needs a restart, and has no systemd service of its own. Restart it, and run again.")
    systemctl("restart", "--", kubelet.unit)
