"""Operations on an API server's host."""

from __future__ import annotations

from typing import Any

from .._apiserver import hold
from .._apiserver.update import update as update_server
from .._outcome import Outcome
from .context import Context


def update(context: Context, **options: Any) -> Outcome:
    if context.site.check_mode:
        # The endpoints may be those of members that the same plan has yet to add.
        options = {**options, "rollout": False, "check_mode": True}
    return update_server(cluster_id=context.cluster_id, **options)


def stop(context: Context, *, path: str) -> Outcome:
    return hold.stop(path=path)


def start(context: Context, *, path: str, wait: float) -> Outcome:
    return hold.start(path=path, wait=wait)
