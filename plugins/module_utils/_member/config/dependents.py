"""The other etcds that systemd would stop along with a unit."""

from __future__ import annotations

from collections.abc import Iterable

from ..._base.process import Process
from ..._runtime.systemd import systemctl

# The reverse of Requires=, Requisite=, BindsTo= and PartOf=, and the explicit form.
_PASS_ON_A_STOP = "RequiredBy,RequisiteOf,BoundBy,ConsistsOf,PropagatesStopTo"


def etcds_stopped_with(unit: str, running: Iterable[Process]) -> tuple[str, ...]:
    """Return the units of `running` that stop with `unit`. Starting `unit` would not start them again."""
    others = {process.unit for process in running} - {"", unit}
    if not others:
        return ()
    stopped: set[str] = set()
    reached = {unit}
    while reached:
        stopped |= reached
        shown = systemctl("show", f"--property={_PASS_ON_A_STOP}", "--", *sorted(reached), check=False)
        reached = {name for line in shown.splitlines() for name in line.partition("=")[2].split()} - stopped
    return tuple(sorted(others & stopped))
