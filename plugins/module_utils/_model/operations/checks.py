"""Checks that change nothing, and come before a join or a restart."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class CheckPorts(Operation):
    """Fails unless etcd could listen on these URLs."""

    runs_in_check_mode = True

    listen_urls: tuple[str, ...]
    # This host's etcd as it was observed. The plan stops it, so its ports count as free, also after a restart.
    pid: int


@dataclass(frozen=True)
class CheckSourceAddress(Operation):
    """Peers check the address that a connection comes from against the certificate's names."""

    runs_in_check_mode = True

    cert_file: str
    names: tuple[str, ...]
    peers: tuple[str, ...]


@dataclass(frozen=True)
class CheckReach(Operation):
    """Fails unless this host reaches these URLs."""

    runs_in_check_mode = True

    serving: tuple[str, ...] = ()
    # Nothing listens there yet, so a refused connection shows that the way is open.
    planned: tuple[str, ...] = ()


@dataclass(frozen=True)
class CheckPeerTls(Operation):
    """Fails unless this member and those at these https peer URLs accept each other's certificates."""

    peer_urls: tuple[str, ...]
    # The fix that the error names if they do not.
    otherwise: str

    @property
    def would_change(self) -> bool:
        return False


@dataclass(frozen=True)
class CheckNewDataDir(Operation):
    """Fails unless this folder has room for the member's database, and holds no data but the running member's."""

    runs_in_check_mode = True

    path: str
    size: int
