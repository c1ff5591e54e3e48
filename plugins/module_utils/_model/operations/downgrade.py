"""Operations on etcd's downgrade API, which lets a cluster go one minor down."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class EnableDowngrade(Operation):
    """Have the cluster lower its version to this minor. From then on, members of that minor can start."""

    member_id: str
    minor: str


@dataclass(frozen=True)
class AwaitOlderStorage(Operation):
    """Wait until the member has rewritten its data in the format of this minor."""

    member_id: str
    minor: str


@dataclass(frozen=True)
class CancelDowngrade(Operation):
    """The member must run the newer minor. The cluster raises its version again once all members do."""

    member_id: str


@dataclass(frozen=True)
class AwaitEndOfDowngrade(Operation):
    """The leader ends a downgrade by itself, some seconds after the last member has started on the older minor."""
