"""The certificates on this host. Private keys stay here: only their public halves are read out."""

from __future__ import annotations

import glob
import os
from collections.abc import Collection, Iterable, Mapping

from ..._base.command import run, which
from ..._base.digest import sha256_of
from ..._base.files import MAX_BYTES
from ..._base.pem_files import certificates_in
from ..._base.process import read_process
from ..._model.kubernetes.events_cluster import MAIN_CLUSTERS_CA, is_for_events
from ..._model.node import Certificates
from ..._model.settings.own_settings import named_files
from ..._model.settings.tls_files import (
    CA_KEYS,
    CERT_KEYS,
    ETCDCTL_CA_KEYS,
    KEY_KEYS,
    REPLACED,
    TLS_FILE_KEYS,
    ca_key_files,
)
from ..._model.setup import Setup, in_force, with_client_files
from .main_cluster import main_clusters_ca_file

_DIGEST_DIGITS = 6
_MAX_FILES_BESIDE = 400
_SYSTEM_FOLDERS = ("/etc/ssl/certs", "/etc/pki/tls/certs")


def read_certificates(setup: Setup, more: Iterable[Mapping[str, str]] = (), *, beside: bool = False) -> Certificates:
    """The files that etcd's settings name, and those that `more` settings would."""
    sources = [setup.settings, with_client_files(setup), *more]

    def files(keys: tuple[str, ...]) -> list[str]:
        return [source[key] for source in sources for key in keys if source.get(key)]

    key_files = files(KEY_KEYS) + [path for ca_file in files(CA_KEYS) for path in ca_key_files(ca_file)]
    loaded = [in_force(setup)[key] for key in CA_KEYS if os.path.isfile(in_force(setup).get(key, ""))]
    process = read_process(setup.pid) if setup.pid and loaded else None
    public = set(files(CA_KEYS + ETCDCTL_CA_KEYS + CERT_KEYS))
    others = {path for source in sources for path in named_files(source)}
    pems = {path: certificates_in(path) for path in public if os.path.isfile(path)}
    main_ca_file = main_clusters_ca_file() if more and is_for_events(setup.service) else None
    if main_ca_file is not None:
        pems[MAIN_CLUSTERS_CA] = certificates_in(main_ca_file) if os.path.isfile(main_ca_file) else ""
        if main_ca_file:
            key_files += ca_key_files(main_ca_file)
    return Certificates(
        pems,
        {path: public_key(path) for path in set(key_files) if os.path.isfile(path)},
        tuple(sorted({*files(TLS_FILE_KEYS), *others})),
        process is not None and any(map(process.is_older_than, loaded)),
        {path: _digest(path) for path in others if os.access(path, os.R_OK)},
        _certificates_beside(loaded, public) if beside else {},
    )


def _digest(path: str) -> str:
    """Return a digest that is long enough to tell two files apart, and too short to confirm a guessed secret."""
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        return ""
    with open(path, "rb") as file:
        return sha256_of(file)[:_DIGEST_DIGITS]


def _certificates_beside(ca_files: Iterable[str], named: Collection[str]) -> dict[str, str]:
    """Read the replaced CA files, and the other certificates in the folders of the `named` files."""
    # The system's own store of CAs holds no client certificates.
    folders = {os.path.dirname(path) for path in named} - set(_SYSTEM_FOLDERS)
    found = []
    for folder in folders:
        found += glob.glob(f"{glob.escape(folder)}/*.crt")
        found += glob.glob(f"{glob.escape(folder)}/*.pem")
    former = [path for ca_file in ca_files for path in glob.glob(f"{glob.escape(ca_file)}{REPLACED}*")]
    paths = [*sorted(former), *sorted(set(found) - set(named))][:_MAX_FILES_BESIDE]
    texts = {path: certificates_in(path) for path in paths if os.path.isfile(path) and os.access(path, os.R_OK)}
    return {path: text for path, text in texts.items() if text}


def public_key(path: str) -> str:
    if not which("openssl"):
        return ""
    return run(["openssl", "pkey", "-pubout", "-passin", "pass:", "-in", path], check=False).stdout
