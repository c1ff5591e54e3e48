"""The translation of settings between etcd's minors."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.renamed import (
    GATES,
    gates_unknown_to,
    means_the_same,
    translated,
)

OLD = {
    "ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK": "true",
    "ETCD_EXPERIMENTAL_TXN_MODE_WRITE_WITH_SHARED_BUFFER": "false",
    "ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME": "12h",
    "ETCD_BACKEND_BBOLT_FREELIST_TYPE": "array",
}
NEW = {
    GATES: "InitialCorruptCheck=true,TxnModeWriteWithSharedBuffer=false",
    "ETCD_CORRUPT_CHECK_TIME": "12h",
    "ETCD_BACKEND_BBOLT_FREELIST_TYPE": "array",
}


def on(version, settings):
    return {key: value for key, value in {**settings, **translated(settings, version)}.items() if value}


@pytest.mark.parametrize(("version", "expected"), [("3.5.36", OLD), ("3.6", NEW), ("3.7.4", NEW)])
@pytest.mark.parametrize("settings", [OLD, NEW], ids=["old", "new"])
def test_each_version_gets_its_own_form_of_the_same_values(settings, version, expected):
    assert on(version, settings) == expected
    assert translated(expected, version) == {}


def test_a_name_that_changed_in_35_is_translated_too():
    old = {"ETCD_EXPERIMENTAL_BACKEND_BBOLT_FREELIST_TYPE": "map"}
    assert on("3.4.45", old) == old
    assert on("3.5.36", old) == {"ETCD_BACKEND_BBOLT_FREELIST_TYPE": "map"}


def test_other_gates_stay_and_the_versions_own_form_wins():
    settings = {**OLD, GATES: "SetMemberLocalAddr=true,InitialCorruptCheck=false", "ETCD_CORRUPT_CHECK_TIME": "1h"}
    new = on("3.6", settings)
    assert new[GATES] == "SetMemberLocalAddr=true,InitialCorruptCheck=false,TxnModeWriteWithSharedBuffer=false"
    assert new["ETCD_CORRUPT_CHECK_TIME"] == "1h"


@pytest.mark.parametrize(
    ("version", "unknown"),
    [("3.5", ["SetMemberLocalAddr", "PriorityRequest"]), ("3.6", ["PriorityRequest"]), ("3.7", [])],
)
def test_a_gate_without_an_older_form_is_named(version, unknown):
    gates = {GATES: "LeaseCheckpoint=true,SetMemberLocalAddr=true,PriorityRequest=true"}
    assert gates_unknown_to(version, gates) == unknown


def test_gates_have_no_order():
    assert means_the_same(GATES, "A=true,B=false", "B=false, A=true")
    assert not means_the_same(GATES, "A=true,B=false", "A=true")
