"""The one exception that modules and the planner turn into a failed task."""

from __future__ import annotations


class QuorateError(Exception):
    """An expected failure. Its text gives the cause and the fix, and the caller adds the host."""


def refuse(refusal: str) -> None:
    """Raise a rule's refusal, if it gave one."""
    if refusal:
        raise QuorateError(refusal)
