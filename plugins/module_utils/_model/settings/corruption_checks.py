"""etcd's own checks for corrupt data, in the form that each version takes."""

from __future__ import annotations

from collections.abc import Mapping

from ..releases import COMPACT_HASH_CHECK, FEATURE_GATES
from ..versions import parse_version
from .renamed import GATE_OF, GATES, gates_as_text, gates_in
from .value_checks import is_true

INITIAL_CHECK = "ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK"
_COMPACT_HASH_CHECK = "ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_ENABLED"
_CHECK_TIME = "ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME"


def checks_for(version: str, chosen: Mapping[str, str | None]) -> dict[str, str]:
    """The settings that turn the checks on. Whatever the operator has `chosen`, also to be unset, is left alone."""
    if parse_version(version) >= FEATURE_GATES:
        # etcd exits if it gets both a gate and the flag that the gate has replaced.
        gates = {GATE_OF[key]: "true" for key in (INITIAL_CHECK, _COMPACT_HASH_CHECK) if key not in chosen}
        checks = {GATES: gates_as_text(gates)}
    elif parse_version(version) >= COMPACT_HASH_CHECK:
        checks = {INITIAL_CHECK: "true", _COMPACT_HASH_CHECK: "true"}
    else:
        # This check reads the whole database on every member, so it runs seldom.
        checks = {INITIAL_CHECK: "true", _CHECK_TIME: "12h"}
    return {key: value for key, value in checks.items() if value and key not in chosen}


def has_initial_check(settings: Mapping[str, str]) -> bool:
    """Whether etcd refuses to start while any other member's data differs from its own."""
    gate = gates_in(settings).get(GATE_OF[INITIAL_CHECK], "")
    return is_true(settings.get(INITIAL_CHECK, "")) or is_true(gate)


def without_initial_check(settings: Mapping[str, str]) -> str:
    """The assignment that turns that check off, as a line of an env file has it."""
    if INITIAL_CHECK in settings:
        return f"{INITIAL_CHECK}=false"
    gates = {**gates_in(settings), GATE_OF[INITIAL_CHECK]: "false"}
    return f"{GATES}={gates_as_text(gates)}"


def failed_initial_check(log: str) -> bool:
    return "data inconsistency with peers" in log
