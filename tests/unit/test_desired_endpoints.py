"""Which lists follow the cluster."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.apiserver import ApiServer
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.desired_endpoints import (
    desired_endpoints,
    needs_update,
    uses_cluster,
)
from hypothesis import given
from hypothesis import strategies as st

A, B, C, BALANCER = (f"http://192.0.2.{number}:2379" for number in (1, 2, 3, 9))
LOCAL, PEER, NAME = "http://127.0.0.1:2379", "http://192.0.2.1:2380", "http://a.example:2379"
CLUSTER = {"cluster_id": "c1", "member_urls": [A, B, C, "http://localhost:2380"]}


def server(*endpoints, cluster_id="c1", **more):
    return ApiServer("/manifest", "static_pod", endpoints, cluster_id=cluster_id, **more)


@pytest.mark.parametrize(
    ("seen", "after", "uses"),
    [
        (server(A), (A, B), True),
        (server(B, A + "/"), (B, A + "/"), True),
        (server(C, cluster_id=""), (A, B), True),
        (server(PEER, cluster_id=""), (A, B), True),
        (server(PEER, dead=(PEER,)), (A, B), True),
        (server("192.0.2.1:2379", cluster_id=""), (A, B), True),
        (server(LOCAL), (LOCAL,), True),
        (server(BALANCER), (BALANCER,), True),
        (server("unix:///kine.sock", cluster_id=""), ("unix:///kine.sock",), False),
        (server(LOCAL, C), (LOCAL, A, B), True),
        (server(LOCAL, C, dead=(LOCAL,)), (A, B), True),
        (server(NAME, aliases={NAME: A}), (NAME, B), True),
        (server(A, cluster_id="c2"), (A, B), False),
        (server(BALANCER, cluster_id=""), (A, B), False),
        (server("http://192.0.2.1:2381", cluster_id=""), (A, B), False),
    ],
)
def test_main_list(seen, after, uses):
    assert desired_endpoints(seen, endpoints=[A, B], **CLUSTER).endpoints == after
    assert needs_update(seen, endpoints=[A, B], **CLUSTER) == (after != seen.endpoints)
    assert uses_cluster(seen, **CLUSTER) == uses


def test_the_events_cluster_owns_only_its_override():
    seen = server(BALANCER, cluster_id="c2", overrides=((A,), (C,)), override_cluster_ids=("c1", "c3"))
    goal = desired_endpoints(seen, endpoints=[A, B], switch=True, **CLUSTER)
    assert (goal.endpoints, goal.overrides, goal.switches) == ((BALANCER,), ((A, B), (C,)), False)


def test_unfinished_work_needs_an_update():
    assert needs_update(server(A, restart_owed=True), endpoints=[A], **CLUSTER)
    assert needs_update(server(A, kubeadm_stale=True), endpoints=[A], **CLUSTER)
    assert not needs_update(server(BALANCER, kubeadm_stale=True), endpoints=[A], **CLUSTER)
    assert not needs_update(ApiServer(), endpoints=[A], **CLUSTER)


LISTS = st.lists(st.sampled_from([A, B, C, BALANCER, LOCAL, PEER]), min_size=1, unique=True).map(tuple)


@given(LISTS, st.lists(LISTS, max_size=2), st.lists(st.sampled_from([A, B, C]), min_size=1, unique=True), st.booleans())
def test_one_update_is_enough(urls, overrides, endpoints, answers):
    seen = server(*urls, cluster_id="c1" if answers else "", overrides=tuple(overrides))
    goal = desired_endpoints(seen, endpoints=endpoints, **CLUSTER)
    done = replace(seen, endpoints=goal.endpoints, overrides=goal.overrides)
    assert not needs_update(done, endpoints=endpoints, **CLUSTER)
