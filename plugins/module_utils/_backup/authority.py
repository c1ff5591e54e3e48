"""The cluster's CA in a backup. Without it, no client could connect to a cluster that is restored on new hosts."""

from __future__ import annotations

import hashlib
import os
import ssl
import tempfile
from collections.abc import Mapping, Sequence

from .._base.pem import certificate_blocks
from .._base.pem_files import certificates_in
from .._member.tls.kept_files import replace_file
from .._model.backups.backups import Backup
from .._model.settings.tls_files import ca_key_files, trusted_ca_file
from . import restic
from .restic import Repository

# The files' names in a backup. The first is the CA by which the members know their clients.
CA_FILE = "ca.crt"
_PEER_CA_FILE = "peer-ca.crt"


def ca_files(settings: Mapping[str, str]) -> dict[str, bytes]:
    """The CAs that the member trusts, and the keys that lie beside them, by their names in a backup."""
    paths = (trusted_ca_file(settings), trusted_ca_file(settings, is_peer=True))
    files = {}
    for name, path in zip((CA_FILE, _PEER_CA_FILE), filter(os.path.isfile, dict.fromkeys(paths))):
        files[name] = certificates_in(path).encode()
        for key_name, key_path in zip(ca_key_files(name), ca_key_files(path)):
            if os.path.isfile(key_path):
                with open(key_path, "rb") as file:
                    files[key_name] = file.read()
    return files


def fingerprints(files: Mapping[str, bytes]) -> tuple[str, ...]:
    blocks = certificate_blocks(files.get(CA_FILE, b"").decode())
    return tuple(hashlib.sha256(ssl.PEM_cert_to_DER_cert(block)).hexdigest() for block in blocks)


def key_names(files: Mapping[str, bytes]) -> tuple[str, ...]:
    return tuple(name for name in ca_key_files(CA_FILE) if name in files)


def earlier_keys(repository: Repository, earlier: Sequence[Backup], cas: Sequence[str]) -> dict[str, bytes]:
    """Take the CA's keys from an earlier backup.

    Often only one member has the key. While that member is down, retention must not delete the key's last copy.
    """
    holder = next((backup for backup in earlier if backup.ca_keys and set(backup.cas) == set(cas)), None)
    return {name: _read(repository, holder, name) for name in holder.ca_keys} if holder else {}


def restore_ca(repository: Repository, backup: Backup, ca_file: str) -> None:
    """Write the certificate last, because a later run that finds it assumes that the keys are there too."""
    for name, path in zip(ca_key_files(CA_FILE), ca_key_files(ca_file)):
        if name in backup.ca_keys:
            replace_file(path, _read(repository, backup, name), 0o600)
    replace_file(ca_file, _read(repository, backup, CA_FILE), 0o644)


def _read(repository: Repository, backup: Backup, name: str) -> bytes:
    with tempfile.TemporaryFile(dir="/run") as file:
        restic.dump(repository, backup.restic_id, name, file)
        file.seek(0)
        return file.read()
