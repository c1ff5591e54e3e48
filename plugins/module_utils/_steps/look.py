"""Operations that observe a host, and those on the lock."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from .._node import lock
from .._outcome import Outcome
from .._poll import attempts
from .context import Context


def node(
    context: Context, *, names: Sequence[str], tls_settings: Sequence[Mapping[str, str]], details: Sequence[str]
) -> Outcome:
    from .._node.observe import observe

    site = context.site
    return Outcome(
        values={"node": observe(site, site.setup(), names=names, tls_settings=tls_settings, details=details)}
    )


def apiserver(context: Context, *, path: str, lock_name: str) -> Outcome:
    from .._apiserver.observe import observe

    return Outcome(values={"apiserver": observe(path), "lock": lock.read_lock(lock_name)})


def take_lock(context: Context, *, name: str, claim: dict[str, Any]) -> Outcome:
    return Outcome(values={"locked": lock.take(name, lock.Claim(**claim))})


def release_lock(context: Context, *, name: str, claim: dict[str, Any]) -> Outcome:
    lock.release(name, lock.Claim(**claim))
    return Outcome()


def nothing(context: Context) -> Outcome:
    """Every operation renews the lock, and this one does no more."""
    return Outcome()


def await_lock(context: Context, *, name: str, seconds: float) -> Outcome:
    for _ in attempts(seconds, 0.1):
        if not lock.read_lock(name).seconds_left:
            break
    return Outcome()
