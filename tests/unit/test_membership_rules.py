"""The pure rules of membership: matching, quorum, joining and waste."""

import itertools

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.promotion import promotion_warnings
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Cluster, Member
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.defrag import worth_defragmenting
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.joining import (
    checked_name,
    checked_peer_urls,
    join_refusal,
    joiner_settings,
    registered,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.match import find_member
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.quorum import removal_refusal, restart_refusal


def peer(number):
    return f"http://192.0.2.{number}:2380"


def member(number, **fields):
    usual = {
        "name": f"node{number}",
        "peer_urls": (peer(number),),
        "client_urls": (f"http://192.0.2.{number}:2379",),
        "healthy": True,
        "reachable": True,
        "version": "3.5.30",
    }
    return Member(f"a{number}", **usual | fields)


def dead(number, **fields):
    return member(number, healthy=False, reachable=False, error="connection refused", **fields)


def cluster(*members):
    return Cluster("c1", members)


class TestMatching:
    @pytest.mark.parametrize(
        "criteria",
        [{"name": "node1"}, {"name": "node"}, {"name": "NODE10"}, {"id": "a1"}, {"peer_urls": [peer(2)]}, {}],
    )
    def test_a_part_selects_nobody(self, criteria):
        assert find_member([member(10), member(21), dead(3, name="")], **criteria) is None

    @pytest.mark.parametrize("members", list(itertools.permutations([member(1), member(10), member(2), member(21)], 4)))
    def test_the_whole_selects_that_member_in_any_order(self, members):
        assert find_member(members, name="node1").id == "a1"
        assert find_member(members, peer_urls=[peer(2)]).id == "a2"

    def test_spelling_does_not_matter(self):
        members = [member(1, peer_urls=("https://[2001:db8::1]:2380", "https://One.example:2380"))]
        assert find_member(members, peer_urls=["https://[2001:DB8:0::1]:2380/"])
        assert find_member(members, peer_urls=["https://one.example:2380"])
        assert find_member(members, id="0x00A1")
        assert not find_member(members, peer_urls=["https://one.example:238"])

    @pytest.mark.parametrize(
        "criteria",
        [
            {"name": "twin"},
            {"name": "node3", "peer_urls": [peer(1)]},
            {"peer_urls": [peer(1), peer(3)]},
            {"id": "a1", "name": "node3"},
        ],
    )
    def test_ambiguity_is_an_error(self, criteria):
        with pytest.raises(QuorateError, match="More than one member"):
            find_member([member(1, name="twin"), member(2, name="twin"), member(3)], **criteria)

    def test_an_id_or_url_tells_twins_apart(self):
        twins = [member(1, name="twin"), member(2, name="twin")]
        assert find_member(twins, name="twin", id="a2") == find_member(twins, name="twin", peer_urls=[peer(2)])

    def test_a_gone_id_never_selects_the_successor(self):
        assert find_member([member(1)], id="dead", name="node1", peer_urls=[peer(1)]) is None

    def test_a_decimal_id_is_refused(self):
        with pytest.raises(QuorateError, match="hexadecimal"):
            find_member([member(1)], id="10276657743932975437")


class TestQuorum:
    @pytest.mark.parametrize(
        ("healthy", "down", "may_remove_live", "may_restart_live"),
        [
            (1, 0, False, False),
            (2, 0, True, False),
            (3, 0, True, True),
            (2, 1, False, False),
            (3, 1, True, False),
            (4, 1, True, True),
            (3, 2, False, False),
        ],
    )
    def test_counts_the_healthy_voters_that_remain(self, healthy, down, may_remove_live, may_restart_live):
        learner = member(99, is_learner=True)
        now = cluster(*map(member, range(healthy)), *map(dead, range(50, 50 + down)), learner)
        assert (not removal_refusal(now, member(0))) == may_remove_live
        assert (not restart_refusal(now, member(0))) == may_restart_live
        for spare in now.members[healthy:]:
            assert removal_refusal(now, spare) == restart_refusal(now, spare) == ""

    def test_refusals_name_the_way_forward(self):
        assert "node3 (connection refused)" in removal_refusal(cluster(member(1), member(2), dead(3)), member(1))
        assert "last voter" in removal_refusal(cluster(member(1)), member(1))
        assert "allow_downtime" in restart_refusal(cluster(member(1), member(2)), member(1))

    def test_without_quorum_nothing_is_removed_and_only_a_silent_member_restarts(self):
        waiting = member(1, healthy=False)
        now = cluster(waiting, dead(2), dead(3))
        assert "no quorum" in removal_refusal(now, dead(2))
        assert "no quorum" in restart_refusal(now, waiting)
        assert restart_refusal(now, dead(2)) == ""

    def test_a_voter_that_only_this_host_cannot_see_is_not_spare(self):
        assert restart_refusal(cluster(member(1), dead(2), dead(3)), dead(2))


class TestJoining:
    def refusal(self, now, url="http://192.0.2.9:2380", learner=True, allow_downtime=False):
        return join_refusal(now, "node9", [url], learner=learner, allow_downtime=allow_downtime)

    def test_an_entry_is_found_by_peer_url(self):
        now = cluster(member(1), dead(2, name=""))
        assert registered(now, "node2", [peer(2)]).id == "a2"
        assert registered(now, "node3", [peer(3)]) is None

    @pytest.mark.parametrize(
        ("name", "urls", "cause"),
        [
            ("node1", [peer(3)], "already named node1"),
            ("node1", [peer(2)], "already named node1"),
            ("node3", [peer(1)], "node1 already has the peer URL"),
            ("node2", [peer(2), peer(3)], "registered with the peer URLs"),
        ],
    )
    def test_an_entry_that_fits_in_part_is_an_error(self, name, urls, cause):
        with pytest.raises(QuorateError, match=cause):
            registered(cluster(member(1), dead(2, name="")), name, urls)

    def test_refusals(self):
        assert self.refusal(cluster(member(1))) == ""
        assert "never started" in self.refusal(cluster(member(1), dead(2, name="", is_learner=True)))
        assert "node2 is still a learner" in self.refusal(cluster(member(1), member(2, is_learner=True)))
        assert "client URL of node1" in self.refusal(cluster(member(1)), "http://192.0.2.1:2379")
        assert "real address" in self.refusal(cluster(member(1, peer_urls=("http://localhost:2380",))))
        assert "3.3 has none" in self.refusal(cluster(member(1), member(2, version="3.3.15")))

    def test_a_voter_that_costs_quorum_needs_permission(self):
        assert "allow_downtime" in self.refusal(cluster(member(1)), learner=False)
        assert self.refusal(cluster(member(1)), learner=False, allow_downtime=True) == ""
        assert self.refusal(cluster(member(1), member(2)), learner=False) == ""
        assert "remove node3" in self.refusal(cluster(member(1), member(2), dead(3)), learner=False)

    @pytest.mark.parametrize("name", ["", "a,b", "a=b", "a b", "a\n"])
    def test_a_name_that_would_break_the_list_is_refused(self, name):
        with pytest.raises(QuorateError, match="cannot be a member's name"):
            checked_name(name)

    @pytest.mark.parametrize("urls", [[], ["192.0.2.1:2380"], ["http://0.0.0.0:2380"], ["http://192.0.2.1"]])
    def test_unusable_peer_urls_are_refused(self, urls):
        with pytest.raises(QuorateError, match="URL"):
            checked_peer_urls(urls)

    def test_settings_give_every_member_a_name_of_its_own(self):
        joiner = dead(4, name="", peer_urls=(peer(4), peer(5)))
        settings = joiner_settings(cluster(member(1), member(2, name="node1"), dead(3, name=""), joiner), joiner, "new")
        assert settings == {
            "ETCD_NAME": "new",
            "ETCD_INITIAL_CLUSTER": (
                f"member-a2={peer(2)},member-a3={peer(3)},new={peer(4)},new={peer(5)},node1={peer(1)}"
            ),
            "ETCD_INITIAL_CLUSTER_STATE": "existing",
            "ETCD_INITIAL_ADVERTISE_PEER_URLS": f"{peer(4)},{peer(5)}",
        }

    @pytest.mark.parametrize(
        ("version", "warned"),
        [("3.4.23", False), ("3.5.0", False), ("3.5.1", True), ("3.5.19", True), ("3.5.20", False)],
    )
    def test_versions_that_forget_a_promotion(self, version, warned):
        assert bool(promotion_warnings(cluster(member(1), member(2, version=version)))) == warned


@pytest.mark.parametrize(
    ("fields", "worth"),
    [
        ({"db_size": 1000, "db_size_in_use": 800}, True),
        ({"db_size": 1000, "db_size_in_use": 801}, False),
        ({"db_size": 100, "db_size_in_use": 1}, False),
        ({"db_size": 1000, "db_size_in_use": 0}, True),
        ({"db_size": 1000, "db_size_in_use": 1, "is_learner": True}, False),
    ],
)
def test_waste_must_reach_both_limits(fields, worth):
    assert worth_defragmenting(member(1, **fields), min_percent=20, min_bytes=100) == worth
