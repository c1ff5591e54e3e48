"""Keeping an API server stopped, also across a reboot, while its etcd is restored."""

from __future__ import annotations

import time

from .._base.errors import QuorateError
from .._base.outcome import Outcome, did
from .._base.poll import attempts
from .._base.process import terminate
from . import rollback_journal
from .kubeadm import kubeadm
from .ready import wait_ready
from .rollout import is_running, working_runtime
from .source import discover
from .source.running import listeners, processes

# kube-apiserver drains for up to a minute, and systemd waits 90 s before it kills.
_STOP_SECONDS = 150


def stop(*, path: str = "") -> Outcome:
    """Returns when the process is gone."""
    source = discover.require(path)
    if source.problems:
        raise QuorateError(" ".join(f"{problem.cause} {problem.remedy}" for problem in source.problems))
    alive = processes(source)
    was_stopped = source.kept_stopped
    runtime = source.runtime if source.runtime and not alive else working_runtime(source)
    runtime.stop(keep_stopped=True)
    if source.form == "k3s":
        # rke2 leaves its pods running.
        terminate(listeners(source.args))
    for dummy in attempts(_STOP_SECONDS, 0.1):
        if not processes(source):
            rollback_journal.end(source)
            return did("Stopped kube-apiserver.") if alive or not was_stopped else Outcome()
    raise QuorateError(f"kube-apiserver still runs {_STOP_SECONDS} s after it was told to stop. Stop it and run again.")


def start(*, path: str = "", wait: float = 180) -> Outcome:
    """Returns when the server is ready or, with a `wait` of 0, at once."""
    source = discover.require(path)
    since = time.time()
    idle = not is_running(source)
    changed = source.kept_stopped or idle or rollback_journal.exists(source)
    runtime = source.runtime if source.runtime and not changed else working_runtime(source)
    if changed:
        rollback_journal.begin(source)
    if source.kept_stopped or idle:
        runtime.start()
        source = source.reread()
    outcome = wait_ready(source, runtime, wait, since) if wait else Outcome()
    if wait and changed and kubeadm.made_by_kubeadm(source):
        # The restored data holds the ConfigMap as it was when the snapshot was taken. A later step updates etcd.local.
        copy = kubeadm.KubeadmEndpoints.of(source.flags)
        outcome += kubeadm.update_config_map(source, copy, check_mode=False, warn_if_stacked=False)
    rollback_journal.end(source)
    return did("Started kube-apiserver.") + outcome if changed else outcome
