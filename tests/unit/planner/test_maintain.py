"""`maintain`, and `replace` for members that are healthy."""

import pytest
from support.simulation.building import build, build_stacked, inject_faults, power_off, stop
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.playbook import killed_anywhere, play

PATCH = {"etcd_maintain_tasks": "/patch.yml", "etcd_maintain_reboot": True}
MOVE = {"etcd_replace_force": True, "etcd_data_dir": "/disk/etcd"}
NAMES = ["node1", "node2", "node3"]


def edit_by_hand(simulated, machine):
    machine.settings["ETCD_SNAPSHOT_COUNT"] = "1"


@pytest.mark.parametrize("make", [lambda: build(3, servers=1), lambda: build_stacked(3)], ids=["units", "stacked"])
def test_each_host_has_one_turn_and_the_leader_the_last(make):
    simulated = make()
    leader = simulated.process_of(simulated.raft, simulated.raft.leader).name
    assert play(simulated, "maintain", **PATCH).end == "done"
    assert sorted(simulated.maintained) == NAMES and simulated.maintained[-1] == leader
    assert all(machine.up and not machine.suspended for machine in simulated.machines)


@pytest.mark.parametrize(("size", "consent"), [(3, {}), (1, {"etcd_allow_downtime": True})])
def test_the_same_command_goes_on_wherever_it_was_killed(size, consent):
    for simulated in killed_anywhere(build(size), "maintain", **PATCH, **consent):
        assert sorted(simulated.maintained[-size:]) == NAMES[:size]
        assert all(machine.up and not machine.suspended for machine in simulated.machines)


def test_after_failed_tasks_the_member_is_back_and_no_other_host_is_touched():
    simulated = build(3)
    simulated.tasks_fail_on = tuple(NAMES)
    assert play(simulated, "maintain", **PATCH).end == "failed"
    assert len(simulated.maintained) == 1 and not diagnose(simulated).findings


@pytest.mark.parametrize(
    ("size", "faults", "variables", "text"),
    [
        (3, {"node3": stop}, PATCH, "is not healthy"),
        (5, {"node3": power_off}, PATCH, "is not healthy"),
        (3, {"node2": edit_by_hand}, PATCH, "The files have changed since etcd started"),
        (2, {}, PATCH, "etcd_allow_downtime"),
        (3, {}, {}, "There is nothing to do"),
    ],
)
def test_maintain_refuses(size, faults, variables, text):
    refused = play(inject_faults(build(size), **faults), "maintain", **variables)
    assert (refused.end, refused.titles) == ("refused", []) and text in refused.message


def test_cluster_warns_of_another_data_directory_and_its_advice_moves_the_member():
    simulated = build(3, servers=1)
    simulated["node2"].variables = {"etcd_data_dir": "/disk/etcd/"}
    assert (play(simulated, "cluster").end, play(simulated, "restart").end) == ("done", "done")
    (finding,) = diagnose(simulated).findings
    assert (finding.code, finding.host, finding.fix) == ("data-dir-differs", "node2", None)
    assert commands_in(finding.remedy)[0].run(simulated).end == "done"
    assert simulated["node2"].running["ETCD_DATA_DIR"].startswith("/disk/etcd") and not diagnose(simulated).findings


def test_healthy_members_move_one_at_a_time_and_again_at_each_launch():
    simulated, variables = build(3, servers=1), {**MOVE, "etcd_replace": NAMES, "named": NAMES}
    for launches in (1, 2):
        result = play(simulated, "replace", **variables)
        assert result.end == "done", result
        changes = [title.split()[0] for title in result.titles if title.startswith(("Remove", "Join"))]
        assert changes == ["Remove", "Join"] * 3
        assert [len(machine.aside) for machine in simulated.machines] == [launches] * 3
    assert len(simulated.servers[0].endpoints) == 3 and not diagnose(simulated, etcd_data_dir="/disk/etcd").findings


def test_a_forced_replacement_goes_on_wherever_it_was_killed():
    variables = {**MOVE, "etcd_replace": "node1", "named": ["node1"]}
    for simulated in killed_anywhere(build(3, servers=1, tls=True), "replace", **variables):
        assert simulated["node1"].running["ETCD_DATA_DIR"] == "/disk/etcd"
        assert len(simulated.raft.voters) == len(simulated.servers[0].endpoints) == 3


@pytest.mark.parametrize(
    ("size", "faults", "variables", "text"),
    [
        (1, {}, {}, "is the last voter"),
        (5, {"node3": stop}, {}, "is not healthy"),
        (3, {}, {"etcd_name": "node2"}, "is a duplicate"),
    ],
)
def test_a_healthy_member_stays_if_it_could_not_come_back(size, faults, variables, text):
    refused = play(inject_faults(build(size), **faults), "replace", etcd_replace="node1", **MOVE, **variables)
    assert (refused.end, refused.titles) == ("refused", []) and text in refused.message, refused
