"""The settings that have another form in another minor of etcd, and their translation in both directions."""

from __future__ import annotations

from collections.abc import Mapping

from ..._base.urls import split_list
from ..releases import FEATURE_GATES
from ..versions import minor
from .value_checks import is_true

GATES = "ETCD_FEATURE_GATES"
# etcd 3.6 takes both forms of what it has renamed, but not at once. etcd 3.7 takes only the new ones.
NO_EXPERIMENTAL_FLAGS = (3, 7)

# The settings that are feature gates from etcd 3.6.
GATE_OF = {
    "ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK": "InitialCorruptCheck",
    "ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_ENABLED": "CompactHashCheck",
    "ETCD_EXPERIMENTAL_ENABLE_LEASE_CHECKPOINT": "LeaseCheckpoint",
    "ETCD_EXPERIMENTAL_ENABLE_LEASE_CHECKPOINT_PERSIST": "LeaseCheckpointPersist",
    "ETCD_EXPERIMENTAL_STOP_GRPC_SERVICE_ON_DEFRAG": "StopGRPCServiceOnDefrag",
    "ETCD_EXPERIMENTAL_TXN_MODE_WRITE_WITH_SHARED_BUFFER": "TxnModeWriteWithSharedBuffer",
}
# The gates that etcd 3.6 does not know, and on which it exits.
_LATER_GATES = {"FastLeaseKeepAlive": (3, 7), "PriorityRequest": (3, 7)}
# By its new name, the minor in which a setting has lost the prefix EXPERIMENTAL_.
_PREFIX_LOST_IN = {
    "ETCD_BACKEND_BBOLT_FREELIST_TYPE": (3, 5),
    "ETCD_BOOTSTRAP_DEFRAG_THRESHOLD_MEGABYTES": (3, 6),
    "ETCD_COMPACT_HASH_CHECK_TIME": (3, 6),
    "ETCD_COMPACTION_BATCH_LIMIT": (3, 6),
    "ETCD_COMPACTION_SLEEP_INTERVAL": (3, 6),
    "ETCD_CORRUPT_CHECK_TIME": (3, 6),
    "ETCD_DISTRIBUTED_TRACING_ADDRESS": (3, 6),
    "ETCD_DISTRIBUTED_TRACING_INSTANCE_ID": (3, 6),
    "ETCD_DISTRIBUTED_TRACING_SAMPLING_RATE": (3, 6),
    "ETCD_DISTRIBUTED_TRACING_SERVICE_NAME": (3, 6),
    "ETCD_DOWNGRADE_CHECK_TIME": (3, 6),
    "ETCD_ENABLE_DISTRIBUTED_TRACING": (3, 6),
    "ETCD_MEMORY_MLOCK": (3, 6),
    "ETCD_PEER_SKIP_CLIENT_SAN_VERIFICATION": (3, 6),
    "ETCD_SNAPSHOT_CATCHUP_ENTRIES": (3, 6),
    "ETCD_WARNING_APPLY_DURATION": (3, 6),
    "ETCD_WARNING_UNARY_REQUEST_DURATION": (3, 6),
    "ETCD_WATCH_PROGRESS_NOTIFY_INTERVAL": (3, 6),
}


def translated(settings: Mapping[str, str], version: str) -> dict[str, str | None]:
    """The changes with which these settings mean the same to this version. None removes a key.

    Where the settings have both forms, the value of the version's own form stays.
    """
    changes = _to_gates(settings) if minor(version) >= FEATURE_GATES else _from_gates(settings)
    for new_key, since in _PREFIX_LOST_IN.items():
        old_key = new_key.replace("ETCD_", "ETCD_EXPERIMENTAL_", 1)
        has_new_name = minor(version) >= since
        wanted = new_key if has_new_name else old_key
        unwanted = old_key if has_new_name else new_key
        if unwanted in settings:
            changes[unwanted] = None
            changes[wanted] = settings.get(wanted, settings[unwanted])
    return changes


def keys_in_place_of(key: str, value: str, version: str) -> list[str]:
    """The settings that take this one's place in that version. Empty if it keeps its form."""
    return [new_key for new_key, new_value in translated({key: value}, version).items() if new_value]


def has_another_form(key: str) -> bool:
    return key == GATES or key in GATE_OF or key.replace("ETCD_EXPERIMENTAL_", "ETCD_", 1) in _PREFIX_LOST_IN


def takes_both_forms(version: str) -> bool:
    return FEATURE_GATES <= minor(version) < NO_EXPERIMENTAL_FLAGS


def gates_unknown_to(version: str, settings: Mapping[str, str]) -> list[str]:
    """The gates that this version has in no form."""
    gates = gates_in(settings)
    if minor(version) < FEATURE_GATES:
        return [gate for gate in gates if gate not in GATE_OF.values()]
    return [gate for gate in gates if minor(version) < _LATER_GATES.get(gate, ())]


def means_the_same(key: str, one: str | None, other: str | None) -> bool:
    """For two values that a translation may give. Gates have no order."""
    if key == GATES:
        return gates_in({GATES: one or ""}) == gates_in({GATES: other or ""})
    return (one or None) == (other or None)


def gates_in(settings: Mapping[str, str]) -> dict[str, str]:
    pairs = (entry.partition("=") for entry in split_list(settings.get(GATES, "")))
    return {name.strip(): value.strip() for name, dummy, value in pairs}


def gates_as_text(gates: Mapping[str, str]) -> str:
    return ",".join(f"{name}={value}" for name, value in gates.items())


def _to_gates(settings: Mapping[str, str]) -> dict[str, str | None]:
    changes: dict[str, str | None] = {}
    gates = gates_in(settings)
    for key, gate in GATE_OF.items():
        if key in settings:
            gates.setdefault(gate, _truth(settings[key]))
            changes[key] = None
    if changes:
        changes[GATES] = gates_as_text(gates)
    return changes


def _from_gates(settings: Mapping[str, str]) -> dict[str, str | None]:
    if GATES not in settings:
        return {}
    changes: dict[str, str | None] = {GATES: None}
    gates = gates_in(settings)
    for key, gate in GATE_OF.items():
        if gate in gates:
            changes[key] = settings.get(key, _truth(gates[gate]))
    return changes


def _truth(value: str) -> str:
    return "true" if is_true(value) else "false"
