"""Finding out why this host's etcd did not start, or does not serve."""

from __future__ import annotations

import json
import math
import os
import re
import time

from ..._base.errors import QuorateError
from ..._base.masking import masked, without_values
from ..._base.poll import attempts
from ..._base.process import read_process
from ..._model.node import Data, Failure
from ..._model.setup import Setup
from ..._runtime.starts import LONGEST_FAILING_SECONDS
from ..._storage import wal
from ..data.datadir import access_to_start, log_folder
from ..host.ownership import has_account, unusable_files
from ..host.security_modules import note_on_fapolicyd
from .start_stop import runtime_of

_FATAL = re.compile(
    r'"level":"(fatal|panic)"| C \| |^panic:|^fatal error:|^invalid (boolean )?value|flag provided but|Failed at step'
)
_TROUBLE = re.compile(r'"level":"(error|warn)"| [EW] \| |error verifying flags')
_NOISE = re.compile(r"not recommended for production|simple token|found invalid file|file permission|without a token")
_SERVING = re.compile(r"ready to serve client requests")
_SNAPSHOT_APPLIED = re.compile(r'"msg":"applied snapshot"|finished applying incoming snapshot')
_CLEAN_END = re.compile(r"\.service: (Deactivated successfully|Succeeded)\.")
_REMOVED = re.compile(r"permanently removed")
# Any of these shows how a start went.
_OUTCOME = re.compile("|".join(pattern.pattern for pattern in (_FATAL, _SERVING, _REMOVED)))
# With these errors the host is at fault, so replacing the data would not help.
_HOST_FAULT = re.compile(
    r"(?i)permission denied|no space left|read-only file system|address already in use|too many open"
    r"|cannot allocate memory|out of memory"
)
_DAMAGE = re.compile(
    r"(?i)crc mismatch|checksum|\bwal(pb)?: |read ?WAL|open WAL|snapshot (file )?(doesn't exist|not found|mismatch)"
    r"|failed to (recover|open database|find database)|invalid (database|freelist|page)|freepages|bbolt|boltdb"
    r"|unexpected (EOF|fault address)|SIGBUS|proto: |tocommit|out of range"
    r"|already been bootstrapped|file size too small|fatal error: fault"
)
_CHECK_SECONDS = 0.3
# A small snapshot arrives within this time.
_SMALL_SNAPSHOT_SECONDS = 2
# After it has applied the snapshot, a joiner that is not stuck serves within this time.
_PUBLISH_SECONDS = 0.1


class StartWatch:
    """Call it while waiting for an etcd that has just been started: it raises once that has exited."""

    def __init__(self, setup: Setup, lookback: float = 0) -> None:
        self._setup = setup
        self._since = time.time() - lookback
        self._exits = runtime_of(setup).count_exits()
        self._checked = time.monotonic()
        self.has_exited = False

    def __call__(self) -> None:
        if time.monotonic() - self._checked < _CHECK_SECONDS:
            return
        self.has_exited = bool(self._exits())
        self._checked = time.monotonic()
        if self.has_exited:
            raise QuorateError(
                "etcd exited." if self._setup.static_pod else f"The service {self._setup.service} exited."
            )

    def explain(self, error: Exception) -> str:
        words = last_words(self._setup, self._since)
        if not words:
            return str(error)
        return f"{error} Its journal says: {words}{note_on_fapolicyd(self._setup.binary, words)}"


def is_stuck_after_snapshot(setup: Setup, since: float) -> bool:
    """Whether a joiner has applied a small snapshot, and does not go on to serve.

    It waits to see its own first entry in the log. If the snapshot holds that already, it tries again only after 7 s.
    """
    applied = math.inf
    for dummy in attempts(_SMALL_SNAPSHOT_SECONDS, 0.05):
        now = time.monotonic()
        log = "\n".join(runtime_of(setup).log(since, _OUTCOME))
        if _SERVING.search(log):
            return False
        if _SNAPSHOT_APPLIED.search(log):
            applied = min(applied, now)
        if now - applied > _PUBLISH_SECONDS:
            return True
    return False


def last_words(setup: Setup, since: float) -> str:
    """The lines of etcd's log that best explain a failure."""
    return summarize_log(runtime_of(setup).log(since, _OUTCOME))


def diagnose(setup: Setup, data: Data) -> tuple[Failure, str]:
    """Why this etcd does not serve, and the journal's words for it. Only its last start counts."""
    process = read_process(setup.pid) if setup.pid else None
    if process and process.stopped:
        return "frozen", ""
    lines = _after_last(_SERVING, runtime_of(setup).log(0, _OUTCOME))
    fatal = [line for line in _after_last(_CLEAN_END, lines) if _FATAL.search(line)]
    if any(_REMOVED.search(line) for line in lines):
        return "removed", summarize_log([line for line in lines if _REMOVED.search(line)])
    # A process that runs on has not crashed, whatever the log says. It may write to another log.
    if not fatal or (process and time.time() - process.started > LONGEST_FAILING_SECONDS):
        return "", "" if process else summarize_log(lines)
    last = " ".join(map(_shortened, fatal[-2:]))
    if is_fault_of_host(last) or not _DAMAGE.search(last):
        return "failed", summarize_log(fatal)
    # etcd takes a log that it may not read for a missing one, and then complains of something else.
    closed = _unusable_data_path(setup, data)
    if closed:
        return "failed", f"{summarize_log(fatal)} | permission denied: the user {setup.user} cannot use {closed}"
    return "damaged", summarize_log(fatal)


def is_fault_of_host(words: str) -> bool:
    return bool(_HOST_FAULT.search(words))


def _after_last(pattern: re.Pattern[str], lines: list[str]) -> list[str]:
    return lines[max((at + 1 for at, line in enumerate(lines) if pattern.search(line)), default=0) :]


def _unusable_data_path(setup: Setup, data: Data) -> str:
    """A start that has failed may have needed an older segment of the log too."""
    if not data.exists or not has_account(setup.user):
        return ""
    segments = dict.fromkeys(wal.own_segments(log_folder(data)), os.R_OK | os.W_OK)
    return next(iter(unusable_files(setup, {**access_to_start(data), **segments})), "")


def summarize_log(lines: list[str]) -> str:
    """Join the last four different lines of the worst kind: fatal errors, or else warnings, or else any."""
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
    # etcd logs each of its variables with the value.
    return without_values(masked(line) if "environment variable" in line else line)[:400]
