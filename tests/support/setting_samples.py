"""Settings for the check of values. One test gives them to the check, and another to etcd itself."""

# etcd does not start with these.
REFUSED = [
    ({"ETCD_INITIAL_CLUSTER_STATE": "exsting"}, "Did you mean existing"),
    ({"ETCD_QUOTA_BACKEND_BYTES": "8GB"}, "8 GiB is 8589934592"),
    ({"ETCD_MAX_WALS": "-1"}, "0 or more"),
    ({"ETCD_SNAPSHOT_COUNT": "10,000"}, "whole number"),
    ({"ETCD_HEARTBEAT_INTERVAL": "100ms"}, "milliseconds"),
    ({"ETCD_ELECTION_TIMEOUT": "60000"}, "from 1 to 50000"),
    ({"ETCD_ELECTION_TIMEOUT": "100"}, "five times"),
    ({"ETCD_PRE_VOTE": "enabled"}, "true or false"),
    ({"ETCD_GRPC_KEEPALIVE_TIMEOUT": "20"}, "with its unit"),
    ({"ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME": "1d"}, "with its unit"),
    ({"ETCD_AUTO_COMPACTION_RETENTION": "7d"}, "no unit for days"),
    ({"ETCD_AUTO_COMPACTION_MODE": "hourly"}, "periodic, revision"),
    ({"ETCD_LOG_LEVEL": "verbose"}, "debug, info"),
    ({"ETCD_TLS_MIN_VERSION": "1.2"}, "TLS1.2"),
    ({"ETCD_TLS_MIN_VERSION": "TLS1.3", "ETCD_TLS_MAX_VERSION": "TLS1.2"}, "above"),
    ({"ETCD_CIPHER_SUITES": "ECDHE-RSA-AES128-GCM-SHA256"}, "OpenSSL"),
    ({"ETCD_AUTH_TOKEN": "hunter2"}, "simple, or jwt"),
    ({"ETCD_ADVERTISE_CLIENT_URLS": "127.0.0.1:2379"}, "http://HOST:PORT"),
    ({"ETCD_ADVERTISE_CLIENT_URLS": "http://127.0.0.1"}, "http://HOST:PORT"),
    ({"ETCD_ADVERTISE_CLIENT_URLS": "http://127.0.0.1:2379/v3"}, "no path"),
    ({"ETCD_ADVERTISE_CLIENT_URLS": "http://::1:2379"}, "brackets"),
    ({"ETCD_LISTEN_METRICS_URLS": "http://etcd1.invalid:2381"}, "only on an IP address"),
    ({"ETCD_INITIAL_CLUSTER": "http://127.0.0.1:2380"}, "NAME=URL"),
]
# etcd starts with these, and does something else than was meant.
MISREAD = [
    ({"ETCD_SNAPSHOT_COUNT": "0100"}, "octal"),
    ({"ETCD_METRICS": "extended"}, "Did you mean extensive"),
    ({"ETCD_BCRYPT_COST": "2"}, "from 4 to 31"),
    ({"ETCD_AUTO_COMPACTION_MODE": "revision", "ETCD_AUTO_COMPACTION_RETENTION": "1h"}, "never compacts"),
    ({"ETCD_DATA_DIR": "~/etcd"}, "does not expand"),
    ({"ETCD_DATA_DIR": "/var/lib/etcd "}, "Remove that blank"),
]
TAKEN = [
    {"ETCD_QUOTA_BACKEND_BYTES": "-1", "ETCD_MAX_WALS": "0x10", "ETCD_SNAPSHOT_COUNT": "10_000"},
    {"ETCD_PRE_VOTE": "T", "ETCD_ENABLE_PPROF": "0", "ETCD_LOG_LEVEL": "INFO", "ETCD_CIPHER_SUITES": ""},
    {"ETCD_GRPC_KEEPALIVE_TIMEOUT": "1m.5s", "ETCD_AUTO_COMPACTION_RETENTION": "1", "ETCD_AUTH_TOKEN": "simple"},
    {"ETCD_ADVERTISE_CLIENT_URLS": "http://[::1]:2379, https://my_host.invalid:2379"},
]
TYPED = [
    ("ETCD_PRE_VOTE", "Yes", "true"),
    ("ETCD_ENABLE_PPROF", "off", "false"),
    ("ETCD_QUOTA_BACKEND_BYTES", "8e9", "8000000000"),
    ("ETCD_MAX_WALS", " 5\xa0", "5"),
    ("ETCD_INITIAL_CLUSTER_STATE", "Existing ", "existing"),
    ("ETCD_ADVERTISE_CLIENT_URLS", "http://127.0.0.1:2379/,", "http://127.0.0.1:2379"),
    ("ETCD_INITIAL_CLUSTER", "a=http://a:2380, b=http://b:2380", "a=http://a:2380,b=http://b:2380"),
]
