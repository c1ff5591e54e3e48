"""Bringing edited flags into force, or the old ones back."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .. import _systemd
from .._errors import QuorateError
from .._launch import reader
from .._outcome import Outcome
from .._process import Process, find_processes
from .._text.files import FileEdit
from . import pending, pod
from .flags import spelled
from .ready import readiness, wait_ready
from .running import has_flags, is_current, processes
from .site import Site

# However short `wait` is, a server that was serving is seen back.
_ROLLBACK_SECONDS = 180


def is_running(site: Site) -> bool:
    """A service between two of systemd's own attempts counts: it is meant to run."""
    if site.held:
        return False
    return bool(processes(site)) or (bool(site.unit) and _systemd.show(site.unit).state == "activating")


def is_owed(site: Site) -> bool:
    return not site.held and (pending.exists(site) or not all(is_current(site, one) for one in processes(site)))


def check_restartable(site: Site) -> None:
    if not site.unit and not site.manifest:
        raise QuorateError(
            f"kube-apiserver is running, but no systemd service is known to read {site.path}, so it cannot be "
            "restarted. Set `rollout: false` and restart it yourself."
        )
    if site.manifest and not find_processes("kubelet"):
        raise QuorateError("kubelet is not running, so the static pod cannot be started or stopped. Start kubelet.")


def roll_out(site: Site, edits: Sequence[FileEdit], *, force: bool, wait: float) -> Outcome:
    """Apply `edits` and see the server ready on them. If it is not, go back to the last files that worked."""
    before = processes(site)
    was_serving = bool(before) and readiness(site)[0] in (200, 401, 403)
    way_back = pending.begin(site, edits)
    try:
        for edit in edits:
            edit.apply()
        outcome = _restart(_reread(site), force=force, wait=wait)
    except QuorateError as error:
        if not way_back:
            raise QuorateError(f"{error} No file was changed. Mend the cause and run again.") from None
        patience = max(wait, _ROLLBACK_SECONDS) if was_serving or not edits else 0
        raise QuorateError(f"{error} {_roll_back(site, way_back, patience)}") from None
    pending.end(site)
    return outcome


def _roll_back(site: Site, edits: Sequence[FileEdit], wait: float) -> str:
    files = ", ".join(edit.path for edit in edits)
    try:
        reverted = [edit for edit in edits if edit.revert()]
    except QuorateError as error:
        return f"The old {files} could not be put back. {error}"
    try:
        # systemd may still be stopping the old process, with the new command line already loaded.
        _restart(_reread(site), force=bool(site.unit and reverted), wait=wait)
        ending = "and the server is ready again"
    except QuorateError as error:
        ending = f"but the server is not ready on it either: {error}" if wait else "on which it was not ready either"
    pending.end(site)
    return f"The old {files} was put back, {ending.rstrip('.')}."


def _reread(site: Site) -> Site:
    fresh = pod.load(site.path) if site.manifest else None
    return fresh or replace(site, args=spelled(site.parse(reader())))


def _restart(site: Site, *, force: bool, wait: float) -> Outcome:
    """A process that already has the flags is only waited for: an interrupted run may have started it."""
    since = time.time()
    found = processes(site)
    old = [process for process in found if force or not is_current(site, process)]
    if site.unit and (old or not found):
        start_unit(site.unit, "restart")
    elif not site.unit:
        # kubelet replaces a pod whose manifest has changed, and starts one again whose process has ended.
        terminate(process for process in old if has_flags(site, process))
    return wait_ready(site, wait, since, [process.identity for process in old])


def start_unit(unit: str, verb: str) -> None:
    if _systemd.show(unit).reload_owed:
        _systemd.systemctl("daemon-reload")
    _systemd.systemctl("reset-failed", "--", unit, check=False)
    _systemd.systemctl(verb, "--no-block", "--", unit)


def terminate(victims: Iterable[Process]) -> None:
    for process in victims:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGTERM)
