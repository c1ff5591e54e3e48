"""What is wrong in how an API server reaches the cluster."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._base.urls import same_urls
from ....module_utils._model.cluster import client_endpoints
from ....module_utils._model.desired_endpoints import needs_update, shares_address, uses_cluster
from ....module_utils._model.findings import ERROR, WARNING, Finding
from ..advice import command, run
from ..placement import Placement
from ..wording import listed
from ..world import Host, World


def of_server(world: World, placement: Placement, host: Host) -> Iterator[Finding]:
    server, cluster, run_cluster = host.apiserver, placement.cluster, run("cluster", world)
    if not host.seen:
        yield Finding(WARNING, "pending", host.name, f"This API server {host.absence}.", "Run again with it.")
    for problem in server.problems:
        yield Finding(ERROR, problem.code, host.name, problem.cause, problem.remedy)
    if not server.path:
        return
    endpoints = client_endpoints(cluster) or cluster.endpoints
    peer_urls = [url for member in cluster.members for url in member.peer_urls]
    peers = [url for url in server.endpoints if shares_address([url], peer_urls)]
    if peers:
        cause = f"kube-apiserver is given {listed(peers)}, a peer port, where it needs the client port."
        yield Finding(ERROR, "apiserver-peer-port", host.name, cause, *run_cluster)
    elif not uses_cluster(server, cluster_id=cluster.id, member_urls=placement.urls):
        cause = f"kube-apiserver uses {listed(server.endpoints)}, which is not this cluster."
        remedy = f"If it should use this one, run {command('cluster', world, kube_apiserver_switch_cluster='true')}."
        yield Finding(WARNING, "apiserver-other-cluster", host.name, cause, remedy)
    elif needs_update(server, endpoints=endpoints, cluster_id=cluster.id, member_urls=placement.urls):
        stale = listed(server.endpoints)
        cause = f"kube-apiserver has stale endpoints: {stale}, and the voters are {listed(endpoints)}."
        if same_urls(server.endpoints, endpoints):
            cause = "kube-apiserver's process, its overrides or kubeadm's configuration have stale endpoints."
        stranded = set(server.endpoints) <= set(server.dead)
        yield Finding(ERROR if stranded else WARNING, "apiserver-stale", host.name, cause, *run_cluster)
