"""The order of a fleet's clusters, whose an API server is, and which deletions `inspect` prints."""

import json
from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.inspection.space import GroupSpace, Space
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.apiserver import ApiServer
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import Data, Network, Node
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.fleet.apiservers import belongs_elsewhere
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.fleet.overview import worst_first
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.placement import place_hosts
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import UNREACHABLE, Host
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inspection.space_verdict import space_verdicts
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.report.cluster_report import ClusterReport
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS
from support.simulation.building import build
from support.simulation.observation import observe


def report(group, healthy=3, down=0, errors=(), warnings=()):
    findings = [{"code": code, "severity": "error", "ignored": False} for code in errors]
    findings += [{"code": code, "severity": "warning", "ignored": False} for code in warnings]
    spare = healthy - (healthy + down) // 2 - 1
    members = [{"health": "healthy"}] * healthy + [{"health": "down"}] * down
    data = {"members": members, "quorum": "yes" if spare >= 0 else "no", "spare_failures": spare, "findings": findings}
    return ClusterReport(group, result=json.dumps({**data, "undone": []}))


def test_the_order_from_the_worst_to_the_best():
    reports = [
        report("no member can start", healthy=0, errors=["no-quorum"]),
        ClusterReport("out of reach", reasons=("It does not answer.",)),
        report("one failure from the end", healthy=2, down=1, errors=["member-down"]),
        report("two failures from the end", healthy=4, down=1, errors=["member-down", "quota"]),
        report("whole with an error", errors=["backup-stale"]),
        report("two warnings", healthy=5, warnings=["no-backup", "plain-http"]),
        report("one warning", healthy=1, warnings=["no-backup"]),
        report("well"),
    ]
    assert worst_first(reversed(reports)) == reports


def test_the_jobs_that_serve_a_fleet_take_no_lock():
    locks = {name: job.locks for name, job in JOBS.items() if job.serves_fleet}
    assert locks == {"status": False, "backup": False, "inspect": False}


@pytest.mark.parametrize(
    ("server", "is_the_others"),
    [
        (Host("api", apiserver=ApiServer(cluster_id="b")), True),
        (Host("api", apiserver=ApiServer(cluster_id="b", override_cluster_ids=("a",))), False),
        (Host("api", apiserver=ApiServer(cluster_id="c")), False),
        (Host("api", apiserver=ApiServer(endpoints=("https://192.0.2.2:2379",))), True),
        (Host("b1", apiserver=ApiServer(endpoints=("https://127.0.0.1:2379",))), True),
        (Host("b1", UNREACHABLE), True),
        (Host("a1", UNREACHABLE), False),
        (Host("api", UNREACHABLE), False),
    ],
)
def test_a_shared_groups_server_is_left_to_the_cluster_that_it_uses(server, is_the_others):
    def member(name, address):
        return Host(f"{name}1", node=Node(Network(addresses=(address,)), data=Data(cluster_id=name)))

    assert belongs_elsewhere(server, [member("a", "192.0.2.1")], [[member("b", "192.0.2.2")]]) == is_the_others


@pytest.mark.parametrize(
    ("prefix", "servers", "is_compacted", "is_printed"),
    [
        ("/jobs/", 0, False, True),
        ("/registry/pods/", 0, False, False),
        ("/kubernetes.io/", 1, False, False),
        ("/kubernetes.io/", 0, True, False),
        (r"/a\xff/", 0, False, False),
    ],
)
def test_no_deletion_is_printed_for_what_may_be_kubernetes_data(prefix, servers, is_compacted, is_printed):
    world = observe(build(3, servers=servers), "inspect", {})
    hosts = (replace(host, node=replace(host.node, is_compacted_by_kubernetes=is_compacted)) for host in world.hosts)
    world = replace(world, hosts=tuple(hosts))
    space = Space(live_values=10**8, keys=9, prefixes=(GroupSpace(prefix, 9, 10**8, 0),))
    (verdict,) = space_verdicts(world, place_hosts(world), world.hosts[0], space)
    assert ("del --prefix" in verdict.remedy) == is_printed
