"""Operations that take a member's files and keys away from those who must not have them."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class DeleteKeys(Operation):
    """Delete private keys that the collection has made, unless another etcd or an API server on the host uses them."""

    # The member's own key files, each with its certificate's file.
    own_keys: dict[str, str]
    # The CAs' key files, each with the CA file that it belongs to. Copies that a rotation has kept beside it go too.
    ca_keys: dict[str, str]
    # The public halves of the CA keys that may go. A file that holds any other key stays.
    ca_public_keys: tuple[str, ...]


@dataclass(frozen=True)
class CloseOpenFiles(Operation):
    """Change the modes of the keys, data, snapshots and settings that every user can read or change."""

    backup_folder: str
