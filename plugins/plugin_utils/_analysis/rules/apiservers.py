"""What is wrong in how an API server reaches the cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._base.urls import same_urls, valid_urls
from ....module_utils._model.cluster import client_endpoints
from ....module_utils._model.desired_endpoints import needs_update, shares_address, uses_cluster
from ....module_utils._model.findings import ERROR, WARNING, Finding
from .. import pki, trust
from ..advice import Advice, command, run
from ..apiserver_trust import client_faults, lacks_trust
from ..kubeadm import place_beside
from ..placement import HostPlace, Placement, State
from ..wording import listed
from ..world import Host, World
from .kubeadm_config import of_config_map


def of_server(world: World, placement: Placement, host: Host) -> Iterator[Finding]:
    server, cluster, run_cluster = host.apiserver, placement.cluster, run("cluster", world)
    if not host.seen:
        yield Finding(
            WARNING, "pending", host.name, f"This API server {host.absence}.", "Run again with this host included."
        )
    for problem in server.problems:
        yield Finding(ERROR, problem.code, host.name, problem.cause, problem.remedy)
    if not server.path:
        return
    yield from of_config_map(world, placement, host)
    place = place_beside(host, placement)
    if place:
        yield from _of_stacked(world, placement, host, place)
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
    if not peers and uses_cluster(server, cluster_id=cluster.id, member_urls=placement.urls):
        yield from _of_access(world, placement, host)


def _of_stacked(world: World, placement: Placement, host: Host, place: HostPlace) -> Iterator[Finding]:
    """While its member is away, the findings on that member say all there is to do."""
    if place.state is not State.MEMBER or not place.member or not place.member.healthy:
        return
    if host.apiserver.kept_stopped:
        cause = "An interrupted run has stopped kube-apiserver, and has not started it again."
        yield Finding(WARNING, "apiserver-stopped", host.name, cause, *run("cluster", world))
    yield from _of_access(world, placement, host, host.apiserver.endpoints)


def _of_access(world: World, placement: Placement, host: Host, local: Sequence[str] = ()) -> Iterator[Finding]:
    """The endpoints at which a healthy voter does not let this server in."""
    server, bundle = host.apiserver, trust.client_bundle(placement)
    serving = [url for voter in placement.cluster.healthy_voters for url in voter.client_urls]
    serving += local
    refused = {url: cause for url, cause in server.refusals.items() if shares_address([url], serving)}
    secure = bundle and any(url.scheme == "https" for url in valid_urls(serving))
    wrong = client_faults(world, placement, host) if secure else []
    signer = trust.find_signer(bundle, world, placement) if secure else None
    by_hand = f"Replace it, or run {command('cluster', world)} with etcd_ca_cert and etcd_ca_key."
    renewal = run("cluster", world) if signer else Advice(by_hand)
    if refused:
        cause = f"kube-apiserver cannot connect to etcd at {listed(refused)} ({next(iter(refused.values()))})."
        advice = Advice(
            "Check the firewall, and the members' settings that decide which clients they accept, such as "
            "ETCD_CLIENT_CERT_ALLOWED_HOSTNAME and ETCD_CIPHER_SUITES. With authentication on, "
            f"{command('access', world)} gives its certificate a user."
        )
        if wrong:
            cause, advice = f"{cause} Its certificate {listed(wrong)}.", renewal
        elif secure and lacks_trust(placement, host):
            cause, advice = f"{cause} Its CA file does not trust the members.", run("cluster", world)
        # A server that is ready may live on connections that it could not make again.
        shut_out = set(server.endpoints) <= set(server.dead) and (bool(wrong) or not server.sees_quorum)
        yield Finding(ERROR if shut_out else WARNING, "apiserver-locked-out", host.name, cause, *advice)
    elif secure and not wrong and trust.is_due(server.cert_pem, signer, world):
        cause = f"{server.cert_file} expires on {pki.day_of(pki.read_all(server.cert_pem)[0].not_after)}."
        yield Finding(WARNING, "certificate-expiry", host.name, cause, *renewal)
