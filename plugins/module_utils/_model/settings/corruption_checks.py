"""etcd's own checks for corrupt data, in the form that each version takes."""

from __future__ import annotations

from collections.abc import Mapping

from ..._base.urls import split_list
from ..releases import COMPACT_HASH_CHECK, FEATURE_GATES
from ..versions import parse_version
from .value_checks import is_true

GATES = "ETCD_FEATURE_GATES"
INITIAL_CHECK = "ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK"
_COMPACT_HASH_CHECK = "ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_ENABLED"
_CHECK_TIME = "ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME"
_GATE_OF = {INITIAL_CHECK: "InitialCorruptCheck", _COMPACT_HASH_CHECK: "CompactHashCheck"}
_NEW_NAMES = {
    _CHECK_TIME: "ETCD_CORRUPT_CHECK_TIME",
    "ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_TIME": "ETCD_COMPACT_HASH_CHECK_TIME",
}


def checks_for(version: str, chosen: Mapping[str, str | None]) -> dict[str, str]:
    """The settings that turn the checks on. Whatever the operator has `chosen`, also to be unset, is left alone."""
    if parse_version(version) >= FEATURE_GATES:
        # etcd exits if it gets both a gate and the flag that the gate has replaced.
        gates = ",".join(f"{gate}=true" for key, gate in _GATE_OF.items() if key not in chosen)
        checks = {GATES: gates}
    elif parse_version(version) >= COMPACT_HASH_CHECK:
        checks = {INITIAL_CHECK: "true", _COMPACT_HASH_CHECK: "true"}
    else:
        # This check reads the whole database on every member, so it runs seldom.
        checks = {INITIAL_CHECK: "true", _CHECK_TIME: "12h"}
    return {key: value for key, value in checks.items() if value and key not in chosen}


def translated_checks(settings: Mapping[str, str], version: str) -> dict[str, str | None]:
    """The changes that keep these settings' checks as they are on a newer etcd. None removes a key."""
    if parse_version(version) < FEATURE_GATES:
        return {}
    changes: dict[str, str | None] = {}
    gates = _gates_in(settings)
    for key, gate in _GATE_OF.items():
        if key in settings:
            gates.setdefault(gate, "true" if is_true(settings[key]) else "false")
            changes[key] = None
            changes[GATES] = ",".join(f"{name}={value}" for name, value in gates.items())
    for key, new_name in _NEW_NAMES.items():
        if key in settings:
            changes[key] = None
            changes[new_name] = settings.get(new_name, settings[key])
    return changes


def has_initial_check(settings: Mapping[str, str]) -> bool:
    """Whether etcd refuses to start while any other member's data differs from its own."""
    gate = _gates_in(settings).get(_GATE_OF[INITIAL_CHECK], "")
    return is_true(settings.get(INITIAL_CHECK, "")) or is_true(gate)


def without_initial_check(settings: Mapping[str, str]) -> str:
    """The assignment that turns that check off, as a line of an env file has it."""
    if INITIAL_CHECK in settings:
        return f"{INITIAL_CHECK}=false"
    gates = {**_gates_in(settings), _GATE_OF[INITIAL_CHECK]: "false"}
    return f"{GATES}=" + ",".join(f"{name}={value}" for name, value in gates.items())


def failed_initial_check(log: str) -> bool:
    return "data inconsistency with peers" in log


def _gates_in(settings: Mapping[str, str]) -> dict[str, str]:
    pairs = (entry.partition("=") for entry in split_list(settings.get(GATES, "")))
    return {name.strip(): value.strip() for name, dummy, value in pairs}
