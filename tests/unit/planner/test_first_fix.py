"""The first error's fix can be run, also where one fault stands in the way of another's cure."""

from support.simulation import building as b
from support.simulation import sickness as s
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import commands_in, diagnose, run_fix
from support.simulation.playbook import play

# It adds no member while a voter is down.
OLD = "3.4.23"


def test_the_error_whose_cure_can_run_comes_first():
    simulated = inject_faults(build(5, version=OLD), node2=s.alter_a_value, node5=s.freeze)
    assert diagnose(simulated).codes == ["member-down", "data-differs"]
    assert [run_fix(simulated, diagnose(simulated).errors[0]).end for _ in range(2)] == ["done", "done"]
    assert not diagnose(simulated).errors


def test_a_cure_that_would_be_refused_is_no_fix_and_says_what_comes_before_it():
    simulated = inject_faults(build(5, version=OLD), node2=b.wipe, node5=b.power_off)
    first = diagnose(simulated).errors[0]
    assert (first.code, first.fix) == ("lost-data", None)
    replace, remove = commands_in(first.remedy)
    assert (remove.run(simulated).end, replace.run(simulated).end) == ("done", "done")
    assert not diagnose(simulated).errors


def test_a_host_that_this_run_leaves_out_takes_no_fix_away():
    first = diagnose(inject_faults(build(3), node2=b.wipe, node3=b.leave_out)).errors[0]
    assert first.fix.job == "replace"


def test_a_job_that_compares_no_data_is_not_judged_by_the_hashes():
    """`restart` would take the members that a corrupt leader accuses for sick."""
    first = diagnose(inject_faults(build(5, version=OLD), node5=s.freeze, node1=s.raise_corrupt)).errors[0]
    assert (first.code, first.fix) == ("data-differs", None)


def test_a_frozen_member_is_restarted_before_one_that_cannot_start():
    simulated = inject_faults(build(5, version=OLD), node1=s.tear_the_log, node5=s.freeze)
    assert run_fix(simulated, diagnose(simulated).errors[0]).titles[0] == "Restart node5"
    assert run_fix(simulated, diagnose(simulated).errors[0]).end == "done"
    assert not diagnose(simulated).errors


def test_cluster_starts_whom_it_can_and_then_points_to_replace_for_damaged_data():
    simulated = inject_faults(build(5), node1=s.tear_the_log, node5=b.stop)
    assert play(simulated, "cluster").titles[0] == "Start etcd on node5"
    refused = play(simulated, "cluster")
    assert refused.end == "refused"
    assert "quorate.etcd.replace -e etcd_replace=node1" in refused.message
