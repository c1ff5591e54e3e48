"""Operations on a host's etcd program and unit."""

from __future__ import annotations

from dataclasses import dataclass

from .base import WithArchive


@dataclass(frozen=True)
class InstallEtcd(WithArchive):
    """Install etcd unless the host has a suitable one, and make sure that a unit runs it. Nothing is started."""

    # auto, package, archive or none
    method: str
    version: str
    live_version: str
    # For a unit that has to be written.
    config_file: str
    # A package is passed over if its etcd is out of support or can damage data.
    avoids_old: bool = False
    # Such an etcd is also replaced if the host has it already.
    replaces_old: bool = False
