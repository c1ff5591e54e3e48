"""Private keys on their way between the tasks of one run.

A task's result can end up in a log, so no key goes into one. Each lies encrypted in Ansible's private folder for
this run, which Ansible deletes at the end. The key to it is in memory alone, so a killed run leaves nothing readable.
"""

from __future__ import annotations

import hashlib
import os

from ansible import constants

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.files import write_file
from .._analysis.core import pki
from .run import Run

try:
    from cryptography.fernet import Fernet, InvalidToken

    # Ansible loads an action plugin before it forks the workers that run it, so all tasks of a run have this one.
    _CIPHER = Fernet(Fernet.generate_key())
except ImportError:
    # ansible-core depends on cryptography. Only its sanity test imports this file without it.
    pass
_SEED = os.urandom(32)


def scratch_path(run: Run, name: str) -> str:
    return os.path.join(constants.DEFAULT_LOCAL_TMP, f"quorate-{run.claim.token}-{name}")


def put(run: Run, name: str, content: bytes) -> None:
    write_file(path_of(run, name), _CIPHER.encrypt(content), mode=0o600)


def get(run: Run, name: str) -> bytes:
    try:
        with open(path_of(run, name), "rb") as file:
            return _CIPHER.decrypt(file.read())
    except InvalidToken:
        raise QuorateError(
            "This run's tasks share no memory, so no key can be passed. Use the strategy linear."
        ) from None


def put_ca_key(run: Run, ca: str, key: str) -> None:
    certificate = pki.read_all(ca)[0]
    if pki.public_half(key) != certificate.public_key:
        raise QuorateError(f"The key of the CA {certificate.common_name} has changed during this run. Run again.")
    put(run, certificate.public_key, key.encode())


def ca_key(run: Run, ca: str) -> str:
    return get(run, pki.read_all(ca)[0].public_key).decode()


def password(run: Run) -> str:
    """For a file that is too large for memory, and that the hosts encrypt themselves."""
    return hashlib.sha256(_SEED + run.claim.token.encode()).hexdigest()


def path_of(run: Run, name: str) -> str:
    return scratch_path(run, hashlib.sha256(name.encode()).hexdigest())
