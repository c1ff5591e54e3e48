"""What an action on a host did, or would do in check mode."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Diff:
    """One changed thing for --diff. It never holds a secret."""

    header: str
    before: str
    after: str


@dataclass(frozen=True)
class Outcome:
    changed: bool = False
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    diffs: tuple[Diff, ...] = ()
    values: dict[str, Any] = field(default_factory=dict)

    def __add__(self, other: Outcome) -> Outcome:
        return Outcome(
            self.changed or other.changed,
            self.notes + other.notes,
            self.warnings + other.warnings,
            self.diffs + other.diffs,
            {**self.values, **other.values},
        )


def did(note: str, **values: Any) -> Outcome:
    """A change, told in one sentence."""
    return Outcome(True, (note,), values=values)


def refusing(lead: str, cause: str) -> Outcome:
    """Return the result of a trial's check. A failed check does not fail its step, so that the rollback can run."""
    return Outcome(values={"refusal": lead + cause} if cause else {})
