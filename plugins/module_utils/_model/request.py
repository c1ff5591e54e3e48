"""What the controller sends a host in one call. Secrets travel apart from it, under no_log."""

from __future__ import annotations

from dataclasses import dataclass, field

from .connection import Connection
from .lock import LockGuard
from .operations.base import Operation


@dataclass(frozen=True)
class Request:
    operations: tuple[Operation, ...]
    # Which etcd on the host is meant. What is empty is found there.
    service: str = ""
    config_file: str = ""
    data_dir: str = ""
    # What the user gave, less the password.
    connection: Connection = field(default_factory=lambda: Connection(endpoints=()))
    # Seconds that a member gets to start, or to show progress.
    wait: float = 60
    # The cluster that the plan is about, and its voters' client URLs and its members' IDs at this point of the plan.
    cluster_id: str = ""
    endpoints: tuple[str, ...] = ()
    member_ids: tuple[str, ...] = ()
    guard: LockGuard | None = None
    # Where long work leaves its figures.
    progress_file: str = ""
