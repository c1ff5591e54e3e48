"""The refusal to remove every member says how a cluster is retired."""

import pytest
from support.simulation import building as b
from support.simulation.building import build, build_stacked, inject_faults
from support.simulation.diagnosis import commands_in
from support.simulation.playbook import play


def refusal_of(simulated):
    result = play(simulated, "remove", etcd_remove=[machine.name for machine in simulated.machines])
    assert (result.end, result.titles) == ("refused", [])
    return result.message


@pytest.mark.parametrize("size", [1, 3])
def test_the_printed_backup_stops_the_timer(size):
    simulated = build(size)
    play(simulated, "backup", etcd_backup_schedule="daily")
    message = refusal_of(simulated)
    assert "name=etcd state=stopped enabled=false" in message
    (command,) = commands_in(message)
    taken = len(simulated.backups)
    assert command.run(simulated).end == "done"
    assert len(simulated.backups) == taken + 1
    assert not any(machine.backups.timer_runs for machine in simulated.machines)


def test_a_host_that_is_off_is_not_asked_to_stop():
    assert "`ansible node1,node2 --become" in refusal_of(inject_faults(build(3), node3=b.power_off))


def test_a_stacked_cluster_has_no_service_to_stop():
    message = refusal_of(build_stacked(3))
    assert "`kubeadm reset`" in message and "state=stopped" not in message


def test_other_refusals_do_not_speak_of_it():
    replacing = play(build(1), "replace", etcd_replace="node1", etcd_replace_force=True)
    removing = play(inject_faults(build(3), node3=b.stop), "remove", etcd_remove="node2")
    for result in (replacing, removing):
        assert result.end == "refused" and "retire" not in result.message
