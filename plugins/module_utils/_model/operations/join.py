"""Operations that make a host a member."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class SetStaleDataAside(Operation):
    """Stop etcd and set aside the data that the plan saw, if it is still that data and still as the plan saw it."""

    path: str
    cluster_id: str
    disposable: bool


@dataclass(frozen=True)
class PrepareJoiner(Operation):
    """Write the whole configuration, with state `existing`: whatever starts etcd now, it creates no cluster."""

    runs_in_check_mode = True

    settings: Mapping[str, str | None]
    config_file: str
    database_size: int
    # It also gets etcd's corruption checks, in the form that its version takes.
    adds_corruption_checks: bool = False


@dataclass(frozen=True)
class CreateCluster(Operation):
    """Start the first member."""

    member_id: str


@dataclass(frozen=True)
class JoinCluster(Operation):
    """Register this host unless it is registered, start it, and see it become a voter."""

    name: str
    peer_urls: tuple[str, ...]
    learner: bool
    allow_downtime: bool
    # The cluster has just been restored, so the joiner is sure to get a snapshot, and no client is served yet.
    in_restore: bool = False
