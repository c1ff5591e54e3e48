"""A majority that the run cannot see is not taken for dead."""

import pytest
from support.simulation import building as b
from support.simulation import sickness as s
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import diagnose
from support.simulation.playbook import play

FILE = {"etcd_restore_from": "/backups/etcd.db", "etcd_restore_confirm": "c1"}
SURVIVOR = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": "c1"}


def stranded(servers=0):
    simulated = build(3, servers=servers)
    return s.strand_the_controller(simulated, [simulated["node3"]])


@pytest.mark.parametrize("source", [FILE, SURVIVOR])
def test_an_api_server_that_sees_a_quorum_stops_a_restore(source):
    result = play(stranded(servers=1), "restore", **source)
    assert (result.end, result.titles) == ("refused", [])
    assert diagnose(stranded(servers=1)).cluster.quorum == "yes"


@pytest.mark.parametrize("source", [FILE, SURVIVOR])
@pytest.mark.parametrize("obscurity", [s.show_the_peer_port, s.show_tls_errors])
def test_a_member_that_cannot_be_judged_stops_a_restore_while_the_majority_is_away(source, obscurity):
    result = play(inject_faults(stranded(), node3=obscurity), "restore", **source)
    assert (result.end, result.titles) == ("refused", [])


def test_a_member_with_quorum_stops_a_restore_though_it_cannot_connect_to_the_others():
    simulated = inject_faults(build(3), node1=b.cut_ssh, node2=b.cut_ssh, node3=s.drop_outgoing)
    result = play(simulated, "restore", **FILE)
    assert (result.end, result.titles) == ("refused", [])
    assert result.message.startswith("node1 and node2: ")


@pytest.mark.parametrize("fault", [s.show_the_peer_port, s.show_tls_errors])
def test_a_snapshot_is_restored_while_only_a_minority_is_away(fault):
    simulated = inject_faults(build(3), node1=fault, node2=fault, node3=b.power_off)
    assert play(simulated, "restore", kill_before="Start the restored", **FILE).end == "killed"


def test_with_no_member_list_a_host_that_is_away_may_hold_a_voter():
    simulated = inject_faults(build(3), **dict.fromkeys(("node1", "node2", "node3"), s.show_tls_errors))
    diagnosis = diagnose(inject_faults(simulated, node2=b.stop, node3=b.cut_ssh))
    assert (diagnosis.cluster.quorum, diagnosis.codes) == ("unknown", ["health-unknown"])


def test_with_no_member_list_a_stopped_majority_is_still_shown_to_be_down():
    diagnosis = diagnose(inject_faults(build(3), node1=s.show_tls_errors, node2=b.stop, node3=b.stop))
    assert diagnosis.cluster.quorum == "no"
