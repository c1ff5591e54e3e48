"""One member first: a change is recorded, made, tested as clients would use it, and then kept or rolled back.

A proof that fails gives a `refusal`, and does not fail its step, because the rollback has yet to run.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .base import Operation


@dataclass(frozen=True)
class BeginTrial(Operation):
    """Record how to roll back the change that the next operations make."""

    change: str
    # The settings that the restart brings into force, with their new values.
    settings: Mapping[str, str | None] = field(default_factory=dict)
    files: tuple[str, ...] = ()
    # etcd's program is replaced, and the cluster would still accept the old version.
    program: bool = False
    restarts: bool = True


@dataclass(frozen=True)
class ProveMember(Operation):
    """Read and write through the URLs that the member advertises."""

    member_id: str
    # This is another host than the member's, so a loopback address does not count.
    from_elsewhere: bool
    # Under an alarm no member takes a write.
    write: bool


@dataclass(frozen=True)
class ProvePeerCertificate(Operation):
    """Show this member's certificate to its peers, which would otherwise first see it at its next restart."""

    peer_urls: tuple[str, ...]


@dataclass(frozen=True)
class ProveApiServer(Operation):
    """Read and write from this host with the API server's certificates."""

    path: str
    # Its own endpoints that have worked, and may lead to the member.
    endpoints: tuple[str, ...]
    # The member's URLs, which must work if one of `controls` does. Those are the other members'.
    advertised: tuple[str, ...]
    controls: tuple[str, ...]
    write: bool


@dataclass(frozen=True)
class KeepChange(Operation):
    """End the trial."""


@dataclass(frozen=True)
class RollBackChange(Operation):
    """Roll back to what the trial has recorded, and restart the member if it runs with the change."""

    member_id: str
    allow_downtime: bool
    # What was found wrong. With one, the operation fails once it has done its work.
    refusal: str = ""
    # Without it only the files go back, so that no joiner copies the change. The trial then stays open.
    restart: bool = True
