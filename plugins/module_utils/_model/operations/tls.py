"""The host's share of certificate work. The controller signs; keys are made on the host and stay there."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class ReadKeyPair(Operation):
    """Gives the `certificate`, the `public_key` of the key beside it, and the host's `clock`."""

    runs_in_check_mode = True

    path: str
    key_path: str


@dataclass(frozen=True)
class MakeKeys(Operation):
    """Keep each key that can be read, and make the others. Gives `public_keys`, and `sources`."""

    paths: tuple[str, ...]
    # `sources` are the addresses at which these will see this host.
    peers: tuple[str, ...] = ()


@dataclass(frozen=True)
class LetServiceRead(Operation):
    """Let a service read its certificates and keys: etcd, unless another's user is named."""

    paths: tuple[str, ...]
    user: str | None = None


@dataclass(frozen=True)
class WriteCertificates(Operation):
    """Write certificates, which are public. A key that somebody keeps in the same file stays there."""

    files: Mapping[str, str]


@dataclass(frozen=True)
class WriteCaKey(Operation):
    """The key is the secret that is named after `path`."""

    path: str
    # The file in which the key waited until now.
    drop: str = ""


@dataclass(frozen=True)
class SetCaKeyAside(Operation):
    """Rename the key of a CA that is no longer trusted, so that it is not taken for the new CA's."""

    path: str


@dataclass(frozen=True)
class ReadPrivateFile(Operation):
    """Gives the file as `padded`, under the secret `pad`, as Ansible shows a module's raw reply at -vvv."""

    path: str


@dataclass(frozen=True)
class WritePrivateFile(Operation):
    """Write a file for etcd alone. Its content is the secret that is named after `path`, in hexadecimal."""

    path: str


@dataclass(frozen=True)
class ProveClientCertificate(Operation):
    """Show that every endpoint accepts it with the secret `client_key`."""

    ca: str
    certificate: str
    # It must also be allowed to read /registry/, and find nothing there unless `allow_used`.
    for_kubernetes: bool
    allow_used: bool
