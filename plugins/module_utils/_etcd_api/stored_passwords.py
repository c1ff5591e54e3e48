"""Comparing a password with the hash that etcd has stored, for while authentication is off and no login can be tried.

No call gives the hash. It is read from a snapshot, which is deleted at once.
"""

from __future__ import annotations

import hmac
import os
import struct
import tempfile
from dataclasses import dataclass
from typing import Any

from .._base import protobuf
from .._base.errors import QuorateError
from .._model.accounts import as_bytes
from .._storage.bolt import BoltFile
from .client.client import Client
from .snapshots import snapshot_folder

# Copying a larger database at every run would cost more than setting the password again.
LARGEST_DATABASE = 256 << 20
# The fields of a user, and of its options.
_HASH = 2
_OPTIONS = 4
_NO_PASSWORD = 1
_LIBRARIES = ("libcrypt.so.1", "libcrypt.so.2")


class CannotCompareError(QuorateError):
    """The password cannot be compared. The caller puts this error's text at the end of a sentence."""


@dataclass(frozen=True)
class StoredPassword:
    bcrypt_hash: bytes
    # False for a user that was created with --no-password.
    can_be_set: bool

    def matches(self, password: str) -> bool:
        # The C library would stop reading at a zero byte.
        if not self.bcrypt_hash or "\0" in password:
            return False
        return hmac.compare_digest(_bcrypt(as_bytes(password), self.bcrypt_hash), self.bcrypt_hash)


def stored_password(client: Client, user: str) -> StoredPassword:
    size = client.status().db_size
    if size > LARGEST_DATABASE:
        raise CannotCompareError(f"the database is larger than {LARGEST_DATABASE >> 20} MiB")
    try:
        with tempfile.TemporaryDirectory(prefix="quorate-etcd-") as folder:
            snapshot_folder.check_space(folder, size)
            path = os.path.join(folder, "snapshot.db")
            # etcd streams its local store, however stale. This read makes the member current.
            client.revision()
            client.snapshot(path)
            return _read(path, user)
    except (QuorateError, OSError, ValueError, KeyError, struct.error) as error:
        raise CannotCompareError(f"no snapshot could be read ({str(error).rstrip('.')})") from None


def _read(path: str, user: str) -> StoredPassword:
    with open(path, "rb") as file:
        entry = BoltFile(file).bucket(b"authUsers")[as_bytes(user)]
    fields: dict[int, Any] = dict(protobuf.fields(entry))
    options = dict(protobuf.fields(fields.get(_OPTIONS, b"")))
    return StoredPassword(fields.get(_HASH, b""), can_be_set=not options.get(_NO_PASSWORD))


def _bcrypt(password: bytes, stored: bytes) -> bytes:
    """The hash of the password with the stored one's salt and cost. Python 3.13 has dropped its own `crypt`."""
    for name in _LIBRARIES:
        try:
            import ctypes

            crypt = ctypes.CDLL(name).crypt
        except (ImportError, OSError, AttributeError):
            continue
        crypt.restype = ctypes.c_char_p
        result: bytes | None = crypt(password, stored)
        if result and result.startswith(b"$2"):
            return result
    raise CannotCompareError("this host's libcrypt does not know bcrypt")
