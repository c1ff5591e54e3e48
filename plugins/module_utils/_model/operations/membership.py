"""Operations on the member list. All but those behind a relay work from any host that reaches the cluster."""

from __future__ import annotations

from collections.abc import Mapping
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


@dataclass(frozen=True)
class StartBehindRelay(Operation):
    """Run this host's stopped member so that it reaches its peers at their new addresses, and serves no client."""

    member_id: str
    # The settings for its peer listener, and for the URLs that it advertises.
    urls: Mapping[str, str]
    # For each HOST:PORT at which a peer may be registered, the HOST:PORT that the peer has now.
    routes: Mapping[str, str]


@dataclass(frozen=True)
class RegisterBehindRelay(Operation):
    """Wait until this host's member has stored these peer URLs, which are by member ID."""

    peer_urls: Mapping[str, tuple[str, ...]]
    # etcd takes one such change at a time. So only the first host proposes them at once, and the next if that fails.
    delay: float
