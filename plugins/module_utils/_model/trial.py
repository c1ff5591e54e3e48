"""A change that one member has, and that has yet to be shown to serve clients."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Trial:
    # What is tried, such as "the new settings".
    change: str
    # etcd runs with it: the process has been replaced since the trial began, or the change needs no restart.
    in_force: bool = False
