"""Bringing edited flags into force, or the old ones back."""

from __future__ import annotations

import time
from collections.abc import Sequence

from .._base.errors import QuorateError, refuse
from .._base.files import FileEdit
from .._base.outcome import Outcome
from .._runtime.interface import Runtime
from . import rollback_journal
from .ready import readiness, wait_ready
from .source.flag_source import FlagSource
from .source.running import has_flags, is_current, processes

# However short `wait` is, a server that was serving is seen back.
_ROLLBACK_SECONDS = 180


def is_running(source: FlagSource) -> bool:
    return not source.kept_stopped and (source.runtime.is_running() if source.runtime else bool(processes(source)))


def is_owed(source: FlagSource) -> bool:
    return not source.kept_stopped and (
        rollback_journal.exists(source) or not all(is_current(source, one) for one in processes(source))
    )


def working_runtime(source: FlagSource) -> Runtime:
    """What starts and stops the server. It is an error if nothing does."""
    if not source.runtime:
        raise QuorateError(
            f"kube-apiserver is running, but no systemd service is known to read {source.path}, so it cannot be "
            "restarted. Set `rollout: false` and restart it yourself."
        )
    refuse(source.runtime.refusal())
    return source.runtime


def roll_out(source: FlagSource, edits: Sequence[FileEdit], *, force: bool, wait: float) -> Outcome:
    """Apply `edits` and see the server ready on them. If it is not, go back to the last files that worked."""
    runtime = working_runtime(source)
    before = processes(source)
    was_serving = bool(before) and readiness(source)[0] in (200, 401, 403)
    rollback = rollback_journal.begin(source, edits)
    try:
        for edit in edits:
            edit.apply()
        outcome = _restart(source.reread(), runtime, force=force, wait=wait)
    except QuorateError as error:
        if not rollback:
            raise QuorateError(f"{error} No file was changed. Fix the cause and run again.") from None
        patience = max(wait, _ROLLBACK_SECONDS) if was_serving or not edits else 0
        raise QuorateError(f"{error} {_roll_back(source, runtime, rollback, patience)}") from None
    rollback_journal.end(source)
    return outcome


def _roll_back(source: FlagSource, runtime: Runtime, edits: Sequence[FileEdit], wait: float) -> str:
    files = ", ".join(edit.path for edit in edits)
    try:
        reverted = [edit for edit in edits if edit.revert()]
    except QuorateError as error:
        return f"The old {files} could not be put back. {error}"
    try:
        # systemd may still be stopping the old process, with the new command line already loaded.
        _restart(source.reread(), runtime, force=bool(reverted) and not runtime.follows_files, wait=wait)
        ending = "and the server is ready again"
    except QuorateError as error:
        ending = (
            f"but the server is not ready on it either: {error}"
            if wait
            else ("but the server was already not ready before the change")
        )
    rollback_journal.end(source)
    return f"The old {files} was put back, {ending.rstrip('.')}."


def _restart(source: FlagSource, runtime: Runtime, *, force: bool, wait: float) -> Outcome:
    """A process that already has the flags is only waited for: an interrupted run may have started it."""
    since = time.time()
    found = processes(source)
    old = [process for process in found if force or not is_current(source, process)]
    if old or not found:
        runtime.restart(process for process in old if has_flags(source, process))
    return wait_ready(source, runtime, wait, since, [process.identity for process in old])
