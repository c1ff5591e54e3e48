"""A member that could not be judged is given up only where etcd_remove names it."""

from support.simulation import building as b
from support.simulation import sickness as s
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import diagnose
from support.simulation.playbook import play


def test_an_unknown_member_behind_nat_has_not_moved():
    simulated = inject_faults(build(3), node3=s.show_the_peer_port)
    behind_nat = simulated["node3"]
    behind_nat.address = "10.0.0.3"
    for settings in (behind_nat.settings, behind_nat.running):
        settings.update(ETCD_LISTEN_PEER_URLS="http://0.0.0.0:2380", ETCD_LISTEN_CLIENT_URLS="http://0.0.0.0:2379")
    assert diagnose(simulated).codes == ["health-unknown"]
    assert not play(simulated, "replace", named=["node3"], etcd_replace="node3").titles


def test_an_unknown_learner_is_not_replaced():
    simulated = inject_faults(inject_faults(build(4), node4=b.demote), node4=s.show_the_peer_port)
    result = play(simulated, "replace", named=["node4"], etcd_replace="node4")
    assert (result.end, result.titles) == ("refused", [])
    assert "The health of the member node4 is not known" in result.message


def test_an_unknown_member_is_removed_where_it_is_named():
    simulated = inject_faults(build(3), node3=s.show_the_peer_port)
    assert play(simulated, "remove", named=["node3"], etcd_remove="node3").end == "done"
    assert len(simulated.raft.voters) == 2
