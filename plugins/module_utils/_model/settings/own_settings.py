"""Which settings are a member's own. Every other is one that the members share, and that a joiner gets."""

from __future__ import annotations

import re
from collections.abc import Mapping

from .tls_files import TLS_FILE_KEYS

_OWN = re.compile(
    r"ETCD_(NAME|(DATA|WAL)_DIR|CONFIG_FILE|UNSUPPORTED_ARCH|LISTEN_\w+_URLS|ADVERTISE_CLIENT_URLS"
    r"|INITIAL_(ADVERTISE_PEER_URLS|CLUSTER|CLUSTER_STATE)|FORCE_NEW_CLUSTER|DISCOVERY\w*)"
)
# Beside its options, etcd reads what every Go program does, and etcdctl often has its own in the same file.
_READ_BY_ETCD = re.compile(r"GO[A-Z]+|GRPC_\w+|SSL_CERT_(FILE|DIR)|TZ|ETCD[CU]TL_\w+|(?i:(https?|no)_proxy)")
_PATH = re.compile(r"(?:^|[,=])(/[^,]+)")
# etcd writes the files that these name.
LOG_KEYS = ("ETCD_LOG_OUTPUT", "ETCD_LOG_OUTPUTS")


def is_own(key: str) -> bool:
    return key in TLS_FILE_KEYS or bool(_OWN.fullmatch(key))


def is_read_by_etcd(variable: str) -> bool:
    return bool(_READ_BY_ETCD.fullmatch(variable))


def paths_in(value: str) -> list[str]:
    """The absolute paths in a value, such as the two keys in that of ETCD_AUTH_TOKEN."""
    return _PATH.findall(value)


def named_files(settings: Mapping[str, str]) -> dict[str, str]:
    """What the shared settings tell etcd to read, each path with its setting."""
    shared = (key for key in settings if not is_own(key) and key not in LOG_KEYS)
    return {path: key for key in shared for path in paths_in(settings[key])}
