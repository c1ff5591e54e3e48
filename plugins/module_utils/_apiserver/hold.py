"""Keeping an API server stopped, also across a reboot, while its etcd is restored."""

from __future__ import annotations

import contextlib
import os
import shutil
import time

from .. import _systemd
from .._errors import QuorateError
from .._outcome import Outcome, did
from .._poll import attempts
from .._text.files import write_file
from . import discover, kubeadm, pending, pod
from .ready import wait_ready
from .rollout import check_restartable, start_unit, terminate
from .running import listeners, processes
from .site import Site

# kube-apiserver drains for up to a minute, and systemd waits 90 s before it kills.
_STOP_SECONDS = 150


def stop(*, path: str = "") -> Outcome:
    """Returns when the process is gone."""
    site = discover.require(path)
    if site.problems:
        raise QuorateError(" ".join(f"{problem.cause} {problem.remedy}" for problem in site.problems))
    alive = _alive(site)
    if alive or not (site.unit or site.manifest):
        check_restartable(site)
    if site.unit:
        drop_in = discover.HOLD_DROP_IN.format(unit=site.unit)
        note = "# quorate.etcd keeps this service stopped until a restore of etcd is finished."
        write_file(drop_in, f"{note}\n[Unit]\nConditionPathExists=!{drop_in}\n")
        _systemd.systemctl("daemon-reload")
        _systemd.systemctl("stop", "--", site.unit, timeout=_STOP_SECONDS)
        if site.form == "k3s":
            # rke2 leaves its pods running.
            terminate(listeners(site))
    elif not site.held:
        _move(site.manifest, pod.parked_path(site.manifest))
    for _ in attempts(_STOP_SECONDS, 0.1):
        if not _alive(site):
            pending.end(site)
            return did("Stopped kube-apiserver.") if alive or not site.held else Outcome()
    raise QuorateError(f"kube-apiserver still runs {_STOP_SECONDS} s after it was told to stop. Stop it and run again.")


def start(*, path: str = "", wait: float = 180) -> Outcome:
    """Returns when the server is ready."""
    site = discover.require(path)
    since, idle = time.time(), not processes(site)
    changed = site.held or idle or pending.exists(site)
    if changed:
        check_restartable(site)
        pending.begin(site)
    if site.held and site.unit:
        drop_in = discover.HOLD_DROP_IN.format(unit=site.unit)
        os.unlink(drop_in)
        _tidy(drop_in)
        _systemd.systemctl("daemon-reload")
    elif site.held:
        _move(site.path, site.manifest)
        _tidy(site.path)
        site = discover.require(site.manifest)
    if site.unit and idle:
        start_unit(site.unit, "start")
    outcome = wait_ready(site, wait, since)
    if changed and kubeadm.made_by_kubeadm(site):
        # The restored data holds the ConfigMap as it was when the snapshot was taken.
        outcome += kubeadm.update_config_map(site, kubeadm.Copy.of(site.flags), check_mode=False)
    pending.end(site)
    return did("Started kube-apiserver.") + outcome if changed else outcome


def _alive(site: Site) -> bool:
    return bool(processes(site) or (site.form == "k3s" and listeners(site)))


def _move(source: str, target: str) -> None:
    """kubelet must never see half a manifest, so one that crosses file systems arrives under a hidden name."""
    os.makedirs(os.path.dirname(target), mode=0o700, exist_ok=True)
    if os.stat(os.path.dirname(source)).st_dev == os.stat(os.path.dirname(target)).st_dev:
        with contextlib.suppress(OSError):
            return os.replace(source, target)
    hidden = os.path.join(os.path.dirname(target), "." + os.path.basename(target))
    shutil.copy2(source, hidden, follow_symlinks=False)
    os.replace(hidden, target)
    return os.unlink(source)


def _tidy(path: str) -> None:
    with contextlib.suppress(OSError):
        os.rmdir(os.path.dirname(path))
