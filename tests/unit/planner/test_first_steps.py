"""The mistakes of a first cluster: a member at the client port, and a package's own cluster on every host."""

import pytest
from support.simulation import building as b
from support.simulation.building import build
from support.simulation.diagnosis import commands_in, diagnose, run_fix
from support.simulation.hosts import CLIENT_URLS, PEER_URLS, Entry
from support.simulation.playbook import killed_anywhere, play


def add_at(simulated, name, port, learner=False):
    simulated.raft.entries[simulated.draw()] = Entry(f"http://{simulated[name].address}:{port}", learner=learner)
    simulated.let_time_pass()


def packages(*keys):
    """Each host has started on localhost, and holds these keys. The last cluster with some is the one that is meant."""
    simulated = build(0, empty=len(keys))
    for machine, held in zip(simulated.machines, keys, strict=True):
        if held is not None:
            b.found_alone(simulated, machine, keys=held, address="localhost")
        if held or not simulated.raft:
            simulated.raft = machine.raft
    simulated.let_time_pass()
    return simulated


def configure(simulated, *names):
    listing = ",".join(f"{machine.name}=http://{machine.address}:2380" for machine in simulated.machines)
    for machine in map(simulated.__getitem__, names):
        machine.settings = {key: value.replace("localhost", machine.address) for key, value in machine.settings.items()}
        machine.settings["ETCD_INITIAL_CLUSTER"] = listing
        simulated.start(machine)
    simulated.let_time_pass()
    return simulated


def assert_whole(simulated, keys):
    assert [machine.raft for machine in simulated.machines] == [simulated.raft] * len(simulated.machines)
    assert simulated.raft.keys == keys
    assert len(simulated.raft.voters) == len(simulated.machines)
    assert not diagnose(simulated).errors


@pytest.mark.parametrize("port", [2379, 2380])
@pytest.mark.parametrize("choice", [0, 1])
def test_a_voter_that_cannot_reach_a_founder_on_localhost_leads_to_a_restore(port, choice):
    simulated = packages("precious", None)
    add_at(simulated, "node2", port)
    (error,) = diagnose(simulated).errors
    assert (error.code, error.fix) == ("no-quorum", None)
    assert ("has the client port" in error.remedy) == (port == 2379)
    refused = play(simulated, "cluster")
    assert (refused.end, refused.titles) == ("refused", [])
    assert commands_in(error.remedy)[choice].run(simulated).end == "done"
    assert_whole(simulated, "precious")


@pytest.mark.parametrize("tls", [False, True])
def test_so_does_a_second_voter_at_the_client_port_beside_a_founder_with_a_real_address(tls):
    simulated = build(1, empty=1, tls=tls)
    add_at(simulated, "node2", 2379)
    (restore,) = commands_in(diagnose(simulated).errors[0].remedy)
    assert "etcd_tls" not in restore.variables
    assert restore.run(simulated).end == "done"
    assert_whole(simulated, "precious")


@pytest.mark.parametrize("learner", [False, True])
def test_with_quorum_a_member_at_the_client_port_is_added_again(learner):
    simulated = build(2, empty=1)
    add_at(simulated, "node3", 2379, learner)
    finding = next(one for one in diagnose(simulated).findings if one.code in ("learner", "unstarted-voter"))
    assert "quorate.etcd.remove" in play(simulated, "cluster").message
    remove, join = commands_in(finding.remedy)
    assert play(simulated, remove.job, named=["node3"], **remove.variables).end == "done"
    assert join.run(simulated).end == "done"
    assert_whole(simulated, "precious")


def test_a_host_that_serves_clients_at_another_port_may_have_its_peers_at_2379():
    simulated = build(1, empty=1)
    add_at(simulated, "node2", 2379)
    simulated["node2"].binary = "3.5.30"
    simulated["node2"].settings = {PEER_URLS: "http://192.0.2.2:2379", CLIENT_URLS: "http://192.0.2.2:4001"}
    error = diagnose(simulated).errors[0]
    assert (error.code, error.fix.job) == ("unstarted-voter", "cluster")


@pytest.mark.parametrize("keys", [("precious", "", ""), ("", "", "precious"), ("", "precious", None), ("", "", "")])
def test_one_command_joins_the_unused_clusters_to_the_one_with_data(keys):
    simulated = packages(*keys)
    configure(simulated, *(machine.name for machine in simulated.machines if machine.disk))
    assert run_fix(simulated, diagnose(simulated).errors[0]).end == "done"
    assert_whole(simulated, "precious" if "precious" in keys else "")


def test_that_command_can_be_killed_anywhere():
    simulated = configure(packages("", "precious", ""), "node1", "node2", "node3")
    variables = dict(diagnose(simulated).errors[0].fix.variables)
    for again in killed_anywhere(simulated, "replace", **variables):
        assert_whole(again, "precious")


def test_the_host_with_data_is_kept_although_only_the_others_are_configured():
    simulated = configure(packages("", "", "precious"), "node1", "node2")
    error = diagnose(simulated).errors[0]
    assert error.fix is None
    assert "Anybody on the network" in error.remedy
    (command,) = commands_in(error.remedy)
    assert command.run(simulated).end == "done"
    assert_whole(simulated, "precious")


def test_it_is_kept_while_it_is_stopped():
    simulated = configure(packages("", "precious", ""), "node1", "node2", "node3")
    b.stop(simulated, simulated["node2"])
    error = diagnose(simulated).errors[0]
    assert "`systemctl start etcd` on node2" in error.remedy
    simulated.start(simulated["node2"])
    simulated.let_time_pass()
    assert commands_in(error.remedy)[0].run(simulated).end == "done"
    assert_whole(simulated, "precious")


@pytest.mark.parametrize("configured", [("node1", "node2", "node3"), ("node1", "node2"), ("node2", "node3"), ()])
@pytest.mark.parametrize("choice", [0, 1])
def test_where_two_hosts_have_data_no_fix_gives_any_up_and_each_choice_works(configured, choice):
    simulated = configure(packages("first", "", "last"), *configured)
    diagnosis = diagnose(simulated)
    assert not any("etcd_reset_stale_data" in dict(one.fix.variables) for one in diagnosis.findings if one.fix)
    kept, given_up = [("node1", "node3"), ("node3", "node1")][choice]
    simulated.raft = simulated[kept].raft
    old = simulated[given_up].disk
    assert commands_in(diagnosis.errors[0].remedy)[choice].run(simulated).end == "done"
    assert_whole(simulated, ["first", "last"][choice])
    assert simulated[given_up].aside == [old]


def test_an_unused_cluster_is_kept_if_the_other_host_alone_gives_up_its_data():
    simulated = configure(packages("", "junk"), "node1", "node2")
    simulated.raft = simulated["node1"].raft
    simulated["node2"].variables = {"etcd_reset_stale_data": True}
    assert play(simulated, "cluster").end == "done"
    assert_whole(simulated, "")


def test_one_command_names_all_members_that_were_each_started_alone():
    simulated = build(0, empty=3)
    for machine in simulated.machines:
        b.found_alone(simulated, machine)
    simulated.raft = simulated["node1"].raft
    configure(simulated, "node1", "node2", "node3")
    (command,) = commands_in(diagnose(simulated).errors[0].remedy)
    assert command.run(simulated).end == "done"
    assert_whole(simulated, "somebody's")
