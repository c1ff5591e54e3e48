"""state=absent says that a member is gone only if no member may be meant."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.absent_member import require_gone
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Cluster, Member

FIRST = Member("a1b2c3d4e5f60718", "n1", ("https://192.0.2.1:2380",), ("https://192.0.2.1:2379",), healthy=True)
WAITING = Member("b2", peer_urls=("https://192.0.2.9:2380",), is_learner=True)
ALONE = Cluster("c", (FIRST,))


@pytest.mark.parametrize(
    ("member_id", "name", "urls"),
    [
        ("", "N1", []),
        ("", "n1 ", []),
        ("", "n1.example.com", []),
        ("", "192.0.2.1", []),
        ("", FIRST.id, []),
        ("ffff", "n1", []),
        (FIRST.id[:8], "", []),
        ("", "", ["http://192.0.2.1:2380"]),
        ("", "", ["https://192.0.2.1:2379"]),
    ],
)
def test_a_near_miss_is_an_error_that_gives_the_id(member_id, name, urls):
    with pytest.raises(QuorateError, match=f'give id: "{FIRST.id}" alone'):
        require_gone(ALONE, member_id, name, urls)


def test_a_name_alone_says_nothing_while_a_member_has_none():
    growing = Cluster("c", (FIRST, WAITING))
    with pytest.raises(QuorateError, match="has not started"):
        require_gone(growing, "", "n9", [])
    require_gone(growing, "", "n8", ["https://192.0.2.8:2380"])
    require_gone(growing, "ffff", "", [])
    require_gone(ALONE, "", "n10", [])


def test_a_list_without_quorum_proves_nothing():
    with pytest.raises(QuorateError, match="may be out of date"):
        require_gone(Cluster("c", (replace(FIRST, healthy=False),)), "", "n9", [])
