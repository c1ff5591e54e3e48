"""CA keys on their way between the tasks of one run.

A task's result can end up in a log, so no key goes into one. Each lies encrypted in Ansible's private folder for
this run, which Ansible deletes at the end. The key to it is never stored, so a killed run leaves nothing readable.
"""

from __future__ import annotations

import base64
import os

from ansible import constants
from cryptography.fernet import Fernet

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.files import write_file
from .._analysis import pki
from .run import Run


def scratch_path(run: Run, name: str) -> str:
    return os.path.join(constants.DEFAULT_LOCAL_TMP, f"quorate-{run.claim.token}-{name}")


def put(run: Run, ca: str, key: str) -> None:
    certificate = pki.read_all(ca)[0]
    if pki.public_half(key) != certificate.public_key:
        raise QuorateError(f"The key of the CA {certificate.common_name} has changed during this run. Run again.")
    write_file(scratch_path(run, certificate.fingerprint), _cipher(run).encrypt(key.encode()), mode=0o600)


def get(run: Run, ca: str) -> str:
    with open(scratch_path(run, pki.read_all(ca)[0].fingerprint), "rb") as file:
        return _cipher(run).decrypt(file.read()).decode()


def _cipher(run: Run) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(run.store_key)))
