"""Operations on etcd's users, its roles and its authentication."""

from __future__ import annotations

from dataclasses import dataclass

from ..accounts import Permission
from ..settings.tls_files import TlsFiles
from .base import Operation


@dataclass(frozen=True)
class KeepRole(Operation):
    runs_in_check_mode = True

    name: str
    present: bool = True
    # All permissions that the role is to have. With None, it keeps those that it has.
    permissions: tuple[Permission, ...] | None = None


@dataclass(frozen=True)
class KeepUser(Operation):
    """The user's password, if it is to have one, is the secret `password_secret`."""

    runs_in_check_mode = True

    name: str
    present: bool = True
    # All roles that the user is to have. With None, it keeps those that it has.
    roles: tuple[str, ...] | None = None
    # An existing user gets the password too.
    update_password: bool = True
    # The plan creates the user's roles first, so check mode must not fail because they are missing.
    planned: bool = False

    @property
    def password_secret(self) -> str:
        return f"password of {self.name}"


@dataclass(frozen=True)
class SetAuthentication(Operation):
    runs_in_check_mode = True

    enabled: bool
    # The plan creates root first, so check mode must not fail because it is missing.
    planned: bool = False


@dataclass(frozen=True)
class CheckAuthTransport(Operation):
    """Fails unless this host will have a transport to etcd once authentication is on."""

    runs_in_check_mode = True


@dataclass(frozen=True)
class ProveLogin(Operation):
    """Gives a `refusal` unless this run's login is let in as root from this host."""


@dataclass(frozen=True)
class ProveCertificateUser(Operation):
    """Gives a `refusal` if etcd accepts these files, and does not let their user read and write."""

    files: TlsFiles
    write: bool
