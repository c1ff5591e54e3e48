"""Restarting what watches this host's API server and keeps a cache: the scheduler, the controller manager, kubelet."""

from __future__ import annotations

import os

from .._base.folders import MANIFEST_FOLDER
from .._base.outcome import Outcome, did
from .._base.poll import attempts
from .._base.process import Process, end
from .._runtime.kubelet import restart_kubelet
from .source.running import on_own_network

_PROGRAMS = ("kube-scheduler", "kube-controller-manager")


def restart_controllers(wait: float) -> Outcome:
    """Restart kubelet too, because it may otherwise wait minutes to start a controller that has lost its lease."""
    old = [process.identity for program in _PROGRAMS for process in on_own_network(program)]

    def remaining() -> list[Process]:
        return [process for program in _PROGRAMS for process in on_own_network(program) if process.identity in old]

    end(remaining)
    restart_kubelet()
    expected = [program for program in _PROGRAMS if os.path.exists(f"{MANIFEST_FOLDER}/{program}.yaml")]
    for dummy in attempts(wait, 0.25):
        missing = [program for program in expected if not on_own_network(program)]
        if not missing:
            return did(f"Restarted {', '.join((*expected, 'kubelet'))}.")
    warning = f"kubelet has not started {' and '.join(missing)} within {wait:g} s. Read `journalctl -u kubelet`."
    return Outcome(changed=True, warnings=(warning,))
