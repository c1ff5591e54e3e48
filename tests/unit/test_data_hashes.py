"""Whom the members' hashes blame."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.members import data_hashes
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Cluster, Member

# Two hashes on one basis, two on another, and none.
HASHES = {"a": "3.5 0-9/aa", "b": "3.5 0-9/bb", "c": "3.5 0-9/cc", "X": "3.6 0-9/aa", "Y": "3.6 0-9/bb", "-": ""}


def cluster_of(letters, *others):
    return Cluster("c1", (*(Member(str(n), data_hash=HASHES[one]) for n, one in enumerate(letters, 1)), *others))


def ids(members):
    return "".join(member.id for member in members)


@pytest.mark.parametrize(
    ("letters", "agreeing", "differing", "disputed"),
    [
        ("a", "1", "", ""),
        ("aaa", "123", "", ""),
        ("baa", "23", "1", ""),
        ("aa-", "12", "", ""),
        ("abaca", "135", "24", ""),
        ("ab", "", "", "12"),
        ("abc", "", "", "123"),
        ("ab-", "", "", "12"),
        ("aabb", "", "", "1234"),
        ("aab--", "", "", "123"),
        ("a--", "", "", ""),
        ("---", "", "", ""),
        ("aaY", "12", "", ""),
        ("aY", "", "", ""),
        ("aXY", "", "", "23"),
    ],
)
def test_only_a_majority_on_one_basis_blames_a_member(letters, agreeing, differing, disputed):
    cluster = cluster_of(letters)
    verdicts = (data_hashes.agreeing, data_hashes.differing, data_hashes.disputed)
    assert [ids(verdict(cluster)) for verdict in verdicts] == [agreeing, differing, disputed]
    assert data_hashes.all_agree(cluster) == (len(agreeing) == len(letters))


def test_a_learner_decides_nothing():
    cluster = cluster_of("ab", Member("9", is_learner=True, data_hash=HASHES["a"]))
    assert (ids(data_hashes.differing(cluster)), ids(data_hashes.disputed(cluster))) == ("", "12")


def test_a_cluster_with_no_known_member_does_not_agree():
    assert not data_hashes.all_agree(cluster_of(""))
