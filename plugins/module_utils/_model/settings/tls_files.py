"""The files that TLS needs, and the settings of etcd that name them."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass

CA_KEYS = ("ETCD_TRUSTED_CA_FILE", "ETCD_PEER_TRUSTED_CA_FILE", "ETCD_CA_FILE", "ETCD_PEER_CA_FILE")


# The certificates that are shown as a client's: by etcd, where its others are for serving alone, and by etcdctl.
CLIENT_PAIRS = {
    "ETCD_CLIENT_CERT_FILE": "ETCD_CLIENT_KEY_FILE",
    "ETCD_PEER_CLIENT_CERT_FILE": "ETCD_PEER_CLIENT_KEY_FILE",
    "ETCDCTL_CERT": "ETCDCTL_KEY",
    "ETCDCTL_CERT_FILE": "ETCDCTL_KEY_FILE",
}
ETCDCTL_CA_KEYS = ("ETCDCTL_CACERT", "ETCDCTL_CA_FILE")
CERT_KEYS = ("ETCD_CERT_FILE", "ETCD_PEER_CERT_FILE", *CLIENT_PAIRS)
KEY_KEYS = ("ETCD_KEY_FILE", "ETCD_PEER_KEY_FILE", *CLIENT_PAIRS.values())


TLS_FILE_KEYS = CA_KEYS + CERT_KEYS + KEY_KEYS
# A file that has been replaced is kept under its name, this, and the time.
REPLACED = ".replaced-"


def ca_setting(settings: Mapping[str, str], *, is_peer: bool = False) -> str:
    """The setting that names the port's CA file, or an empty string. etcd 3.3 has a second, older name for it."""
    prefix = "ETCD_PEER_" if is_peer else "ETCD_"
    return next((key for key in (f"{prefix}TRUSTED_CA_FILE", f"{prefix}CA_FILE") if settings.get(key)), "")


def trusted_ca_file(settings: Mapping[str, str], *, is_peer: bool = False) -> str:
    """The path of the CA file for the clients or for the peers, or an empty string."""
    return settings.get(ca_setting(settings, is_peer=is_peer), "")


def ca_key_files(ca_file: str) -> tuple[str, ...]:
    """Where a CA's key may lie: as kubeadm and we name it, as cfssl does, and the next one during a rotation."""
    stem = posixpath.splitext(ca_file)[0]
    return f"{stem}.key", f"{stem}-key.pem", f"{stem}-next.key"


def health_check_settings(settings: Mapping[str, str]) -> dict[str, str]:
    """kubeadm keeps that pair beside the CA."""
    stem = posixpath.join(posixpath.dirname(trusted_ca_file(settings)), "healthcheck-client")
    return {"ETCDCTL_CERT": f"{stem}.crt", "ETCDCTL_KEY": f"{stem}.key"} if stem.startswith("/") else {}


@dataclass(frozen=True)
class TlsFiles:
    """The PEM files with which a client knows etcd, and proves itself to it."""

    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
