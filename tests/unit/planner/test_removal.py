"""Removing and replacing: exactly what is named, in a safe order, and resumed wherever it stopped."""

import pytest
from support.simulation import building as b
from support.simulation.building import build, inject_faults
from support.simulation.playbook import play


def names(simulated):
    return {entry.name for entry in simulated.raft.entries.values()}


def rename(simulated, host, name):
    simulated[host].settings["ETCD_NAME"] = simulated[host].running["ETCD_NAME"] = name
    simulated.let_time_pass()


@pytest.mark.parametrize("word", ["node2", "192.0.2.2", "http://192.0.2.2:2380", "HTTP://192.0.2.2:2380/", "00A002"])
def test_a_word_means_one_whole_member(word):
    simulated = build(21)
    before = names(simulated)
    play(simulated, "remove", named=["node2"], etcd_remove=word)
    assert before - names(simulated) == {"node2"}
    # Now that the member is gone, node21 at 192.0.2.21 is the nearest match.
    again = play(simulated, "remove", etcd_remove=word)
    assert (again.end, again.titles) == ("done", [])


@pytest.mark.parametrize("word", ["node1", "node", "192.0.2.1", "192.0.2", "http://192.0.2.10:238", "a00", "0", "*"])
def test_a_part_of_a_name_or_address_means_nothing(word):
    simulated = inject_faults(build(10), node1=b.remove_by_hand)
    simulated["node1"].in_inventory = False
    result = play(simulated, "remove", etcd_remove=word)
    assert not result.titles
    assert "This is not a member" in result.message


@pytest.mark.parametrize(
    ("name", "message"), [("node2", "could mean the members"), ("node4", "is not a member, and also")]
)
def test_an_ambiguous_name_is_an_error(name, message):
    simulated = build(3, empty=1)
    rename(simulated, "node3", name)
    result = play(simulated, "remove", etcd_remove=name)
    assert not result.titles
    assert message in result.message


def test_clients_go_first_then_the_dead_and_the_leader_last():
    simulated = inject_faults(build(7, servers=1), node6=b.power_off)
    named = ["node1", "node2", "node6"]
    titles = play(simulated, "remove", named=named, etcd_remove=named).titles
    assert titles[1] == "Point the API server on api1 at 4 endpoints"
    assert [title.split()[1] for title in titles if title.startswith("Remove")] == ["node6", "node2", "node1"]


def test_a_member_that_the_inventory_lacks_stays():
    simulated = inject_faults(build(3), node3=b.unlist)
    assert play(simulated, "cluster").end == "done"
    assert "node3" in names(simulated)


def test_a_removed_host_stays_out_even_when_reinstalled():
    simulated = build(4)
    play(simulated, "remove", named=["node4"], etcd_remove="node4")
    assert not play(inject_faults(simulated, node4=b.reinstall), "cluster").titles
    play(simulated, "replace", etcd_replace="node4")
    assert "node4" in names(simulated)


def test_an_api_server_with_only_the_local_member_stops_its_removal():
    simulated = build(3, servers=1)
    simulated.servers[0].name, simulated.servers[0].endpoints = "node3", ("http://127.0.0.1:2379",)
    result = play(simulated, "remove", etcd_remove="node3")
    assert not result.titles
    assert "reaches etcd only at http://127.0.0.1:2379" in result.message


def test_a_noted_removal_takes_no_data_from_a_cluster_that_is_down():
    simulated = build(2)
    play(simulated, "remove", etcd_remove="node2", kill_before="Remove")
    result = play(inject_faults(simulated, node1=b.stop, node2=b.stop), "remove", named=["node2"], etcd_remove="node2")
    assert not result.titles
    assert "no quorum" in result.message


@pytest.mark.parametrize("word", ["infra3", "192.0.2.3", "a003"])
def test_the_old_member_still_means_its_host_after_a_replacement(word):
    simulated = build(3)
    rename(simulated, "node3", "infra3")
    assert (
        play(inject_faults(simulated, node3=b.reinstall), "replace", named=["node3"], etcd_replace=word).end == "done"
    )
    assert names(simulated) == {"node1", "node2", "node3"}
    again = play(simulated, "replace", etcd_replace=word)
    assert (again.end, again.titles) == ("done", [])


def test_the_replacement_of_damaged_data_resumes_after_the_removal():
    simulated = inject_faults(build(3), node3=b.damage)
    play(simulated, "replace", named=["node3"], etcd_replace="node3", kill_before="Stop etcd")
    assert play(simulated, "replace", named=["node3"], etcd_replace="node3").end == "done"
    assert "node3" in names(simulated) and len(simulated["node3"].aside) == 1


def test_a_stopped_member_is_started_so_that_a_wiped_one_can_be_replaced():
    simulated = inject_faults(build(3), node2=b.stop, node3=b.wipe)
    assert "quorate.etcd.cluster" in play(simulated, "replace", etcd_replace="node3").message
    assert "etcd_replace=node3" in play(simulated, "cluster").message
    assert play(simulated, "replace", named=["node3"], etcd_replace="node3").end == "done"


@pytest.mark.parametrize("typed", ["0xa003", "A003", 0xA003])
def test_an_id_is_taken_as_people_and_yaml_write_it(typed):
    simulated = build(3)
    assert play(simulated, "remove", named=["node3"], etcd_remove=typed).end == "done"
    assert "a003" not in simulated.raft.entries
