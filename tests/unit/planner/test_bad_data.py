"""What the jobs do about a member whose data differs, and about alarms."""

import pytest
from support.simulation import building as b
from support.simulation import sickness as s
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import diagnose, run_fix
from support.simulation.playbook import play

ALTERATIONS = (s.alter_a_value, s.raise_corrupt, s.raise_corrupt_against_nobody)
# node1 is the leader.
HOSTS = ("node1", "node3")


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_a_backup_comes_from_the_majority(host, alteration):
    simulated = inject_faults(build(3), **{host: alteration})
    assert play(simulated, "backup").end == "done"
    assert simulated.backups == [""]


def test_a_backup_comes_from_the_majority_though_only_the_wrong_members_host_is_in_reach():
    simulated = inject_faults(build(3), node1=b.cut_ssh, node2=b.cut_ssh, node3=s.alter_a_value)
    assert play(simulated, "backup").titles == ["Take a snapshot on node3"]
    assert simulated.backups == [""]


def test_no_backup_is_taken_unasked_where_no_majority_decides():
    simulated = inject_faults(build(2), node1=s.alter_a_value)
    assert "no majority shows which is right" in play(simulated, "backup").message
    assert not simulated.backups
    assert play(simulated, "backup", etcd_verify_data=False).end == "done"


@pytest.mark.parametrize(
    ("host", "alteration"),
    [("node1", s.raise_corrupt), ("node1", s.alter_a_value), ("node3", s.raise_corrupt_against_nobody)],
)
def test_replace_rebuilds_the_member_that_differs_wherever_it_is_killed(host, alteration):
    sick = inject_faults(build(3), **{host: alteration})
    run = {"named": [host], "etcd_replace": host}
    for moment in range(1, play(sick.copy(), "replace", **run).moments + 1):
        simulated = sick.copy()
        play(simulated, "replace", kill_at=moment, **run)
        assert play(simulated, "replace", **run).end == "done", moment
        assert simulated.takes_writes(simulated.raft) and len(simulated.raft.voters) == 3, moment
        assert [machine.disk.flaw for machine in simulated.machines] == [""] * 3, moment


def test_no_member_is_rebuilt_while_another_could_hand_it_bad_data():
    simulated = inject_faults(build(5), node1=s.alter_a_value, node5=b.wipe)
    result = play(simulated, "replace", named=["node5"], etcd_replace="node5")
    assert (result.end, result.titles) == ("refused", [])
    assert "The data of node1 differs" in result.message


def test_an_alarm_that_outlives_its_cause_is_disarmed():
    simulated = build(3)
    simulated.raft.accused = ("0",)
    assert run_fix(simulated, diagnose(simulated).errors[0]).end == "done"
    assert simulated.takes_writes(simulated.raft)


def test_defrag_under_nospace_skips_a_learner():
    simulated = inject_faults(build(4), node4=b.demote)
    simulated.raft.full = True
    titles = play(simulated, "defrag").titles
    assert titles == ["Defragment node2", "Defragment node3", "Defragment node1", "Disarm the NOSPACE alarm"]
    assert simulated.takes_writes(simulated.raft)
