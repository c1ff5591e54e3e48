"""Operations that give a live member another version of etcd."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from .base import Operation, WithArchive


@dataclass(frozen=True)
class CheckV2Store(Operation):
    """Fails if the member's data holds anything of the v2 API, on which etcd 3.6 would exit."""

    runs_in_check_mode = True

    # What the operator is told to do about it.
    fix: str


@dataclass(frozen=True)
class FetchEtcd(WithArchive):
    """Get the new version onto the host without using it, so that no download can fail in the middle of the upgrade.

    Fails if the new program lacks a setting that the member has, or could not replay its log.
    """

    version: str
    # The settings that the upgrade replaces by the form that this version takes.
    translated: tuple[str, ...] = ()
    # What the operator is told to do about a log that it could not replay.
    log_fix: str = ""


@dataclass(frozen=True)
class UpgradeMember(Operation):
    """Restart the member on the version that was fetched."""

    member_id: str
    version: str
    allow_downtime: bool
    # It is the last member to get a new minor. Once it runs, the cluster no longer accepts the older minor.
    is_final: bool
    # What changes along with the program. None removes a key.
    settings: Mapping[str, str | None] = field(default_factory=dict)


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
    """The leader ends a downgrade by itself, at the latest some seconds after the last member is done."""
