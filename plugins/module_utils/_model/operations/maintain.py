"""Operations that take a member out while its host is worked on, and bring it back."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class SuspendMember(Operation):
    """Stop etcd, as carefully as for a restart. The host keeps a note of why it is stopped."""

    member_id: str
    allow_downtime: bool
    # The same permission for the other clusters on the host, whatever the size of this one.
    others_may_pause: bool = False


@dataclass(frozen=True)
class ResumeMember(Operation):
    """Start etcd, unless a reboot has, and wait until it and the host's other etcds have caught up."""

    member_id: str
    allow_downtime: bool
