"""Operations on the member list. Any host that reaches the cluster can carry them out."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class RemoveMember(Operation):
    """A leader hands over first."""

    member_id: str
    # The hashes show that this is the member with bad data, whomever a CORRUPT alarm names.
    shown_corrupt: bool = False


@dataclass(frozen=True)
class SetPeerUrls(Operation):
    """Register a voter at other peer URLs."""

    member_id: str
    peer_urls: tuple[str, ...]


@dataclass(frozen=True)
class EnsureMember(Operation):
    """Add, promote, readdress or remove one member, as far as that is needed."""

    runs_in_check_mode = True

    # present, learner, voter or absent
    state: str
    name: str
    peer_urls: tuple[str, ...]
    member_id: str
    allow_downtime: bool
