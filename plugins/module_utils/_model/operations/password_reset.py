"""Operations that set a password which nobody knows any more."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class SetPasswordAsRoot(Operation):
    """Give the run's user the run's password. The key of root's certificate is the secret `root_key`."""

    member_id: str
    certificate: str


@dataclass(frozen=True)
class SetPasswordOnPrivateListener(Operation):
    """The same through a listener that trusts `ca` alone, whose key is the secret `server_key`. etcd is restarted."""

    member_id: str
    certificate: str
    ca: str
    server_certificate: str
    allow_downtime: bool
