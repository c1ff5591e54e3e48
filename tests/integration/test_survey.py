"""Surveys of real clusters: healthy, broken, locked, and with a stranger on localhost."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.health.survey import survey, untouched, v2_keys
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.membership import (
    register,
    set_peer_urls,
)
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.promotion import promote
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.wire.web import fetch
from ansible_collections.quorate.etcd.plugins.module_utils._model.connection import Connection
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.joining import joiner_settings
from support.local_module import module_runner
from support.scratch_etcd import connection_to, eventually, free_port, leader_of


def by_name(cluster):
    return {member.name: member for member in cluster.members}


@pytest.mark.parametrize("version", ["3.3", "3.4", "3.5"])
def test_a_cluster_from_healthy_to_without_quorum(scratch, version):
    nodes = scratch.cluster(3, version)
    leader = leader_of(nodes)
    one, two = (node for node in nodes if node is not leader)
    agreed = f'"etcdcluster":"{version}.0"'.encode()
    eventually(lambda: agreed in fetch(Connection(), leader.url, "/version").body, "the version to be agreed")
    index = leader.status()["raftIndex"]
    cluster = survey(connection_to(one), alarms=version != "3.3")
    assert leader.status()["raftIndex"] == index
    assert (cluster.leader, cluster.spare_failures, cluster.alarms) == (leader.id, 1, ())
    for node in nodes:
        member = by_name(cluster)[node.name]
        assert (member.id, member.endpoint, member.healthy, member.error) == (node.id, node.url, True, "")
        assert member.version.startswith(version)
        assert min(member.db_size_in_use, member.raft_term, member.raft_applied_index, member.revision) > 0

    with one.frozen():
        cluster = survey(connection_to(one, leader, timeout=0.5))
    assert (cluster.has_quorum, cluster.spare_failures) == (True, 0)
    assert "no answer in time" in by_name(cluster)[one.name].error

    one.kill()
    two.kill()
    cluster = survey(connection_to(one, two, leader, timeout=0.3))
    assert (cluster.has_quorum, cluster.leader) == (False, "")
    assert [member.name for member in cluster.members if member.reachable] == [leader.name]

    leader.kill()
    with pytest.raises(QuorateError, match="connection refused"):
        survey(connection_to(leader))
    leader.start(wait=False)

    def through_the_peer_port():
        try:
            found = survey(connection_to(leader, timeout=0.3), peer_urls=[one.peer_url, leader.peer_url])
        except QuorateError:
            return None
        # etcd lists the members one by one while it replays its log.
        return found if len(found.members) == len(nodes) else None

    restarted = eventually(through_the_peer_port, "the peer port")
    assert (restarted.id, set(by_name(restarted)), restarted.has_quorum) == (cluster.id, set(by_name(cluster)), False)


@pytest.mark.parametrize(("version", "transport"), [("3.4", "gateway"), ("3.5", "gateway"), ("3.5", "etcdctl")])
def test_authentication_does_not_blind_a_survey(scratch, version, transport):
    nodes = scratch.cluster(2, version)
    nodes[0].enable_auth("secret")
    peers = [nodes[0].peer_url]
    for login in ({}, {"user": "root", "password": "wrong"}):
        cluster = survey(connection_to(nodes[0], transport=transport, **login), peer_urls=peers)
        assert len(cluster.healthy_voters) == 2
        assert "root role" in cluster.denied
    nodes[1].kill()
    connection = connection_to(nodes[0], transport=transport, user="root", password="secret", timeout=0.4)
    cluster = survey(connection, peer_urls=peers)
    survivor = by_name(cluster)[nodes[0].name]
    assert (cluster.has_quorum, survivor.reachable) == (False, True)
    assert survivor.version.startswith(version)
    assert survivor.raft_applied_index > 0


def test_a_member_that_advertises_the_wrong_place_is_not_taken_for_the_etcd_there(scratch):
    stranger = scratch.node().start()
    first, second = scratch.node(), scratch.node()
    initial = {"ETCD_INITIAL_CLUSTER": f"{first.name}={first.peer_url},{second.name}={second.peer_url}"}
    first.start(initial | {"ETCD_ADVERTISE_CLIENT_URLS": stranger.url}, wait=False)
    second.start(initial)
    first.wait()
    member = by_name(survey(connection_to(second)))[first.name]
    assert not member.reachable
    assert "another etcd answers there" in member.error
    for endpoints in ([first], [second, first]):
        member = by_name(survey(connection_to(*endpoints)))[first.name]
        assert (member.healthy, member.endpoint) == (True, first.url)


def test_two_default_installations_share_their_ids_and_are_still_told_apart(scratch):
    def default_installation(**settings):
        node = scratch.node()
        localhost = "http://localhost:2380"
        node.start(
            {"ETCD_INITIAL_ADVERTISE_PEER_URLS": localhost, "ETCD_INITIAL_CLUSTER": f"{node.name}={localhost}"}
            | settings
        )
        return node

    stray = default_installation()
    founder, joiner = default_installation(ETCD_ADVERTISE_CLIENT_URLS=stray.url), scratch.node()
    assert founder.id == stray.id
    assert set_peer_urls(connection_to(founder), member_id=founder.id, peer_urls=[founder.peer_url]).changed
    cluster, member, _ = register(connection_to(founder), name=joiner.name, peer_urls=[joiner.peer_url])
    joiner.start(joiner_settings(cluster, member, joiner.name), wait=False)
    promote(connection_to(founder), member_id=member.id)
    assert not by_name(survey(connection_to(joiner)))[founder.name].reachable
    assert len(stray.members()) == 1


@pytest.mark.parametrize("version", ["3.3", "3.4", "3.5"])
def test_anything_stored_makes_a_node_touched(scratch, version):
    node = scratch.node(version).start({"ETCD_ENABLE_V2": "true"})
    connection = connection_to(node)

    def verdict():
        return untouched(connection, node.url)

    assert (verdict(), v2_keys(connection, node.url)) == (True, 0)
    for kind in ("user", "role"):
        node.ctl(kind, "add", "somebody:word" if kind == "user" else "somebody")
        assert verdict() is False
        node.ctl(kind, "delete", "somebody")
    lease = node.ctl("lease", "grant", "600").stdout.split()[1].decode()
    assert verdict() is False
    node.ctl("lease", "revoke", lease)
    for key in ("a", "b"):
        node.http("PUT", f"/v2/keys/service/{key}", "value=1")
    assert (verdict(), v2_keys(connection, node.url)) == (False, 2)
    node.http("DELETE", "/v2/keys/service?recursive=true")
    assert verdict() is True
    node.ctl("put", "key", "value")
    node.ctl("del", "key")
    assert verdict() is False
    node.kill()
    assert (verdict(), v2_keys(connection, node.url)) == (None, None)


def test_etcd_info(scratch, ansible_adhoc):
    etcd_info = module_runner(ansible_adhoc, "etcd_info")
    nodes = scratch.cluster(3)
    leader = leader_of(nodes)
    gone = next(node for node in nodes if node is not leader)
    gone.kill()
    result = etcd_info(endpoints=f"{gone.url}, {leader.url}", check_mode=True)
    assert [result[key] for key in ("changed", "has_quorum", "healthy", "spare_failures")] == [False, True, False, 0]
    assert result["leader"]["name"] == leader.name
    assert result["endpoints"] == sorted(node.url for node in nodes)
    assert [(m["name"], m["healthy"]) for m in result["members"]] == [(node.name, node is not gone) for node in nodes]

    result = etcd_info(endpoints=[leader.peer_url, f"http://127.0.0.1:{free_port()}"], transport="gateway")
    assert result["failed"]
    assert "not a client port" in result["msg"]
    assert "connection refused" in result["msg"]

    leader.enable_auth("hunter2")
    result = etcd_info(endpoints=[leader.url], user="root", password="hunter2")
    assert result["has_quorum"]
    assert "hunter2" not in repr(result)
    assert "authentication failed" in etcd_info(endpoints=[leader.url], user="root", password="hunter3")["msg"]
