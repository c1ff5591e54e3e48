"""What the jobs do in the cases that generated ones do not reach, or do not pin down."""

import pytest
from support.simulation import building as b
from support.simulation.building import befall, build
from support.simulation.playbook import play

FILE = {"etcd_restore_from": "/backups/etcd.db", "etcd_restore_confirm": "c1"}
SURVIVOR = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": "c1"}


def hosts_of(titles, verb):
    return [title.split()[1] for title in titles if title.startswith(verb)]


def test_the_oldest_etcd_founds_the_cluster():
    estate = build(0, empty=3)
    estate["node1"].binary, estate["node2"].binary = "3.5.30", "3.4.23"
    result = play(estate, "cluster", etcd_bootstrap_size=3)
    assert "Found the cluster on node2" in result.titles
    assert len(estate.raft.voters) == 3
    assert any("passes through two voters" in warning for warning in result.warnings)


def test_a_founder_on_localhost_gets_its_address_before_others_join():
    estate = build(0, empty=2)
    b.found_alone(estate, estate["node1"], keys="precious", address="localhost")
    estate.raft = estate["node1"].raft
    estate.let_time_pass()
    assert "etcd_allow_downtime" in play(estate, "cluster").message
    play(estate, "cluster", etcd_allow_downtime=True)
    assert [entry.peer_url for entry in estate.raft.entries.values()] == [f"http://192.0.2.{n}:2380" for n in (1, 2)]


def test_a_stray_on_localhost_is_not_adopted_while_the_real_members_are_away():
    estate = befall(build(1, empty=1), node1=b.power_off)
    b.found_alone(estate, estate["node2"], keys="somebody's", address="localhost")
    estate.let_time_pass()
    result = play(estate, "cluster", etcd_allow_downtime=True)
    assert not result.titles
    assert "node1: This host is unreachable" in result.message


def test_an_empty_setting_is_as_good_as_none():
    assert not play(build(3), "cluster", etcd_settings={"ETCD_CIPHER_SUITES": ""}).titles


def test_an_empty_path_of_a_certificate_is_not_looked_for():
    estate = build(1, empty=1, tls=True)
    play(estate, "cluster", etcd_settings={"ETCD_PEER_CA_FILE": ""})
    assert len(estate.raft.voters) == 2


def test_a_restore_waits_while_members_outside_the_inventory_keep_quorum():
    result = play(befall(build(3), node2=b.unlist, node3=b.unlist), "restore", **FILE)
    assert not result.titles
    assert "would keep the old cluster going" in result.message


def test_a_join_that_cost_quorum_is_finished():
    estate = befall(build(1, empty=1), node2=b.add_voter)
    assert not estate.has_quorum(estate.raft)
    assert "Finish the join of node2" in play(estate, "cluster").titles
    assert estate.has_quorum(estate.raft)


def test_a_masked_member_stays_down_and_blocks_no_join():
    estate = befall(build(3, empty=1), node3=b.stop_and_mask)
    assert play(estate, "cluster").end == "done"
    assert estate["node4"].up and not estate["node3"].up


def test_a_roll_takes_the_sick_first_and_the_leader_last():
    titles = play(befall(build(3), node3=b.stop), "restart").titles
    assert hosts_of(titles, "Restart") == ["node3", "node2", "node1"]


def test_a_cluster_grows_and_its_clients_follow_before_it_restarts():
    estate = build(1, empty=2, servers=1)
    titles = play(estate, "cluster", etcd_settings={"ETCD_SNAPSHOT_COUNT": 5000}).titles
    assert [title.split()[0] for title in titles[2:6]] == ["Join", "Join", "Point", "Restart"]


def test_a_learner_counts_as_a_voter_once_the_plan_has_promoted_it():
    estate = befall(build(3), node2=b.demote)
    titles = play(estate, "cluster", etcd_settings={"ETCD_SNAPSHOT_COUNT": 5000}).titles
    assert hosts_of(titles, "Restart") == ["node2", "node3", "node1"]


def test_cluster_never_upgrades():
    result = play(build(3), "cluster", etcd_version="3.5.32")
    assert not result.titles
    assert "quorate.etcd.upgrade" in result.warnings[0]


@pytest.mark.parametrize("before", ["Stop etcd on", "Start the restored", "Join"])
@pytest.mark.parametrize("job", ["cluster", "restart"])
def test_other_jobs_wait_for_an_interrupted_restore(job, before):
    estate = build(3)
    play(estate, "restore", kill_before=before, **FILE)
    result = play(estate, job, etcd_bootstrap_size=3)
    assert not result.titles
    assert "A restore was interrupted" in result.message


def test_a_restore_from_a_survivor_is_called_off_when_quorum_returns():
    estate = befall(build(3, servers=1), node2=b.power_off, node3=b.power_off)
    old = estate.raft
    play(estate, "restore", kill_before="Stop etcd on node1 and set", **SURVIVOR)
    estate["node2"].powered = estate["node3"].powered = True
    estate.let_time_pass()
    assert "called off" in play(estate, "restore", **SURVIVOR).warnings[0]
    assert estate.raft is old and estate.servers[0].running
    assert play(estate, "cluster").end == "done"


def test_a_survivor_that_took_writes_after_its_copy_is_copied_again():
    estate = befall(build(3), node2=b.power_off, node3=b.power_off)
    play(estate, "restore", kill_before="Stop etcd on node1 and set", **SURVIVOR)
    first = estate["node1"].staged
    estate["node1"].disk.commit += 5
    assert play(estate, "restore", **SURVIVOR).end == "done"
    assert estate.raft is not first.raft


def test_a_resumed_restore_spares_data_that_was_never_confirmed():
    estate = befall(build(3, empty=1), node4=b.found_alone)
    estate["node4"].ssh = False
    play(estate, "restore", kill_before="Stop etcd", **FILE)
    estate["node4"].ssh = True
    assert play(estate, "restore", **FILE).end == "done"
    assert estate["node4"].up and not estate["node4"].aside


def test_an_api_server_that_missed_the_end_of_a_restore_is_started_later():
    estate = build(3, servers=1)
    play(estate, "restore", kill_before="Start the API server", **FILE)
    estate.servers[0].ssh = False
    assert play(estate, "restore", **FILE).end == "done"
    estate.servers[0].ssh = True
    assert play(estate, "restore", **FILE).titles == ["Start the API server on api1"]
