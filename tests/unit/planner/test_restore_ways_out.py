"""A restore is no dead end: it is cancelled, goes on from another host, or says why it cannot."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import Record, Removal
from support.simulation import building as b
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.playbook import play

FILE = {"etcd_restore_from": "/backups/etcd.db", "etcd_restore_confirm": "c1"}
SURVIVOR = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": "c1"}
LOSS = {"etcd_restore_allow_loss": True}
REMOVALS = (Removal("e4", "node4", "node4"),)


def killed_at_every_moment(simulated, until="Nothing", **variables):
    for moment in range(1, play(simulated.copy(), "restore", kill_before=until, **variables).moments + 1):
        killed = simulated.copy()
        play(killed, "restore", kill_at=moment, **variables)
        yield moment, killed


def with_two_of_five(servers=0):
    return inject_faults(build(5, servers=servers), node3=b.power_off, node4=b.power_off, node5=b.power_off)


def with_a_removal():
    simulated = build(3, servers=1)
    for machine in simulated.machines:
        machine.record = Record("c1", 4, REMOVALS)
    return simulated


def assert_serves(simulated, keys, moment=None):
    assert simulated.takes_writes(simulated.raft) and simulated.raft.keys == keys, moment
    assert all(server.running and simulated.is_served(server) for server in simulated.servers), moment


def test_a_restore_is_cancelled_until_the_old_data_is_set_aside_and_can_be_finished_after_that():
    ends = set()
    for moment, simulated in killed_at_every_moment(with_a_removal(), "Join", **FILE):
        intact = sum(bool(machine.disk) and machine.raft.id == "c1" for machine in simulated.machines)
        noted = any(machine.record.restore for machine in simulated.machines)
        result = play(simulated, "restore", etcd_abandon=True)
        ends.add(result.end)
        if intact >= 2:
            assert result.end == "done", (moment, result)
            assert_serves(simulated, "precious", moment)
            assert {(m.record.restore, m.record.removals) for m in simulated.machines} == {(None, REMOVALS)}, moment
            assert not (noted and simulated["node1"].staged), moment
        else:
            assert intact or (not result.titles and "can no longer be cancelled" in result.message), moment
            assert play(simulated, "restore", **FILE).end == "done", moment
            assert_serves(simulated, "snapshot", moment)
    assert ends >= {"done", "refused"}


def test_cancelling_is_resumed_wherever_it_is_killed():
    noted = with_a_removal()
    play(noted, "restore", kill_before="Stop etcd", **FILE)
    for moment, simulated in killed_at_every_moment(noted, etcd_abandon=True):
        assert play(simulated, "restore", etcd_abandon=True).end == "done", moment
        assert_serves(simulated, "precious", moment)
        assert not diagnose(simulated).errors, moment
        assert {(m.record.restore, m.record.removals) for m in simulated.machines} == {(None, REMOVALS)}, moment
        assert not simulated["node1"].staged, moment


def test_a_restore_from_a_survivor_is_cancelled_without_quorum():
    simulated = with_two_of_five(servers=1)
    play(simulated, "restore", kill_before="Stop etcd on node1 and node2 and set", **SURVIVOR)
    assert play(simulated, "restore", etcd_abandon=True).end == "done"
    assert simulated.servers[0].running and not simulated["node1"].staged
    assert simulated["node1"].up and simulated["node2"].up
    assert diagnose(simulated).codes == ["no-quorum"]


def test_with_no_restore_under_way_there_is_none_to_cancel():
    result = play(build(3), "restore", etcd_abandon=True)
    assert (result.end, result.titles) == ("done", [])
    assert "nothing to cancel" in result.warnings[0]


def test_a_restore_whose_cluster_exists_is_finished_with_the_printed_command():
    simulated = build(3, servers=1)
    play(simulated, "restore", kill_before="Join", **FILE)
    (finish,) = commands_in(play(simulated, "restore", etcd_abandon=True).message)
    assert finish.run(simulated).end == "done"
    assert_serves(simulated, "snapshot")


@pytest.mark.parametrize(
    ("make", "variables", "keys"),
    [(lambda: build(3, servers=1), FILE, "snapshot"), (lambda: with_two_of_five(1), SURVIVOR | LOSS, "precious")],
    ids=["snapshot", "survivor"],
)
def test_another_host_takes_over_from_a_founder_that_dies(make, variables, keys):
    for moment, simulated in killed_at_every_moment(make(), "Join", **variables):
        if simulated["node2"].record.restore:
            inject_faults(simulated, node1=b.power_off)
            result = play(simulated, "restore", **variables)
            assert result.end == "done", (moment, result)
            assert simulated["node2"].raft is simulated.raft, moment
            assert_serves(simulated, keys, moment)


def test_another_survivor_takes_over_only_with_permission():
    simulated = with_two_of_five()
    play(simulated, "restore", kill_before="Start the restored", **SURVIVOR)
    result = play(inject_faults(simulated, node1=b.power_off), "restore", **SURVIVOR)
    assert (result.end, result.titles) == ("refused", [])
    assert "etcd_restore_allow_loss=true" in result.message


def test_a_survivor_that_is_behind_serves_only_with_permission():
    simulated = with_two_of_five()
    simulated["node2"].disk.commit -= 3
    behind = SURVIVOR | {"etcd_restore_survivor": "node2"}
    refused = play(simulated, "restore", **behind)
    assert not refused.titles and "writes would be lost" in refused.message
    assert "Start the restored cluster on node2" in play(simulated, "restore", **behind, **LOSS).titles


@pytest.mark.parametrize("alarms", [("NOSPACE",), ("CORRUPT",), ("NOSPACE", "CORRUPT")])
def test_the_alarms_of_a_snapshot_are_cleared_before_others_join(alarms):
    simulated = build(3, servers=1)
    simulated.snapshot_alarms = alarms
    verbs = [title.split()[0] for title in play(simulated, "restore", **FILE).titles]
    assert verbs[: verbs.index("Join")].count("Disarm") == len(alarms)
    assert_serves(simulated, "snapshot")


def test_a_snapshot_that_fills_the_quota_asks_for_a_higher_one():
    simulated = build(3, servers=1)
    simulated.snapshot_alarms = ("NOSPACE",)
    small, large = ({"etcd_settings": {"ETCD_QUOTA_BACKEND_BYTES": size << 20}} for size in (10, 100))
    assert "a higher ETCD_QUOTA_BACKEND_BYTES" in play(simulated, "restore", **FILE, **small).message
    assert play(simulated, "restore", **FILE, **large).end == "done"
    assert_serves(simulated, "snapshot")
