"""The other etcds that systemd would stop along with a unit."""

from __future__ import annotations

from ..._runtime.systemd import systemctl
from .running import running_servers

# The reverse of Requires=, Requisite=, BindsTo= and PartOf=, and the explicit form.
_PASS_ON_A_STOP = "RequiredBy,RequisiteOf,BoundBy,ConsistsOf,PropagatesStopTo"


def etcds_stopped_with(unit: str) -> tuple[str, ...]:
    """Their units. A start of `unit` would not bring them back, so a rolling restart would end their cluster."""
    others = {process.unit for process in running_servers()} - {"", unit}
    if not others:
        return ()
    stopped: set[str] = set()
    reached = {unit}
    while reached:
        stopped |= reached
        shown = systemctl("show", f"--property={_PASS_ON_A_STOP}", "--", *sorted(reached), check=False)
        reached = {name for line in shown.splitlines() for name in line.partition("=")[2].split()} - stopped
    return tuple(sorted(others & stopped))
