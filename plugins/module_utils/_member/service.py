"""What runs this host's etcd, and finding out why a start failed."""

from __future__ import annotations

import json
import re
import time

from .._base.errors import QuorateError
from .._model.setup import Setup, kubeadm_owns
from .._runtime.interface import Runtime
from .._runtime.systemd_unit import SystemdUnit
from .config.running import ETCD

_FATAL = re.compile(
    r'"level":"(fatal|panic)"| C \| |^panic:|^invalid (boolean )?value|flag provided but|Failed at step'
)
_TROUBLE = re.compile(r'"level":"(error|warn)"| [EW] \| |error verifying flags')
_NOISE = re.compile(r"not recommended for production|simple token|found invalid file|file permission|without a token")
_CHECK_SECONDS = 0.3


def runtime_of(setup: Setup) -> Runtime:
    """What starts and stops this etcd."""
    if setup.static_pod:
        raise kubeadm_owns(setup.static_pod)
    return SystemdUnit(setup.service, ETCD)


class StartWatch:
    """Call it while waiting for an etcd that has just been started: it raises once that has exited."""

    def __init__(self, setup: Setup, lookback: float = 0) -> None:
        self._setup, self._since = setup, time.time() - lookback
        self._exits = runtime_of(setup).count_exits()
        self._checked = time.monotonic()

    def __call__(self) -> None:
        if time.monotonic() - self._checked < _CHECK_SECONDS:
            return
        exits, self._checked = self._exits(), time.monotonic()
        if exits:
            raise QuorateError(f"The service {self._setup.service} exited.")

    def explain(self, error: Exception) -> str:
        words = last_words(self._setup, self._since)
        return f"{error} Its journal says: {words}" if words else str(error)


def last_words(setup: Setup, since: float = 1) -> str:
    """The lines of etcd's log that best explain a failure."""
    return telling_lines(runtime_of(setup).log(since))


def telling_lines(lines: list[str]) -> str:
    lines = [line for line in lines if line.strip() and not _NOISE.search(line)]
    chosen = [line for line in lines if _FATAL.search(line)] or [line for line in lines if _TROUBLE.search(line)]
    latest_first = dict.fromkeys(_shortened(line) for line in reversed(chosen or lines))
    return " | ".join(reversed(list(latest_first)[:4]))


def _shortened(line: str) -> str:
    try:
        entry = json.loads(line)
        line = ": ".join(str(entry[key]) for key in ("msg", "error") if entry.get(key))
    except (ValueError, AttributeError):
        line = re.sub(r"^\d{4}-\S+ \S+ \w \| ", "", line)
    return line[:400]
