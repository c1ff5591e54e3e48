"""etcd's corruption checks and its compaction, in the form that each version takes."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.compaction import (
    HOURLY,
    MODE,
    RETENTION,
    compaction_for,
    compacts,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.corruption_checks import (
    GATES,
    INITIAL_CHECK,
    checks_for,
    has_initial_check,
    without_initial_check,
)

HASH_CHECK = "ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_ENABLED"
BOTH_GATES = "InitialCorruptCheck=true,CompactHashCheck=true"


@pytest.mark.parametrize(
    ("version", "checks"),
    [
        ("3.5.4", {INITIAL_CHECK: "true", "ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME": "12h"}),
        ("3.5.5", {INITIAL_CHECK: "true", HASH_CHECK: "true"}),
        ("3.6.0", {GATES: BOTH_GATES}),
        ("3.7.1", {GATES: BOTH_GATES}),
    ],
)
def test_each_version_gets_its_own_form(version, checks):
    assert checks_for(version, {}) == checks
    assert has_initial_check(checks)
    key, _, value = without_initial_check(checks).partition("=")
    assert not has_initial_check({**checks, key: value})


def test_the_operators_choice_stays():
    assert checks_for("3.5.33", {INITIAL_CHECK: None}) == {HASH_CHECK: "true"}
    assert checks_for("3.6.14", {INITIAL_CHECK: "false"}) == {GATES: "CompactHashCheck=true"}
    assert checks_for("3.6.14", {GATES: "LeaseCheckpoint=true"}) == {}


@pytest.mark.parametrize(
    ("chosen", "settings"),
    [
        ({}, HOURLY),
        ({MODE: "periodic"}, HOURLY),
        ({RETENTION: "24"}, {RETENTION: "24"}),
        ({RETENTION: None}, {}),
        ({MODE: "revision"}, {MODE: "revision"}),
    ],
)
def test_compaction_is_hourly_unless_the_operator_has_chosen(chosen, settings):
    assert compaction_for(chosen) == settings


def test_a_retention_of_zero_is_no_compaction():
    assert [compacts({RETENTION: value}) for value in ("", "0", "0s", "10m", "1000")] == [False] * 3 + [True] * 2
