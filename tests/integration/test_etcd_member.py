"""Membership changes on real clusters, through the module and through the functions that the roles call."""

import dataclasses
import itertools
import json

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.connect import connect
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.health.survey import survey
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.member_state import ensure_member
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.membership import (
    hand_over,
    register,
    remove,
    set_peer_urls,
    wait_caught_up,
)
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.promotion import promote
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.wire.errors import EtcdError
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Alarm
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.joining import joiner_settings
from support.local_module import module_runner
from support.scratch_etcd import connection_to, free_port, leader_of
from support.tcp_relay import Relay


@pytest.fixture
def etcd_member(ansible_adhoc):
    return module_runner(ansible_adhoc, "etcd_member")


def roles(node):
    return {entry.get("name", ""): "learner" if entry.get("isLearner") else "voter" for entry in node.members()}


def named(node):
    return {"name": node.name, "peer_urls": [node.peer_url]}


def join(connection, node, **options):
    cluster, member, _ = register(connection, **named(node), **options)
    node.start(joiner_settings(cluster, member, node.name), wait=False)
    return member


def test_the_module_takes_a_member_from_nothing_to_voter_and_out_again(scratch, etcd_member):
    first, second = scratch.node("3.5.16").start({"ETCD_STRICT_RECONFIG_CHECK": "false"}), scratch.node("3.5.16")
    task = {"endpoints": [first.url], **named(second)}

    planned = etcd_member(**task, check_mode=True)
    assert (planned["changed"], roles(first)) == (True, {first.name: "voter"})
    added = etcd_member(**task)
    assert (added["changed"], added["member"]["is_learner"], added["member"]["started"]) == (True, True, False)
    assert (added["settings"], added["diff"]) == (planned["settings"], planned["diff"])
    assert f"(unstarted) learner {second.peer_url}" in added["diff"][0]["after"]
    assert "still a learner" in str(added["warnings"])

    second.start(added["settings"])
    promoted = etcd_member(**task)
    assert (promoted["changed"], roles(first)) == (True, {first.name: "voter", second.name: "voter"})
    assert "3.5.32" in str(promoted["warnings"])
    index = first.status()["raftIndex"]
    assert not etcd_member(**task, state="voter")["changed"]
    assert first.status()["raftIndex"] == index

    assert etcd_member(**task, state="absent", check_mode=True)["changed"]
    assert len(roles(first)) == 2
    removed = etcd_member(endpoints=[first.url], id=promoted["member"]["id"], state="absent")
    assert (removed["changed"], [member["name"] for member in removed["members"]]) == (True, [first.name])
    last = etcd_member(endpoints=[first.url], name=first.name, state="absent")
    assert last["failed"]
    assert "last voter" in last["msg"]


@pytest.mark.parametrize("version", ["3.4", pytest.param("3.5", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_growing_and_shrinking_ride_out_the_health_window(scratch, version):
    nodes = [scratch.node(version) for _ in range(3)]
    connection = connection_to(nodes[0].start())
    nodes[0].put("key", b"value")
    for node in nodes[1:]:
        assert promote(connection, member_id=join(connection, node).id).changed
        assert node.ctl("get", "key", "--print-value-only").stdout == b"value\n"
    assert "rejecting member add" in nodes[0].log() or "not healthy for reconfigure" in nodes[0].log()
    assert leader_of(nodes) is nodes[0]

    # The only endpoint is the leader, and it is the one to go.
    outcome = ensure_member(connection, state="absent", name=nodes[0].name)
    assert [note.split()[0] for note in outcome.notes] == ["Moved", "Removed"]
    assert set(roles(nodes[1])) == {nodes[1].name, nodes[2].name}
    assert not ensure_member(connection_to(*nodes), state="absent", name=nodes[0].name).changed


def test_3_3_joins_a_voter_only_with_permission(scratch):
    first, second = scratch.node("3.3").start(), scratch.node("3.3")
    connection = connection_to(first, timeout=0.5)
    for state, cause in (("present", "allow_downtime"), ("learner", "3.3 has none")):
        with pytest.raises(QuorateError, match=cause):
            ensure_member(connection, state=state, **named(second))
    assert len(first.members()) == 1
    added = ensure_member(connection, **named(second), allow_downtime=True)
    assert "Start it now" in added.warnings[0]

    # Quorum is gone until the joiner starts, and a rerun must still hand out its settings.
    again = ensure_member(connection, **named(second))
    assert (again.changed, again.values["settings"]) == (False, added.values["settings"])
    with pytest.raises(QuorateError, match="no quorum"):
        remove(connection, member_id=added.values["member"]["id"])
    second.start(added.values["settings"], wait=False)
    assert ensure_member(connection, state="voter", **named(second)).values["member"]["healthy"]
    assert first.put("key", b"value")


def test_with_one_of_three_dead_only_the_dead_one_may_go(scratch):
    nodes = scratch.cluster(3, "3.4")
    leader = leader_of(nodes)
    gone, other = (node for node in nodes if node is not leader)
    connection, gone_id = connection_to(gone, leader), gone.id
    gone.kill()
    with pytest.raises(QuorateError, match=f"First bring back or remove {gone.name}"):
        remove(connection, member_id=other.id)
    with pytest.raises(QuorateError, match=f"unhealthy cluster. First bring back or remove {gone.name}"):
        register(connection, **named(scratch.node()), wait=0.2)
    with pytest.raises(QuorateError, match="listen at its new peer URL first"):
        set_peer_urls(connection, member_id=other.id, peer_urls=[f"http://127.0.0.1:{free_port()}"])
    with pytest.raises(QuorateError, match=f"{gone.name} is not healthy"):
        wait_caught_up(connection, member_id=gone_id, cluster_id="", wait=0.2)

    assert not hand_over(connection, member_id=other.id).changed
    assert hand_over(connection, member_id=leader.id).changed
    assert leader_of([leader, other]) is other

    leader.fill(1)
    gone.start(wait=False)
    cluster = wait_caught_up(connection, member_id=gone_id, cluster_id="", wait=30)
    assert cluster.member(gone_id).revision == 5
    gone.kill()
    assert remove(connection, member_id=gone_id).changed
    assert not remove(connection, member_id=gone_id).changed


def test_a_corrupt_member_can_be_removed_although_etcd_serves_no_reads(scratch):
    nodes = scratch.cluster(3, settings={"ETCD_STRICT_RECONFIG_CHECK": "false"})
    connection, corrupt = connection_to(*nodes), nodes[2].id
    alarm = {"action": "ACTIVATE", "alarm": "CORRUPT", "memberID": str(int(corrupt, 16))}
    assert nodes[0].http("POST", "/v3/maintenance/alarm", json.dumps(alarm)) == 200
    cluster = survey(connection)
    assert cluster.alarms == (Alarm(corrupt, "CORRUPT"),)
    assert {voter.name for voter in cluster.healthy_voters} == {nodes[0].name, nodes[1].name}
    etcdctl = connect(dataclasses.replace(connection, transport="etcdctl"), nodes[0].url)
    with pytest.raises(EtcdError, match="only disarm all alarms"):
        etcdctl.disarm(Alarm(corrupt, "NOSPACE"))
    assert remove(connection, member_id=corrupt).changed


def test_wrong_wishes_change_nothing(scratch):
    first, learner, other = scratch.node().start(), scratch.node(), scratch.node()
    connection = connection_to(first)
    _, member, _ = register(connection, **named(learner))
    before = first.members()
    wishes = [
        ({}, "No member was given"),
        ({"name": other.name}, "give name and peer_urls"),
        ({"name": first.name, "peer_urls": [other.peer_url]}, "already named"),
        ({"name": other.name, "peer_urls": [first.peer_url]}, "already has the peer URL"),
        (named(other), "has never started"),
        ({**named(other), "cluster_id": "abc"}, "not abc"),
        ({"member_id": member.id, "peer_urls": [other.peer_url]}, "Remove it and add it again"),
        ({"state": "absent", "name": first.name, "peer_urls": [other.peer_url]}, "fits only a part"),
    ]
    for (wish, cause), check_mode in itertools.product(wishes, (False, True)):
        with pytest.raises(QuorateError, match=cause):
            ensure_member(connection, **wish, check_mode=check_mode)
    assert first.members() == before
    assert register(connection, **named(learner))[1:] == (member, False)
    assert ensure_member(connection, state="absent", peer_urls=[learner.peer_url]).changed


def test_a_voters_peer_urls_are_changed_by_its_id(scratch):
    node, url = scratch.node().start(), f"http://127.0.0.1:{free_port()}"
    wish = {"member_id": node.id, "peer_urls": [url]}
    assert ensure_member(connection_to(node), **wish, check_mode=True).changed
    assert node.members()[0]["peerURLs"] == [node.peer_url]
    assert [ensure_member(connection_to(node), **wish).changed for _ in range(2)] == [True, False]
    assert node.members()[0]["peerURLs"] == [url]


def test_promotion_tells_why_a_learner_is_not_ready(scratch):
    first, second = scratch.node("3.4").start(), scratch.node("3.4")
    connection = connection_to(first, timeout=0.3)
    cluster, member, _ = register(connection, **named(second))
    with pytest.raises(QuorateError, match="has never started"):
        promote(connection, member_id=member.id, start_wait=0.2)

    def died():
        raise QuorateError("its unit has failed")

    with pytest.raises(QuorateError, match="its unit has failed"):
        promote(connection, member_id=member.id, alive=died)

    second.start(joiner_settings(cluster, member, second.name))
    second.kill()
    with pytest.raises(QuorateError, match="has started, but has not served"):
        promote(connection, member_id=member.id, stall_wait=0.2)
    assert roles(first)[second.name] == "learner"

    polls = itertools.count()

    def progress():
        """Changes on every poll, for far longer than the learner may stall."""
        if (poll := next(polls)) == 15:
            second.start(wait=False)
        return poll

    assert promote(connection, member_id=member.id, stall_wait=0.2, progress=progress).changed


@pytest.mark.parametrize("version", ["3.5", pytest.param("3.4", marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_learner_that_receives_a_slow_snapshot_is_waited_for(scratch, version):
    first, second = scratch.node(version).start({"ETCD_SNAPSHOT_COUNT": "5"}), scratch.node(version)
    first.fill(8)
    first.kill()
    first.start()  # Its log now begins at its last snapshot, so a joiner needs the whole database.
    connection = connection_to(first, timeout=0.3)
    with Relay(second.peer_port, bytes_per_second=2 * 2**20) as relay:
        cluster, member, _ = register(connection, name=second.name, peer_urls=[relay.url])
        second.start(joiner_settings(cluster, member, second.name), wait=False)
        assert promote(connection, member_id=member.id, start_wait=2, stall_wait=2).changed
        assert second.status()["dbSize"] > 8 * 2**20


def test_every_change_survives_a_lost_reply(scratch):
    first, second = scratch.node().start({"ETCD_STRICT_RECONFIG_CHECK": "false"}), scratch.node()
    with Relay(first.client_port) as relay:
        connection = dataclasses.replace(connection_to(first), endpoints=(relay.url,))
        relay.lose_reply(b"member/add", lambda: len(roles(first)) == 2)
        cluster, member, ours = register(connection, **named(second))
        assert ours
        second.start(joiner_settings(cluster, member, second.name), wait=False)
        relay.lose_reply(b"member/promote", lambda: "learner" not in roles(first).values())
        assert promote(connection, member_id=member.id).changed
        relay.lose_reply(b"member/remove", lambda: len(roles(first)) == 1)
        assert remove(connection, member_id=member.id).changed
    assert relay.lost_replies == 3
    assert [relay.heard.count(call) for call in (b"member/add", b"member/remove")] == [1, 1]
