"""`maintain` on hosts that also run another cluster, or have another version installed."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Cluster, Member
from ansible_collections.quorate.etcd.plugins.module_utils._model.other_members import OtherMember, outage_refusals
from support.simulation import observation
from support.simulation.building import build
from support.simulation.diagnosis import commands_in
from support.simulation.playbook import play

REBOOT = {"etcd_maintain_reboot": True}


def other(*health, member_id="0"):
    """A member of a cluster whose voters are `up`, `down` or `unknown`."""
    members = (
        Member(str(number), f"events{number}", healthy=state == "up", unknown=state == "unknown", version="3.5.30")
        for number, state in enumerate(health)
    )
    return OtherMember("in events.service", "events", member_id, Cluster("e1", tuple(members)))


@pytest.mark.parametrize(
    ("others", "allow_downtime", "text"),
    [
        ([other("up", "up", "up")], False, ""),
        ([other("down", "up", "up")], False, ""),
        ([other("up", "up", "up", "up", "down")], False, ""),
        ([other("up")], True, ""),
        ([replace(other("up", "up", "up"), installed_version="3.5.33")], False, ""),
        ([other("up", "up")], False, "etcd_allow_downtime=true"),
        ([other("up", "up", "down")], True, "First bring back events2"),
        ([other("up", "up", "unknown")], True, "see the health of events2"),
        ([other("unknown")], True, "see the health of events0"),
        ([other("up", "up", "up"), other("up", "up", "up", member_id="1")], False, "leaves 1 healthy of 3"),
        ([OtherMember("in a container", error="TLS failed.")], True, "keep its quorum: TLS failed. Let"),
        ([replace(other("up", "up", "up"), installed_version="3.6.5")], True, "etcd_service=events"),
    ],
)
def test_whether_a_host_may_go_down(others, allow_downtime, text):
    refusals = " ".join(outage_refusals(others, "own", allow_downtime))
    assert text in refusals and bool(refusals) == bool(text)


def test_a_second_member_of_the_same_cluster_counts_together_with_the_first():
    assert outage_refusals([other("up", "up", "up")], "1", False)


@pytest.mark.parametrize("variables", [REBOOT, {"etcd_maintain_tasks": "/patch.yml"}])
@pytest.mark.parametrize("name", ["node1", "node2", "node3"])
def test_nothing_stops_whichever_host_has_the_other_member(monkeypatch, name, variables):
    alone = observation._node

    def node(machine, options, surveys, details):
        others = (other("up", "up", "down"),) if machine.name == name and "others" in details else ()
        return replace(alone(machine, options, surveys, details), other_members=others)

    monkeypatch.setattr(observation, "_node", node)
    refused = play(build(3), "maintain", **variables)
    assert (refused.end, refused.titles) == ("refused", [])
    assert f"{name}: Another etcd runs here in events.service" in refused.message


def test_a_new_minor_version_on_one_host_stops_maintain_and_its_advice_works():
    simulated = build(3, version="3.4.23")
    simulated["node2"].binary = "3.5.30"
    refused = play(simulated, "maintain", **REBOOT)
    assert (refused.end, refused.titles) == ("refused", []) and "node2: etcd 3.5.30 is installed" in refused.message
    (advice,) = commands_in(refused.message)
    assert advice.run(simulated).end == "done"
    assert play(simulated, "maintain", **REBOOT).end == "done"


def test_voters_that_vote_and_cannot_be_asked_from_here_keep_the_other_clusters_quorum():
    member = other("up", "unknown", "unknown")
    seen_to_vote = replace(member, cluster=replace(member.cluster, voting_unseen=("1", "2")))
    assert not outage_refusals([seen_to_vote], "own", False)
