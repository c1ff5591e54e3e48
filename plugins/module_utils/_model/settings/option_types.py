"""etcd's options from 3.3 to 3.7, by the type of their value. Each is named by its flag, less any `experimental-`."""

from __future__ import annotations

from .setting_keys import flag_of


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


BOOLEANS = _names(
    """auto-tls client-cert-auth compact-hash-check-enabled debug discovery-insecure-skip-tls-verify
    discovery-insecure-transport enable-distributed-tracing enable-grpc-gateway enable-lease-checkpoint
    enable-lease-checkpoint-persist enable-log-rotation enable-pprof enable-v2 force-new-cluster initial-corrupt-check
    initial-election-tick-advance memory-mlock next-cluster-version-compatible peer-auto-tls peer-client-cert-auth
    peer-skip-client-san-verification pre-vote socket-reuse-address socket-reuse-port stop-grpc-service-on-defrag
    strict-reconfig-check txn-mode-write-with-shared-buffer unsafe-no-fsync"""
)
DURATIONS = _names(
    """backend-batch-interval compact-hash-check-time compaction-sleep-interval corrupt-check-time
    discovery-dial-timeout discovery-keepalive-time discovery-keepalive-timeout discovery-request-timeout
    downgrade-check-time grpc-keepalive-interval grpc-keepalive-min-time grpc-keepalive-timeout raft-read-timeout
    raft-write-timeout wait-cluster-ready-timeout warning-apply-duration warning-unary-request-duration
    watch-progress-notify-interval"""
)
BYTES = _names("max-request-bytes quota-backend-bytes")
MILLISECONDS = _names(
    """election-timeout heartbeat-interval proxy-dial-timeout proxy-failure-wait proxy-read-timeout
    proxy-refresh-interval proxy-write-timeout"""
)
_COUNTS = _names(
    """auth-token-ttl backend-batch-limit bcrypt-cost bootstrap-defrag-threshold-megabytes compaction-batch-limit
    distributed-tracing-sampling-rate max-concurrent-streams max-learners max-snapshots max-txn-ops max-wals
    self-signed-cert-validity snapshot-catchup-entries snapshot-count"""
)
NUMBERS = BYTES | MILLISECONDS | _COUNTS
LARGEST_NUMBER = 2**63 - 1
# Any other number is from 0 to the largest.
RANGES = {
    "bcrypt-cost": (4, 31),
    "distributed-tracing-sampling-rate": (0, 1_000_000),
    "election-timeout": (1, 50_000),
    "heartbeat-interval": (1, 10_000),
    "max-concurrent-streams": (0, 2**32 - 1),
    # A negative one turns the quota off.
    "quota-backend-bytes": (-LARGEST_NUMBER, LARGEST_NUMBER),
    "self-signed-cert-validity": (1, LARGEST_NUMBER),
}
CHOICES = {
    "auto-compaction-mode": ("periodic", "revision"),
    "backend-bbolt-freelist-type": ("array", "map"),
    "discovery-fallback": ("exit", "proxy"),
    "initial-cluster-state": ("new", "existing"),
    "log-format": ("json", "console"),
    "log-level": ("debug", "info", "warn", "error", "dpanic", "panic", "fatal"),
    "logger": ("zap", "capnslog"),
    "metrics": ("basic", "extensive"),
    "proxy": ("off", "readonly", "on"),
    "tls-max-version": ("TLS1.2", "TLS1.3"),
    "tls-min-version": ("TLS1.2", "TLS1.3"),
    "v2-deprecation": ("not-yet", "write-only", "write-only-skip-check", "write-only-drop-data", "gone"),
}
LISTEN_URLS = _names("listen-client-http-urls listen-client-urls listen-metrics-urls listen-peer-urls")
ADVERTISE_URLS = _names("advertise-client-urls initial-advertise-peer-urls")
PATHS = _names(
    """ca-file cert-file client-cert-file client-crl-file client-key-file config-file data-dir discovery-cacert
    discovery-cert discovery-key key-file peer-ca-file peer-cert-file peer-client-cert-file peer-client-key-file
    peer-crl-file peer-key-file peer-trusted-ca-file trusted-ca-file wal-dir"""
)
_OTHERS = _names(
    """auth-token auto-compaction-retention cipher-suites client-cert-allowed-hostname cors discovery
    discovery-endpoints discovery-password discovery-proxy discovery-srv discovery-srv-name discovery-token
    discovery-user distributed-tracing-address distributed-tracing-instance-id distributed-tracing-service-name
    enable-v2v3 feature-gates host-whitelist initial-cluster initial-cluster-token log-output log-outputs
    log-package-levels log-rotation-config-json name peer-cert-allowed-cn peer-cert-allowed-hostname
    set-member-localaddr"""
)
ALL_OPTIONS = BOOLEANS | DURATIONS | NUMBERS | frozenset(CHOICES) | LISTEN_URLS | ADVERTISE_URLS | PATHS | _OTHERS


def option_name(key: str) -> str:
    """The name under which the tables have this variable. Empty for one that is not etcd's."""
    if not key.startswith("ETCD_"):
        return ""
    return flag_of(key.replace("ETCD_EXPERIMENTAL_", "ETCD_", 1))
