"""etcd's options by their variable names."""

from __future__ import annotations

import re

CONFIG_FILE = "ETCD_CONFIG_FILE"
FORCE_NEW_CLUSTER = "ETCD_FORCE_NEW_CLUSTER"
UNSUPPORTED_ARCH = "ETCD_UNSUPPORTED_ARCH"

# They sound like bootstrap options, but etcd reads them at every start.
_READ_AT_EVERY_START = ("ETCD_INITIAL_ELECTION_TICK_ADVANCE", "ETCD_INITIAL_CORRUPT_CHECK")
_HOLDS_FLAGS = re.compile(r"ETCD_(\w+_)?(OPTS|OPTIONS|ARGS|FLAGS)")
_WELL_KNOWN = re.compile(
    r"ETCD_(NAME|(DATA|WAL)_DIR|(LISTEN|ADVERTISE)_(CLIENT|PEER|METRICS)_URLS|INITIAL_ADVERTISE_PEER_URLS"
    r"|INITIAL_CLUSTER(_STATE|_TOKEN)?|(PEER_)?(CERT_FILE|KEY_FILE|TRUSTED_CA_FILE|CLIENT_CERT_AUTH|AUTO_TLS)"
    r"|HEARTBEAT_INTERVAL|ELECTION_TIMEOUT|SNAPSHOT_COUNT|QUOTA_BACKEND_BYTES)"
)


def key_of(flag: str) -> str:
    """ETCD_DATA_DIR for data-dir."""
    return "ETCD_" + flag.upper().replace("-", "_")


def flag_of(key: str) -> str:
    return key[len("ETCD_") :].lower().replace("_", "-")


def is_option(key: str) -> bool:
    """Whether etcd may take this variable for one of its options. ETCD_OPTS only carries flags."""
    return key.startswith("ETCD_") and not _HOLDS_FLAGS.fullmatch(key)


def is_well_known(key: str) -> bool:
    """Whether a variable that a command line uses is certainly an option too, and not the author's own."""
    return bool(_WELL_KNOWN.fullmatch(key))


def needs_restart(key: str) -> bool:
    """Whether a running member follows a new value only after a restart. The others it never reads again."""
    return key in _READ_AT_EVERY_START or not key.startswith(("ETCD_INITIAL_", "ETCDCTL_", "ETCDUTL_"))
