"""A member that gives no status, and that is restarted while it is asked.

systemd does that at every start timeout to a member that finds no quorum.
"""

import threading

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.health.evidence import Evidence, gather_evidence
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.wire.errors import EtcdError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.wire.web import fetch
from ansible_collections.quorate.etcd.plugins.module_utils._model.connection import Connection
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Member
from support.scratch_etcd import eventually, free_port

CONNECTION = Connection(timeout=2)


@pytest.fixture
def waiting(scratch):
    """One of two members, started alone."""
    node, absent = scratch.node(), scratch.node()
    node.start({"ETCD_INITIAL_CLUSTER": f"{node.name}={node.peer_url},{absent.name}={absent.peer_url}"}, wait=False)
    eventually(lambda: peer_port_answers(node), "the peer port")
    return node


def peer_port_answers(node):
    try:
        return fetch(CONNECTION, node.peer_url, "/version").status == 200
    except EtcdError:
        return False


def evidence_of(node, client_url):
    member = Member(id="1", name=node.name, peer_urls=(node.peer_url,), client_urls=(client_url,))
    return gather_evidence(member, CONNECTION, CONNECTION)


@pytest.mark.parametrize("starts_again", [False, True], ids=["stopped", "restarted"])
def test_a_member_that_exits_while_it_is_asked_is_not_unknown(waiting, starts_again):
    def interrupt():
        waiting.kill()
        if starts_again:
            waiting.start(wait=False)

    interruption = threading.Timer(0.5, interrupt)
    interruption.start()
    evidence = evidence_of(waiting, waiting.url)
    interruption.join()
    assert (evidence.unknown, evidence.quorum) == (False, "")
    if not starts_again:
        assert evidence == Evidence()


def test_a_member_whose_client_port_stays_closed_is_unknown(waiting):
    evidence = evidence_of(waiting, f"http://127.0.0.1:{free_port()}")
    assert evidence.unknown
    assert "its peer port answers" in evidence.remark
