"""The certificates on this host. Private keys stay here: only their public halves are read out."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping

from .._command import run, which
from .._config.model import Setup
from .._process import read_process
from .._text.files import read_text
from .model import Certificates
from .site import in_force

CA_KEYS = ("ETCD_TRUSTED_CA_FILE", "ETCD_PEER_TRUSTED_CA_FILE", "ETCD_CA_FILE", "ETCD_PEER_CA_FILE")
_CERT_KEYS = ("ETCD_CERT_FILE", "ETCD_PEER_CERT_FILE")
_KEY_KEYS = ("ETCD_KEY_FILE", "ETCD_PEER_KEY_FILE")
TLS_FILE_KEYS = CA_KEYS + _CERT_KEYS + _KEY_KEYS
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----")
# The kernel counts a process's start in hundredths of a second.
_TICK = 0.02


def ca_key_files(ca_file: str) -> tuple[str, ...]:
    """Where a CA's key may lie: as kubeadm and we name it, as cfssl does, and the next one during a rotation."""
    stem = os.path.splitext(ca_file)[0]
    return f"{stem}.key", f"{stem}-key.pem", f"{stem}-next.key"


def read_certificates(setup: Setup, more: Iterable[Mapping[str, str]] = ()) -> Certificates:
    """The files that etcd's settings name, and those that `more` settings would."""
    sources = [setup.settings, in_force(setup), *more]

    def files(keys: tuple[str, ...]) -> list[str]:
        return [source[key] for source in sources for key in keys if source.get(key)]

    key_files = files(_KEY_KEYS) + [path for ca_file in files(CA_KEYS) for path in ca_key_files(ca_file)]
    loaded = [in_force(setup)[key] for key in CA_KEYS if os.path.isfile(in_force(setup).get(key, ""))]
    process = read_process(setup.pid) if setup.pid and loaded else None
    return Certificates(
        {path: certificates_in(path) for path in set(files(CA_KEYS + _CERT_KEYS)) if os.path.isfile(path)},
        {path: public_key(path) for path in set(key_files) if os.path.isfile(path)},
        tuple(sorted(set(files(TLS_FILE_KEYS)))),
        process is not None and any(os.path.getmtime(path) > process.started + _TICK for path in loaded),
    )


def certificates_in(path: str) -> str:
    """A PEM file's certificates, without the key that some people keep in the same file."""
    return "".join(f"{block}\n" for block in _CERTIFICATE.findall(read_text(path).replace("\r", "")))


def public_key(path: str) -> str:
    if not which("openssl"):
        return ""
    return run(["openssl", "pkey", "-pubout", "-passin", "pass:", "-in", path], check=False).stdout
