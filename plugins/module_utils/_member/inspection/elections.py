"""The recent elections that this host's member has seen. Its metrics count them, and only its log says when and why."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..._base.errors import QuorateError
from ..._etcd_api.client.metrics import Metrics
from ..._model.inspection.speed import ELECTIONS_PERIOD, UNSTABLE_ELECTIONS, Elections
from ..._model.setup import Setup
from ..._runtime.starts import Start
from ..service.start_stop import runtime_of

_LINES = 6000
_FIRST_TERM = 2
_NEW_LEADER = re.compile(r"raft\.node: \w+ (?:elected leader|changed leader from \w+ to) \w+ at term (\d+)")
_LOST_LEADER = re.compile(r"raft\.node: \w+ (?:lost|changed) leader")
# The old leader logs the first, and the new one the second. Both name the term that ends.
_HANDOVER = re.compile(r"\[term (\d+)\] (?:starts to transfer leadership|received MsgTimeoutNow)")


def recent_elections(setup: Setup, term: int, metrics: Metrics) -> Elections:
    """The log is read only where the term and the metrics leave room for elections."""
    # A member counts its first leader as a change too.
    changes = metrics.number("etcd_server_leader_changes_seen_total") - 1
    age = time.time() - metrics.started
    is_steady = changes < 1 and age > ELECTIONS_PERIOD
    if is_steady or term < _FIRST_TERM + UNSTABLE_ELECTIONS:
        return Elections()
    starts: Sequence[Start] = ()
    if setup.exists:
        with suppress(QuorateError):
            starts = runtime_of(setup).starts(time.time() - ELECTIONS_PERIOD, _LINES)
    has_raft_lines = setup.exists and setup.running.get("ETCD_LOG_LEVEL", "info") in ("info", "debug")
    if has_raft_lines and starts:
        return elections_in(starts)
    return Elections(average=max(changes, 0) * ELECTIONS_PERIOD / max(age, ELECTIONS_PERIOD))


def elections_in(starts: Iterable[Start]) -> Elections:
    """A leader that a process finds at its start is not a new one."""
    terms = set()
    planned = set()
    for start in starts:
        has_lost_leader = False
        last_term = 0
        for line in start.lines:
            has_lost_leader |= bool(_LOST_LEADER.search(line.text))
            handover = _HANDOVER.search(line.text)
            if handover:
                planned.add(int(handover.group(1)) + 1)
            elected = _NEW_LEADER.search(line.text)
            if not elected:
                continue
            term = int(elected.group(1))
            # A member that was cut off finds the same leader again, in the same term.
            if has_lost_leader and term != last_term:
                terms.add(term)
            last_term = term
    return Elections(tuple(sorted(terms)), tuple(sorted(planned)))
