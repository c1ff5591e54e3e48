"""The certificates on this host. Private keys stay here: only their public halves are read out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from .._base.command import run, which
from .._base.pem import certificates_in
from .._base.process import read_process
from .._model.node import Certificates
from .._model.setup import Setup, in_force
from .._model.tls_files import CA_KEYS, CERT_KEYS, KEY_KEYS, TLS_FILE_KEYS, ca_key_files

# The kernel counts a process's start in hundredths of a second.
_TICK = 0.02


def read_certificates(setup: Setup, more: Iterable[Mapping[str, str]] = ()) -> Certificates:
    """The files that etcd's settings name, and those that `more` settings would."""
    sources = [setup.settings, in_force(setup), *more]

    def files(keys: tuple[str, ...]) -> list[str]:
        return [source[key] for source in sources for key in keys if source.get(key)]

    key_files = files(KEY_KEYS) + [path for ca_file in files(CA_KEYS) for path in ca_key_files(ca_file)]
    loaded = [in_force(setup)[key] for key in CA_KEYS if os.path.isfile(in_force(setup).get(key, ""))]
    process = read_process(setup.pid) if setup.pid and loaded else None
    return Certificates(
        {path: certificates_in(path) for path in set(files(CA_KEYS + CERT_KEYS)) if os.path.isfile(path)},
        {path: public_key(path) for path in set(key_files) if os.path.isfile(path)},
        tuple(sorted(set(files(TLS_FILE_KEYS)))),
        process is not None and any(os.path.getmtime(path) > process.started + _TICK for path in loaded),
    )


def public_key(path: str) -> str:
    if not which("openssl"):
        return ""
    return run(["openssl", "pkey", "-pubout", "-passin", "pass:", "-in", path], check=False).stdout
