"""What the jobs do in the cases that generated ones do not reach, or do not pin down."""

import pytest
from support.simulation import building as b
from support.simulation.building import build, inject_faults
from support.simulation.playbook import play

FILE = {"etcd_restore_from": "/backups/etcd.db", "etcd_restore_confirm": "c1"}
SURVIVOR = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": "c1"}


def hosts_of(titles, verb):
    return [title.split()[1] for title in titles if title.startswith(verb)]


def test_the_oldest_etcd_founds_the_cluster():
    simulated = build(0, empty=3)
    simulated["node1"].binary, simulated["node2"].binary = "3.5.30", "3.4.23"
    result = play(simulated, "cluster", etcd_bootstrap_size=3, etcd_install="package")
    assert "Create the cluster on node2" in result.titles
    assert len(simulated.raft.voters) == 3
    assert any("passes through two voters" in warning for warning in result.warnings)


def test_a_founder_on_localhost_gets_its_address_before_others_join():
    simulated = build(0, empty=2)
    b.found_alone(simulated, simulated["node1"], keys="precious", address="localhost")
    simulated.raft = simulated["node1"].raft
    simulated.let_time_pass()
    assert "etcd_allow_downtime" in play(simulated, "cluster", etcd_tls="disabled").message
    play(simulated, "cluster", etcd_allow_downtime=True, etcd_tls="disabled")
    assert [entry.peer_url for entry in simulated.raft.entries.values()] == [f"http://192.0.2.{n}:2380" for n in (1, 2)]


def test_a_stray_on_localhost_is_not_adopted_while_the_real_members_are_away():
    simulated = inject_faults(build(1, empty=1), node1=b.power_off)
    b.found_alone(simulated, simulated["node2"], keys="somebody's", address="localhost")
    simulated.let_time_pass()
    result = play(simulated, "cluster", etcd_allow_downtime=True)
    assert not result.titles
    assert "node1: This host is unreachable" in result.message


def test_an_empty_setting_is_as_good_as_none():
    assert not play(build(3), "cluster", etcd_settings={"ETCD_CIPHER_SUITES": ""}).titles


def test_an_empty_path_of_a_certificate_is_not_looked_for():
    simulated = build(1, empty=1, tls=True)
    play(simulated, "cluster", etcd_settings={"ETCD_PEER_CA_FILE": ""})
    assert len(simulated.raft.voters) == 2


def test_a_restore_waits_while_members_outside_the_inventory_keep_quorum():
    result = play(inject_faults(build(3), node2=b.unlist, node3=b.unlist), "restore", **FILE)
    assert not result.titles
    assert "would keep the old cluster running" in result.message


def test_a_join_that_cost_quorum_is_finished():
    simulated = inject_faults(build(1, empty=1), node2=b.add_voter)
    assert not simulated.has_quorum(simulated.raft)
    assert "Finish the join of node2" in play(simulated, "cluster").titles
    assert simulated.has_quorum(simulated.raft)


def test_a_masked_member_stays_down_and_blocks_no_join():
    simulated = inject_faults(build(3, empty=1), node3=b.stop_and_mask)
    assert play(simulated, "cluster").end == "done"
    assert simulated["node4"].up and not simulated["node3"].up


def test_a_roll_takes_the_sick_first_and_the_leader_last():
    titles = play(inject_faults(build(3), node3=b.stop), "restart").titles
    assert hosts_of(titles, "Restart") == ["node3", "node2", "node1"]


def test_a_cluster_grows_and_its_clients_follow_before_it_restarts():
    simulated = build(1, empty=2, servers=1)
    titles = play(simulated, "cluster", etcd_settings={"ETCD_SNAPSHOT_COUNT": 5000}).titles
    assert [title.split()[0] for title in titles[2:7]] == ["Join", "Join", "Bring", "Point", "Restart"]
    assert {machine.running["ETCD_SNAPSHOT_COUNT"] for machine in simulated.machines} == {"5000"}


def test_a_learner_counts_as_a_voter_once_the_plan_has_promoted_it():
    simulated = inject_faults(build(3), node2=b.demote)
    titles = play(simulated, "cluster", etcd_settings={"ETCD_SNAPSHOT_COUNT": 5000}).titles
    assert hosts_of(titles, "Restart") == ["node2", "node3", "node1"]


def test_cluster_never_upgrades():
    result = play(build(3), "cluster", etcd_version="3.5.32")
    assert not result.titles
    assert "quorate.etcd.upgrade" in result.warnings[0]


@pytest.mark.parametrize("before", ["Stop etcd on", "Start the restored", "Join"])
@pytest.mark.parametrize("job", ["cluster", "restart"])
def test_other_jobs_wait_for_an_interrupted_restore(job, before):
    simulated = build(3)
    play(simulated, "restore", kill_before=before, **FILE)
    result = play(simulated, job, etcd_bootstrap_size=3)
    assert not result.titles
    assert "A restore was interrupted" in result.message


def test_a_restore_from_a_survivor_is_cancelled_when_quorum_returns():
    simulated = inject_faults(build(3, servers=1), node2=b.power_off, node3=b.power_off)
    old = simulated.raft
    play(simulated, "restore", kill_before="Stop etcd on node1 and set", **SURVIVOR)
    simulated["node2"].powered = simulated["node3"].powered = True
    simulated.let_time_pass()
    assert "cancelled" in play(simulated, "restore", **SURVIVOR).warnings[0]
    assert simulated.raft is old and simulated.servers[0].running
    assert play(simulated, "cluster").end == "done"


def test_a_survivor_that_took_writes_after_its_copy_is_copied_again():
    simulated = inject_faults(build(3), node2=b.power_off, node3=b.power_off)
    play(simulated, "restore", kill_before="Stop etcd on node1 and set", **SURVIVOR)
    first = simulated["node1"].staged
    simulated["node1"].disk.commit += 5
    assert play(simulated, "restore", **SURVIVOR).end == "done"
    assert simulated.raft is not first.raft


def test_a_resumed_restore_spares_data_that_was_never_confirmed():
    simulated = inject_faults(build(3, empty=1), node4=b.found_alone)
    simulated["node4"].ssh = False
    play(simulated, "restore", kill_before="Stop etcd", **FILE)
    simulated["node4"].ssh = True
    assert play(simulated, "restore", **FILE).end == "done"
    assert simulated["node4"].up and not simulated["node4"].aside


def test_an_api_server_that_missed_the_end_of_a_restore_is_started_later():
    simulated = build(3, servers=1)
    play(simulated, "restore", kill_before="Start the API server", **FILE)
    simulated.servers[0].ssh = False
    assert play(simulated, "restore", **FILE).end == "done"
    simulated.servers[0].ssh = True
    assert play(simulated, "restore", **FILE).titles == ["Start the API server on api1"]
