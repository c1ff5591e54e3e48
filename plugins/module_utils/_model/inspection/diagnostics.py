"""What one host gives to a support bundle. Its secrets and values are masked before it leaves the host."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Diagnostics:
    # What etcd would get if it started now, and what the running process got.
    settings: dict[str, str] = field(default_factory=dict)
    running: dict[str, str] = field(default_factory=dict)
    # The page /metrics. It is empty if the member does not serve it.
    metrics: str = ""
    # Each line's time, by the host's clock, and its text.
    log: tuple[tuple[float, str], ...] = ()
    # Why there is no log.
    log_error: str = ""
