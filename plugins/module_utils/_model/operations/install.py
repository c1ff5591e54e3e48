"""Operations on a host's etcd program and unit."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Operation, WithArchive


@dataclass(frozen=True)
class InstallEtcd(WithArchive):
    """Install etcd where the host has none that will do, and see that a unit runs it. Nothing is started."""

    # auto, package, archive or none
    method: str
    version: str
    live_version: str
    # For a unit that has to be written.
    config_file: str


@dataclass(frozen=True)
class FetchEtcd(WithArchive):
    """Get the new version onto the host without using it, so that the upgrade cannot run dry midway."""

    version: str


@dataclass(frozen=True)
class UpgradeMember(Operation):
    """Restart the member on the version that was fetched."""

    member_id: str
    version: str
    allow_downtime: bool
