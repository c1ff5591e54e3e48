"""The job of the role kube_apiserver: keep each API server's endpoints and certificates right."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._model.kubernetes.desired_endpoints import desired_endpoints
from ....module_utils._model.members.cluster import client_endpoints
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.kubeadm import place_beside
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import LEFT_OUT, Host, World
from ..clients.apiservers import follow, is_there
from ..clients.control_plane import keep_external
from ..core.guards import require_quorum
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..declaration.job_results import ApiServerTable, ClientEndpoints


def plan(world: World, placement: Placement) -> Plan:
    if world.forecast:
        placement = replace(placement, cluster=world.forecast)
    else:
        require_quorum(world, placement)
    draft = Draft(world, placement.cluster, placement.record)
    present = [server for server in world.servers if server.presence != LEFT_OUT]
    for server in present:
        _check_switch(draft, placement, server)
    follow(draft, placement, [server for server in present if is_there(draft, server)], with_tls=True)
    keep_external(draft, placement, present)
    return draft.plan()


def _check_switch(draft: Draft, placement: Placement, host: Host) -> None:
    server = host.apiserver
    if not server.endpoints or place_beside(host, placement) or host.options.apiserver_switch_cluster:
        return
    endpoints = client_endpoints(draft.cluster)
    if desired_endpoints(server, endpoints=endpoints, cluster_id=draft.cluster.id, member_urls=placement.urls).switches:
        now = f"the cluster {server.cluster_id}" if server.cluster_id else "another cluster, which does not answer,"
        raise Refusal(
            f"{host.name}: The API server uses {now} at {listed(server.endpoints)}, and would no longer see its "
            f"objects on the cluster {draft.cluster.id}. If it is meant to move, set "
            "kube_apiserver_switch_cluster=true. If it has nothing to do with this cluster, set kube_apiserver_group "
            "to another group.",
            code=RefusalCode.DATA_AT_RISK,
            consent="kube_apiserver_switch_cluster",
        )


JOB = Job(plan, on_apiservers=True, result=(ApiServerTable(), ClientEndpoints()))
