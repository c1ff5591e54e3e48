"""`restart` takes the members that etcd_restart names."""

import pytest
from support.simulation import building as b
from support.simulation.building import build, build_stacked, inject_faults
from support.simulation.diagnosis import commands_in
from support.simulation.playbook import play


def restarted_by(simulated, run):
    before = {machine.name: machine.starts for machine in simulated.machines}
    result = run()
    assert (result.end, result.undone) == ("done", []), result
    return [machine.name for machine in simulated.machines if machine.starts != before[machine.name]]


def restarted(simulated, **variables):
    return restarted_by(simulated, lambda: play(simulated, "restart", **variables))


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ("", ["node1", "node2", "node3"]),
        ("node2", ["node2"]),
        ("node3, node1", ["node1", "node3"]),
        (["node2", "192.0.2.2"], ["node2"]),
        ("http://192.0.2.3:2380", ["node3"]),
    ],
)
def test_only_the_named_members_restart(given, names):
    assert restarted(build(3), etcd_restart=given) == names


def test_a_member_can_be_named_by_its_id():
    simulated = build(3)
    assert restarted(simulated, etcd_restart=simulated["node2"].disk.member_id) == ["node2"]


@pytest.mark.parametrize("word", ["node", "node4"])
def test_a_word_that_means_no_member_restarts_none(word):
    result = play(build(3, empty=1), "restart", etcd_restart=["node1", word])
    assert (result.end, result.titles) == ("refused", [])
    assert f"{word}: This is not a member" in result.message and "Correct etcd_restart" in result.message


def test_an_absent_member_counts_only_if_it_is_named():
    simulated = inject_faults(build(5), node5=b.power_off)
    assert restarted(simulated, etcd_restart="node2") == ["node2"]
    (undone,) = play(simulated, "restart", etcd_restart="node2,node5").undone
    assert undone.startswith("node5: The member was not restarted")


def test_the_quorum_rule_holds():
    result = play(inject_faults(build(3), node3=b.stop), "restart", etcd_restart="node2")
    assert (result.end, result.titles) == ("refused", [])


@pytest.mark.parametrize(("variables", "names"), [({}, ["node2"]), ({"etcd_restart": "node3"}, ["node3"])])
def test_the_refusal_of_a_limit_prints_a_command_that_works(variables, names):
    simulated = inject_faults(build(3), node1=b.leave_out, node3=b.leave_out)
    result = play(simulated, "restart", **variables)
    assert (result.end, result.titles) == ("refused", [])
    (command,) = commands_in(result.message)
    for machine in simulated.machines:
        machine.in_play = True
    assert restarted_by(simulated, lambda: command.run(simulated)) == names


def test_kubeadm_gets_no_setting_that_only_one_member_has():
    simulated = build_stacked(3)
    settings = {"ETCD_SNAPSHOT_COUNT": 5000}
    assert restarted(simulated, etcd_restart="node2", etcd_settings=settings) == ["node2"]
    assert "snapshot-count" not in str(simulated.kubeadm)
    restarted(simulated, etcd_settings=settings)
    assert "snapshot-count" in str(simulated.kubeadm)
