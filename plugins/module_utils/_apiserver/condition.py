"""Whether this host's API server serves and, if it does not, what it last said."""

from __future__ import annotations

import os
import time

from .._base.poll import attempts
from .._model.kubernetes.apiserver import EXITING, NOT_READY, NOT_STARTED, STOPPED, Outage
from .._runtime.interface import Runtime
from .._runtime.static_pod import StaticPod
from .last_words import FATAL, last_words
from .ready import failed_checks, readiness
from .source.flag_source import FlagSource
from .source.running import processes

# A normal start is waited for, up to this age of the process. So is a process that kubelet is about to start.
_START_SECONDS = 30
# Any other server gets this long: one check of /readyz can fail while etcd elects a leader.
_SECOND_LOOK_SECONDS = 4
# A server that wants credentials which this host lacks is taken to be serving.
_SERVING = (200, 401, 403)


def outage_of(source: FlagSource, *, wait: bool) -> Outage | None:
    """Return why the server does not serve, or None if it does.

    Do not `wait` for a server that cannot reach etcd, because it will not get ready.
    """
    runtime = source.runtime
    if source.kept_stopped:
        return Outage(STOPPED, start_hint=runtime.start_hint() if runtime else "")
    began = time.time()
    starting: set[str] = set()
    has_exited = False
    is_crashing = None
    for dummy in attempts(_START_SECONDS if wait else 0, 0.5):
        found = processes(source)
        status, body = readiness(source) if found else (0, "")
        if status in _SERVING:
            return None
        if not found and (not runtime or runtime.is_stopped()):
            return _outage(runtime, STOPPED)
        has_exited = bool(starting - {process.identity for process in found})
        if has_exited:
            break
        starting = {process.identity for process in found if began - process.started < _START_SECONDS}
        if time.time() - began < _SECOND_LOOK_SECONDS:
            continue
        if found and all(time.time() - process.started > _START_SECONDS for process in found):
            break
        if not found and is_crashing is None:
            is_crashing = _is_crashing(runtime)
        if not found and is_crashing:
            break
    if has_exited or _is_crashing(runtime):
        return _outage(runtime, EXITING)
    if not found:
        return _outage(runtime, NOT_STARTED)
    age = time.time() - max(process.started for process in found)
    return _outage(runtime, NOT_READY, age, failed_checks(status, body))


def _outage(runtime: Runtime | None, state: str, age: float = 0, checks: str = "") -> Outage:
    if not runtime:
        return Outage(state, running_for=age, failed_checks=checks)
    return Outage(state, last_words(runtime, 0), age, checks, runtime.start_hint())


def _is_crashing(runtime: Runtime | None) -> bool:
    """Only crashes since the last edit of a manifest count, because that edit may have fixed an earlier one."""
    if not runtime:
        return False
    since = os.path.getmtime(runtime.path) if isinstance(runtime, StaticPod) else 0
    return any(FATAL.search(line) for line in runtime.log(since, FATAL))
