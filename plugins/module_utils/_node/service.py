"""Starting and stopping etcd's unit, and finding out why it failed."""

from __future__ import annotations

import json
import re
import time

from .._command import run
from .._errors import QuorateError
from .._systemd import journal, show, systemctl

_FATAL = re.compile(
    r'"level":"(fatal|panic)"| C \| |^panic:|^invalid (boolean )?value|flag provided but|Failed at step'
)
_TROUBLE = re.compile(r'"level":"(error|warn)"| [EW] \| |error verifying flags')
_NOISE = re.compile(r"not recommended for production|simple token|found invalid file|file permission|without a token")
_CHECK_SECONDS = 0.3


class Watch:
    """Call it while waiting for a unit that has just been started: it raises once the unit has given up."""

    def __init__(self, service: str, lookback: float = 0) -> None:
        self.service = service
        self.since = time.time() - lookback
        self._checked = time.monotonic()

    def __call__(self) -> None:
        if time.monotonic() - self._checked < _CHECK_SECONDS:
            return
        shown = systemctl("show", "--property=ActiveState,SubState,Job,NRestarts", "--", self.service)
        self._checked = time.monotonic()
        unit = dict(line.partition("=")[::2] for line in shown.splitlines())
        gone = unit["ActiveState"] in ("failed", "inactive") and unit.get("Job", "") in ("", "0")
        if gone or unit["SubState"].startswith("auto-restart") or unit.get("NRestarts", "0") != "0":
            raise QuorateError(f"The service {self.service} exited.")

    def explain(self, error: Exception) -> str:
        words = last_words(self.service, self.since)
        return f"{error} Its journal says: {words}" if words else str(error)


def start(service: str) -> None:
    """Never blocks: without quorum etcd does not signal that it is ready."""
    unit = show(service)
    if unit.reload_owed:
        systemctl("daemon-reload")
    if unit.state == "failed" or unit.restarts:
        systemctl("reset-failed", "--", service)
    systemctl("start", "--no-block", "--", service)


def stop(service: str) -> None:
    systemctl("stop", "--", service, timeout=600)


def set_enabled(service: str, enabled: bool) -> None:
    systemctl("enable" if enabled else "disable", "--", service)


def last_words(service: str, since: float = 1) -> str:
    """The journal's lines that best explain a failure."""
    run(["journalctl", "--sync"], check=False)
    return telling_lines(journal(service, since, lines=600))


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
