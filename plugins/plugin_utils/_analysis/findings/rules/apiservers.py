"""What is wrong in how an API server reaches the cluster."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .....module_utils._base.urls import same_urls, valid_urls
from .....module_utils._model.findings import ERROR, WARNING, Finding
from .....module_utils._model.kubernetes.desired_endpoints import needs_update, shares_address, uses_cluster
from .....module_utils._model.kubernetes.events_cluster import is_for_events
from .....module_utils._model.members.cluster import client_endpoints
from .....module_utils._model.record import RotationPhase
from ...advice.advice import Advice, command, run
from ...advice.tls_advice import finish_command
from ...core import pki
from ...core.wording import listed
from ...hosts.apiserver_lists import foreign_lists, has_main_clusters_files, own_lists
from ...hosts.kubeadm import place_beside
from ...hosts.placement import Placement, State
from ...hosts.world import Host, World
from ...tls import trust
from ...tls.apiserver_trust import client_faults, lacks_trust
from ...tls.shared_ca import ca_to_move_to
from .apiserver_health import of_outage, of_own_certificates, of_unseen_server
from .control_plane_address import of_control_plane_address
from .kubeadm_config import of_config_map

_RENEW_IN_MAIN_CLUSTER = "Run quorate.etcd.cluster for the cluster in --etcd-servers, which issues that certificate."


def of_server(world: World, placement: Placement, host: Host) -> Iterator[Finding]:
    server = host.apiserver
    if not host.seen:
        yield of_unseen_server(host)
    for problem in server.problems:
        yield Finding(ERROR, problem.code, host.name, problem.cause, problem.remedy)
    yield from of_outage(world, placement, host)
    if not server.path:
        return
    yield from of_own_certificates(world, host)
    yield from of_control_plane_address(placement, host)
    yield from of_config_map(world, placement, host)
    place = place_beside(host, placement)
    if not place:
        yield from _of_endpoints(world, placement, host)
    elif place.state is State.MEMBER and place.member and place.member.healthy:
        # While a stacked member is away, the findings on that member say all there is to do.
        yield from _of_access(world, placement, host, server.endpoints)
    if not server.kept_stopped:
        yield from _of_other_clusters(world, placement, host)


def _of_endpoints(world: World, placement: Placement, host: Host) -> Iterator[Finding]:
    server = host.apiserver
    cluster = placement.cluster
    endpoints = client_endpoints(cluster) or cluster.endpoints
    peer_urls = [url for member in cluster.members for url in member.peer_urls]
    peers = [url for urls in server.endpoint_lists for url in urls if shares_address([url], peer_urls)]
    if peers:
        cause = f"kube-apiserver is given {listed(peers)}, a peer port, where it needs the client port."
        yield Finding(ERROR, "apiserver-peer-port", host.name, cause, *run("cluster", world))
        return
    if not uses_cluster(server, cluster_id=cluster.id, member_urls=placement.urls):
        cause = f"kube-apiserver uses {listed(server.endpoints)}, which is not this cluster."
        fix = f"If it should use this one, run {command('cluster', world, kube_apiserver_switch_cluster='true')}."
        yield Finding(WARNING, "apiserver-other-cluster", host.name, cause, fix)
        return
    if needs_update(server, endpoints=endpoints, cluster_id=cluster.id, member_urls=placement.urls):
        stale = [urls for urls in own_lists(host, placement) if not same_urls(urls, endpoints)]
        cause = "kube-apiserver's process or kubeadm's configuration has stale endpoints."
        if stale:
            cause = f"kube-apiserver has stale endpoints: {listed(stale[0])}, and the voters are {listed(endpoints)}."
        severity = ERROR if _has_no_working_endpoint(host, placement) else WARNING
        yield Finding(severity, "apiserver-stale", host.name, cause, *run("cluster", world))
    yield from _of_access(world, placement, host)


def _has_no_working_endpoint(host: Host, placement: Placement) -> bool:
    """Such a server may still be ready, but only through old connections. It would fail at its next start."""
    return any(host.apiserver.are_all_dead(urls) for urls in own_lists(host, placement))


def _of_access(world: World, placement: Placement, host: Host, local: Sequence[str] = ()) -> Iterator[Finding]:
    """The endpoints at which a healthy voter does not let this server in."""
    server = host.apiserver
    bundle = trust.client_bundle(placement)
    serving = [url for voter in placement.cluster.healthy_voters for url in voter.client_urls]
    serving += local
    refused = {url: cause for url, cause in server.refusals.items() if shares_address([url], serving)}
    secure = bundle and any(url.scheme == "https" for url in valid_urls(serving))
    certificate_faults = client_faults(world, placement, host) if secure else []
    signer = trust.find_signer(bundle, world, placement) if secure else None
    is_override = has_main_clusters_files(host, placement)
    renewal = Advice(f"Replace it, or run {command('cluster', world)} with etcd_ca_cert and etcd_ca_key.")
    if is_override:
        renewal = Advice(_RENEW_IN_MAIN_CLUSTER)
    elif signer:
        renewal = run("cluster", world)
    if refused:
        cause = f"kube-apiserver cannot connect to etcd at {listed(refused)} ({next(iter(refused.values()), '')})."
        advice = Advice(
            "Check the firewall, and the members' settings that decide which clients they accept, such as "
            "ETCD_CLIENT_CERT_ALLOWED_HOSTNAME and ETCD_CIPHER_SUITES. With authentication on, "
            f"{command('access', world)} gives its certificate a user."
        )
        if secure and is_override and _has_another_ca(placement, host):
            cause += (
                " It has one CA file and one client certificate for all its clusters, and this cluster has another CA "
                "than the one in --etcd-servers."
            )
            advice = _to_main_clusters_ca(world, placement)
        elif certificate_faults:
            cause += f" Its certificate {listed(certificate_faults)}."
            advice = renewal
        elif secure and not is_override and lacks_trust(placement, host):
            cause += " Its CA file does not trust the members."
            advice = run("cluster", world)
        severity = ERROR if _has_no_working_endpoint(host, placement) else WARNING
        yield Finding(severity, "apiserver-locked-out", host.name, cause, *advice)
    elif secure and not certificate_faults:
        yield from _of_client_certificate(world, host, signer, renewal)


def _of_client_certificate(world: World, host: Host, signer: trust.Signer | None, renewal: Advice) -> Iterator[Finding]:
    server = host.apiserver
    if trust.is_due(server.cert_pem, signer, world):
        moment = pki.read_all(server.cert_pem)[0].not_after
        cause = f"{server.cert_file} expires on {pki.day_of(moment)}."
        yield Finding(trust.severity_of_expiry(moment, world.now), "certificate-expiry", host.name, cause, *renewal)


def _has_another_ca(placement: Placement, host: Host) -> bool:
    server = host.apiserver
    if server.cert_pem and not pki.issuer_of(server.cert_pem, trust.client_bundle(placement)):
        return True
    return any(not pki.issuer_of(chain, server.ca_pem) for chain in trust.server_chains(placement))


def _to_main_clusters_ca(world: World, placement: Placement) -> Advice:
    """This is no automatic fix, as the second run locks out other clients with certificates from this cluster's CA."""
    finish = finish_command("rotate_ca", world, placement)
    remedy = f"Move this cluster to that CA with {command('rotate_ca', world)}, and then {finish}."
    rotation = placement.record.rotation
    if rotation and rotation.phase in (RotationPhase.TRUSTED, RotationPhase.FINISHING):
        remedy = f"Finish this cluster's rotation with {finish}."
    if not ca_to_move_to(world, placement):
        remedy += " Give each run that CA in etcd_ca_cert and etcd_ca_key."
    return Advice(f"{remedy} Other clients of this cluster then need certificates from that CA too.")


def _of_other_clusters(world: World, placement: Placement, host: Host) -> Iterator[Finding]:
    """The server needs every one of its clusters, so a list in which nothing answers stops it as well."""
    server = host.apiserver
    for urls in foreign_lists(host, placement):
        if not set(urls) <= set(server.refusals):
            continue
        flag = "--etcd-servers" if urls == server.endpoints else "--etcd-servers-overrides"
        cause = f"kube-apiserver cannot connect to etcd at {listed(urls)} in {flag} ({server.refusals[urls[0]]})."
        fix = "Run quorate.etcd.status with that cluster's etcd_service or etcd_group, and follow its advice."
        if urls != server.endpoints and not is_for_events(world.options.service):
            events = command("status", world, etcd_service="etcd-events")
            fix += f" For the service etcd-events on these hosts, that is {events}."
        fix += f" If that cluster no longer exists, correct {flag} in {server.path}."
        yield Finding(ERROR, "apiserver-locked-out", host.name, cause, fix)
