"""A line now and then while a step lasts, with the figures that its host gives."""

from __future__ import annotations

import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ...module_utils._base.background import repeating
from ...module_utils._base.folders import progress_path
from ...module_utils._base.masking import printable
from .output import say
from .run import Run
from .task import Task

_INTERVAL = 10


@contextmanager
def showing_progress(task: Task, run: Run) -> Iterator[None]:
    started = time.monotonic()

    def show() -> None:
        figures = task.run_beside(f"cat {shlex.quote(progress_path(run.claim.token))}")
        if not ended.is_set():
            seconds = time.monotonic() - started
            say([f"{task.target}: Still at work after {seconds:.0f} s. {printable(figures[:200])}".strip()])

    with repeating(show, _INTERVAL, patience=1) as ended:
        yield
