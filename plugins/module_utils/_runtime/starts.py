"""A program's log, divided into its starts. Only the last start counts, as an earlier error may have been fixed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# By default so many of the newest lines are read, apart from stack traces.
LINES = 600
# A start that has lasted this long has got past whatever ended the one before it.
_STARTING_SECONDS = 10
# A crash loop on a large database is slower, but no start of it lasts longer than this.
LONGEST_FAILING_SECONDS = 120
# After the line that names a crash, Go prints the stack of every goroutine. That can be many thousands of lines.
_STACK_TRACE = re.compile(r"\s*$|\t|goroutine \d+ |created by |[\w./%-]+\S*\(.*\)$")


@dataclass(frozen=True)
class Line:
    # Seconds of the epoch.
    time: float
    text: str


@dataclass(frozen=True)
class Start:
    lines: tuple[Line, ...] = ()
    # systemd or kubelet began it by itself, because the start before it had exited.
    automatic: bool = False

    @property
    def seconds(self) -> float:
        return self.lines[-1].time - self.lines[0].time if self.lines else 0

    @property
    def texts(self) -> list[str]:
        return [line.text for line in self.lines if not is_stack_trace(line.text)]


def is_stack_trace(text: str) -> bool:
    return bool(_STACK_TRACE.match(text))


def has_enough_lines(texts: Iterable[str], wanted: int) -> bool:
    return sum(not is_stack_trace(text) for text in texts) >= wanted


def last_start(starts: Sequence[Start], outcome: re.Pattern[str], running_for: float | None) -> Start:
    """In a crash loop, the newest start may not have come to its crash yet. Then the one before it is used.

    `outcome` matches a line that shows how a start went. `running_for` is the age of the process, if there is one.
    """
    if len(starts) < 2:
        return starts[0] if starts else Start()
    previous, last = starts[-2:]
    if not last.automatic or any(outcome.search(text) for text in last.texts):
        return last
    may_still_crash_for: float = _STARTING_SECONDS
    if previous.automatic:
        may_still_crash_for = min(_STARTING_SECONDS + previous.seconds, LONGEST_FAILING_SECONDS)
    lasted = last.seconds if running_for is None else running_for
    return previous if lasted <= may_still_crash_for else last
