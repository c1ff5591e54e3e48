"""`cluster` starts the members that bring quorum back, whatever waits on the other hosts."""

import pytest
from support.simulation import building as b
from support.simulation.building import build, inject_faults
from support.simulation.playbook import play


@pytest.mark.parametrize(("members", "fault"), [(3, b.remove_by_hand), (2, b.found_alone)])
def test_old_data_on_a_host_that_is_no_member_does_not_keep_the_members_down(members, fault):
    simulated = inject_faults(build(members, empty=3 - members), node3=fault, node1=b.stop)
    disk = simulated["node3"].disk
    assert play(simulated, "cluster").titles == ["Start etcd on node1", "Wait until node1 can serve"]
    assert simulated.has_quorum(simulated.raft)
    assert simulated["node3"].disk is disk
