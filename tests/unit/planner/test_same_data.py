"""No join or removal lets wrong data gain a majority."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.refusal import Refusal
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import make_plan
from support.simulation import building as b
from support.simulation import sickness as s
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import commands_in
from support.simulation.observation import observe
from support.simulation.playbook import play


def flaws(simulated):
    return [machine.disk.flaw for machine in simulated.machines if machine.disk]


def refused(simulated, job, **variables):
    result = play(simulated, job, **variables)
    assert (result.end, result.titles) == ("refused", []), result
    return result.message


@pytest.mark.parametrize("members", [2, 3])
@pytest.mark.parametrize("altered", ["node1", "node2"])
@pytest.mark.parametrize("begun", [None, b.add_learner, b.add_voter])
def test_no_join_begins_or_goes_on_while_the_data_differs(members, altered, begun):
    simulated = inject_faults(build(members, empty=1), **{altered: s.alter_a_value})
    if begun:
        begun(simulated, simulated.machines[-1])
    assert "differs" in refused(simulated, "cluster")


def test_the_printed_replacement_of_a_corrupt_leader_lets_the_join_go_ahead():
    simulated = inject_faults(build(3, empty=2), node1=s.alter_a_value)
    (command,) = commands_in(refused(simulated, "cluster"))
    assert command.run(simulated).end == "done"
    assert play(simulated, "cluster").end == "done"
    assert flaws(simulated) == [""] * 5


def test_a_wiped_member_is_not_rebuilt_from_two_that_differ():
    simulated = inject_faults(build(3), node1=s.alter_a_value, node3=b.wipe)
    assert "no majority" in refused(simulated, "replace", etcd_replace="node3")
    assert play(simulated, "replace", named=["node1", "node3"], etcd_replace="node1,node3").end == "done"
    assert flaws(simulated) == [""] * 3


def test_a_learner_that_may_have_copied_the_wrong_member_is_rebuilt_with_it():
    simulated = inject_faults(build(4), node4=b.demote, node1=s.alter_a_value)
    simulated["node4"].disk.flaw = simulated["node1"].disk.flaw
    assert "Name node4 as well" in refused(simulated, "replace", etcd_replace="node1")
    assert play(simulated, "replace", named=["node1", "node4"], etcd_replace="node1,node4").end == "done"
    assert flaws(simulated) == [""] * 4


@pytest.mark.parametrize("words", ["node2", "node2,node3"])
def test_a_removal_keeps_the_majority_of_the_right_data(words):
    simulated = inject_faults(build(3), node1=s.alter_a_value)
    assert "differs from the majority's" in refused(simulated, "remove", etcd_remove=words)
    assert play(simulated, "remove", named=["node1"], etcd_remove="node1").end == "done"


def test_only_the_operator_decides_between_two_that_differ():
    simulated = inject_faults(build(2), node1=s.alter_a_value)
    assert "no majority" in refused(simulated, "replace", etcd_replace="node2", etcd_replace_force=True)
    (command,) = commands_in(refused(simulated, "remove", etcd_remove="node1"))
    assert command.run(simulated).end == "done"
    assert flaws(simulated) == [""]


def test_a_join_needs_permission_where_the_members_give_no_hashes():
    simulated = build(2, empty=1)
    with pytest.raises(Refusal, match="could not be compared"):
        make_plan(replace(observe(simulated, "cluster", {}), has_compared=True))
    assert make_plan(observe(simulated, "cluster", {"etcd_verify_data": False})).steps


def test_a_run_with_nothing_to_do_asks_for_no_hashes():
    assert make_plan(observe(build(3), "cluster", {})).steps == ()
