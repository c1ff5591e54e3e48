"""The private keys of a removed host."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._member.state import record
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import KeysLeft, Record
from support.simulation import building as b
from support.simulation.building import PKI, build, build_stacked, inject_faults
from support.simulation.diagnosis import commands_in, diagnose, run_fix
from support.simulation.observation import SNAPSHOT
from support.simulation.playbook import killed_anywhere, play

CA_KEY = f"{PKI}/ca.key"
REMOVAL = {"named": ["node3"], "etcd_remove": "node3"}


def of_keys(simulated):
    return [one for one in diagnose(simulated).findings if one.code == "removed-host" and "connect" in one.cause]


def removed_while_away():
    simulated = inject_faults(build(4, tls=True), node3=b.power_off)
    result = play(simulated, "remove", **REMOVAL)
    assert (result.end, result.undone) == ("done", [])
    assert any("A new CA is due" in warning for warning in result.warnings)
    return simulated


def test_they_are_deleted_wherever_the_run_is_killed():
    for simulated in killed_anywhere(build(3, tls=True), "remove", **REMOVAL):
        assert simulated["node3"].keys == {}
        assert [machine.record.keys_left for machine in simulated.machines[:2]] == [(), ()]
        assert CA_KEY in simulated["node1"].keys


def test_the_last_copy_of_the_ca_key_goes_to_the_members_first():
    simulated = build(3, tls=True)
    for machine in simulated.machines[:2]:
        del machine.keys[CA_KEY]
    assert play(simulated, "remove", **REMOVAL).end == "done"
    assert [CA_KEY in machine.keys for machine in simulated.machines] == [True, True, False]


def test_the_last_copy_stays_where_it_may_not_be_handed_over():
    simulated = build(3, tls=True)
    for machine in simulated.machines[:2]:
        del machine.keys[CA_KEY]
    result = play(simulated, "remove", etcd_tls="provided", **REMOVAL)
    assert list(simulated["node3"].keys) == [CA_KEY]
    assert any("no other member has this CA's key" in warning for warning in result.warnings)
    assert len(of_keys(simulated)) == 1


def test_kubeadms_keys_stay():
    simulated = build_stacked(3)
    before = dict(simulated["node3"].keys)
    assert play(simulated, "remove", **REMOVAL).end == "done"
    assert simulated["node3"].keys == before


def test_a_replaced_host_keeps_the_keys_that_nobody_could_certify_again():
    simulated = inject_faults(build(3, tls=True), node3=b.wipe)
    for machine in simulated.machines:
        del machine.keys[CA_KEY]
    before = dict(simulated["node3"].keys)
    assert play(simulated, "replace", named=["node3"], etcd_replace="node3").end == "done"
    assert simulated["node3"].keys == before


@pytest.mark.parametrize("in_inventory", [True, False])
def test_status_asks_for_a_rotation_until_it_is_finished(in_inventory):
    simulated = removed_while_away()
    simulated["node3"].in_inventory = in_inventory
    (finding,) = of_keys(simulated)
    assert commands_in(finding.remedy)[0].run(simulated).end == "done"
    assert len(of_keys(simulated)) == 1
    assert play(simulated, "rotate_ca", etcd_rotate_ca_finish=True).end == "done"
    assert of_keys(simulated) == []


def test_the_printed_removal_cleans_a_host_that_is_back_for_good():
    simulated = removed_while_away()
    (finding,) = of_keys(simulated)
    simulated["node3"].powered = True
    simulated.let_time_pass()
    assert commands_in(finding.remedy)[1].run(simulated).end == "done"
    assert simulated["node3"].keys == {}
    inject_faults(simulated, node3=b.power_off)
    assert play(simulated, "remove", **REMOVAL).titles == []
    assert of_keys(simulated) == []


def test_a_restore_does_not_forget_the_host():
    simulated = removed_while_away()
    assert play(simulated, "restore", etcd_restore_from=SNAPSHOT.path, etcd_restore_confirm="c1").end == "done"
    assert len(of_keys(simulated)) == 1


def test_a_host_that_a_restore_went_ahead_without_is_removed_with_its_keys_noted():
    simulated = inject_faults(build(3, tls=True), node2=b.power_off, node3=b.power_off)
    assert play(simulated, "restore", etcd_restore_survivor="auto", etcd_restore_confirm="c1").undone == []
    assert play(simulated, "remove", etcd_remove="node2,node3").end == "done"
    assert [finding.host for finding in of_keys(simulated)] == ["node2", "node3"]
    assert play(simulated, "cluster").undone == []


def test_keys_that_an_earlier_release_has_left_are_found_and_deleted():
    simulated = build(3, tls=True)
    keys = dict(simulated["node3"].keys)
    play(simulated, "remove", **REMOVAL)
    simulated["node3"].keys = keys
    (finding,) = of_keys(simulated)
    assert run_fix(simulated, finding).end == "done"
    assert simulated["node3"].keys == {}


def test_the_record_keeps_the_hosts(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "STATE_FOLDER", str(tmp_path))
    content = Record("c1", 1, keys_left=(KeysLeft("node3", "a003", ("0a1b",)),))
    record.write_record("etcd", content)
    assert record.read_record("etcd") == content
