"""Waiting until the process with the new flags serves, and finding out why it does not."""

from __future__ import annotations

import re
import time
from collections.abc import Collection

from .._base.errors import QuorateError
from .._base.outcome import Outcome
from .._base.poll import attempts
from .._runtime.interface import Runtime
from . import kube_api
from .last_words import last_words
from .source.flag_source import FlagSource
from .source.running import has_flags, processes

# A starting server refuses every caller until it has loaded its rules. One that goes on refusing is serving.
_REFUSING_SECONDS = 8
# A server that has died more often than this with the new flags will not come up by waiting.
_MAX_EXITS = 2


def readiness(source: FlagSource) -> tuple[int, str]:
    """The answer of /readyz, with credentials where the server wants them."""
    return kube_api.as_anyone(source, lambda login: _ask(source, login))


def _ask(source: FlagSource, login: kube_api.Login) -> tuple[int, str]:
    status, body = kube_api.request(source, login, "/readyz")
    if status == 404:
        return kube_api.request(source, login, "/healthz")
    return status, body


def wait_ready(
    source: FlagSource, runtime: Runtime, seconds: float, since: float, old: Collection[str] = ()
) -> Outcome:
    """`old` are the processes that have to go first: they answer /readyz for a while after an edit."""
    state = "no process was started"
    refusing_since = None
    polls_while_crashing = 0
    exits = runtime.count_exits()
    for dummy in attempts(seconds, 0.25):
        found = processes(source)
        status = 0
        if any(process.identity in old or not has_flags(source, process) for process in found):
            state = "the old process was not replaced"
        elif found:
            status, body = readiness(source)
            state = failed_checks(status, body)
        if status == 200:
            return Outcome()
        refusing_since = (refusing_since or time.monotonic()) if status in (401, 403) else None
        if refusing_since and time.monotonic() - refusing_since > _REFUSING_SECONDS:
            return Outcome(warnings=("The API server is serving, but no credentials on this host may read /readyz.",))
        # It takes two polls in a row, because a unit passes through "failed" when its old process ends badly.
        is_crashing = not found and exits() > _MAX_EXITS
        polls_while_crashing = polls_while_crashing + 1 if is_crashing else 0
        if polls_while_crashing > 1:
            raise QuorateError(f"kube-apiserver exits when it is started. {_log_sentence(runtime, since)}".strip())
    raise QuorateError(
        f"kube-apiserver was not ready within {seconds:g} s: {state}. {_log_sentence(runtime, since)}".strip()
    )


def failed_checks(status: int, body: str) -> str:
    """What an answer of /readyz says of a server that is not ready."""
    if not status:
        return "it does not answer"
    failing = re.findall(r"(?m)^\[-\](.*)", body)
    return f"/readyz says: {'; '.join(failing) or status}"


def _log_sentence(runtime: Runtime, since: float) -> str:
    words = last_words(runtime, since)
    return f"Its log says: {words}" if words else ""
