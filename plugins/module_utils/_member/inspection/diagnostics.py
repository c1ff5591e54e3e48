"""Collecting this host's part of a support bundle, without its secrets and its keys' values."""

from __future__ import annotations

import re
import time
from collections.abc import Collection, Iterable, Iterator, Mapping

from ..._base.errors import QuorateError
from ..._base.masking import MASK, is_secret, masked, masked_value, without_values
from ..._model.inspection.diagnostics import Diagnostics
from ..._model.settings.own_settings import is_read_by_etcd
from ..._model.setup import Setup
from ..._runtime.starts import Line, is_stack_trace
from ..service.local_member import LocalMember
from ..service.own_metrics import metrics_reader
from ..service.start_stop import runtime_of

_LINES = 5000
_SECONDS = 7 * 24 * 3600
_LONGEST_LINE = 2000
_LINES_OF_A_STACK = 60
# The journal and the container runtimes cut a line that is longer, and its rest then looks like a line of its own.
_MAY_BE_CUT = 16_000
_BEGINS_A_RECORD = re.compile(r'\{"level":"\w+","ts":|\d{4}[-/]\d\d[-/]\d\d[ T]\d\d:\d\d:\d\d')
# etcd logs each variable that begins with ETCD_, also one that it does not know. The bundle has the settings anyway.
_LOGGED_VARIABLE = re.compile(r'(?s)("variable-value":|environment[ -]variable(?:":"| )\w+=).*')
# A login's token, in a sentence of etcd 3.3 or 3.4.
_LOGGED_TOKEN = re.compile(r"(?<=token )\S+\.\S+")
# A shorter secret would mask harmless words, and so could be guessed from them.
_SHORTEST_SECRET = 4
_CLUSTER_TOKEN = "ETCD_INITIAL_CLUSTER_TOKEN"
_DISCOVERY = "ETCD_DISCOVERY"


def collect_diagnostics(local: LocalMember, setup: Setup, member_id: str) -> Diagnostics:
    everything = {**setup.variables, **setup.settings, **setup.running}
    secrets = {value for key, value in everything.items() if _is_private(key)}
    secrets.add(local.given.password)
    log: list[Line] = []
    log_error = "No unit or static pod runs etcd here, so its log is wherever its own tool keeps it."
    if setup.exists:
        try:
            starts = runtime_of(setup).starts(time.time() - _SECONDS, _LINES)
            log = sorted((line for start in starts for line in start.lines), key=lambda line: line.time)
            log_error = "" if log else "It has logged nothing in the last seven days, or its log is kept elsewhere."
        except QuorateError as error:
            log_error = str(error)
    variables = {key: value for key, value in setup.variables.items() if is_read_by_etcd(key)}
    return Diagnostics(
        settings=_shown({**variables, **setup.settings}),
        running=_shown(setup.running),
        metrics=metrics_reader(local, setup, member_id)().text if setup.pid else "",
        log=tuple(_newest(list(masked_lines(log, secrets)))),
        log_error=log_error,
    )


def masked_lines(lines: Iterable[Line], secrets: Collection[str]) -> Iterator[tuple[float, str]]:
    known = sorted((secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True)
    follows_cut_line = False
    for line in lines:
        text = line.text
        is_rest = follows_cut_line and not _BEGINS_A_RECORD.match(text)
        follows_cut_line = len(text) >= _MAY_BE_CUT
        if is_rest:
            continue
        for secret in known:
            text = text.replace(secret, MASK)
        text = _LOGGED_VARIABLE.sub(rf"\1{MASK}", text[:_LONGEST_LINE])
        yield line.time, masked(without_values(_LOGGED_TOKEN.sub(MASK, text)))


def _newest(log: list[tuple[float, str]]) -> list[tuple[float, str]]:
    """One crash can print the stacks of thousands of goroutines, which would push out all that came before it."""
    kept: list[tuple[float, str]] = []
    stack_lines_in_a_row = 0
    for entry in log:
        stack_lines_in_a_row = stack_lines_in_a_row + 1 if is_stack_trace(entry[1]) else 0
        if stack_lines_in_a_row <= _LINES_OF_A_STACK:
            kept.append(entry)
    return kept[-_LINES:]


def _is_private(key: str) -> bool:
    """A joiner needs the last two, so they are no secret to the planner. A ticket has no use for them."""
    return is_secret(key) or key in (_CLUSTER_TOKEN, _DISCOVERY)


def _shown(settings: Mapping[str, str]) -> dict[str, str]:
    return {key: MASK if _is_private(key) else masked_value(key, value) for key, value in sorted(settings.items())}
