"""Steps that keep the API servers' endpoints and certificates right, one server at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._base.urls import schemes_of, split_list, valid_urls
from ...module_utils._model.cluster import client_endpoints
from ...module_utils._model.desired_endpoints import address, desired_endpoints, needs_update, uses_cluster
from ...module_utils._model.operations.apiserver import AwaitApiServer, SwapInClientCertificate, UpdateApiServer
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.controller import CertificateRequest, IssueCertificates
from ...module_utils._model.operations.tls import LetServiceRead, WriteCertificates
from ...module_utils._model.setup import in_force
from ...module_utils._model.tls_files import TlsFiles
from .._analysis import pki, trust
from .._analysis.apiserver_lists import has_main_clusters_files
from .._analysis.apiserver_trust import client_faults, is_plain, lacks_trust, staying_cas
from .._analysis.kubeadm import place_beside
from .._analysis.placement import PlacedMember, Placement
from .._analysis.refusal import Refusal
from .._analysis.setups import is_stacked
from .._analysis.shared_ca import cas_of_other_clusters
from .._analysis.wording import counted, listed
from .._analysis.world import LEFT_OUT, Host, World
from . import signing
from .steps import Draft

# Files of our own, as a server's present CA file may be Kubernetes' own too. kubeadm's pod mounts this folder's parent.
FOLDER = "/etc/kubernetes/pki/quorate-etcd"
CLIENT_NAME = "kube-apiserver-etcd-client"


def using(draft: Draft, placement: Placement) -> list[Host]:
    """The API servers that use this cluster."""
    return [server for server in draft.world.servers if is_there(draft, server) and uses(server, placement)]


def uses(server: Host, placement: Placement) -> bool:
    if place_beside(server, placement):
        return server.apiserver.cluster_id in ("", placement.cluster.id)
    return uses_cluster(server.apiserver, cluster_id=placement.cluster.id, member_urls=placement.urls)


def give_all_endpoints(draft: Draft, placement: Placement, resting: Sequence[PlacedMember]) -> None:
    """Before members rest in turn, give all the voters to a server that has one working endpoint only."""
    # With fewer voters a rest pauses the whole cluster, and another endpoint would not help.
    if len(draft.cluster.voters) < 3 or not any(placed.member.reachable for placed in resting):
        return
    live = [server for server in draft.world.servers if server.apiserver.running and uses(server, placement)]
    # Those beside stacked members take turns as well, so one of several is always ready.
    others = [server for server in live if len(live) == 1 or not place_beside(server, placement)]
    follow(draft, placement, [server for server in others if _hangs_on_one(server)])
    for server in others:
        if any(is_tied(server, placed) for placed in resting):
            draft.warn(
                f"{server.name}: This API server uses only the etcd on its own host, so it is unavailable while that "
                "etcd is down."
            )


def await_server_beside(draft: Draft, placement: Placement, placed: PlacedMember) -> None:
    """After a stacked member's turn. The next one's would otherwise leave two API servers out at once."""
    for server in draft.world.servers if is_stacked(placed.host) else ():
        if is_tied(server, placed) and placement.cluster.id in server.apiserver.sees_quorum:
            waiting = AwaitApiServer(server.options.apiserver_config_file, server.options.apiserver_timeout)
            draft.add("Wait until the API server on {hosts} is ready again", [(placed.host, [waiting])])


def is_tied(server: Host, placed: PlacedMember) -> bool:
    """Whether it has only this member's loopback address, which counts as a choice and so is never replaced."""
    listening = in_force(placed.host.node.setup).get("ETCD_LISTEN_CLIENT_URLS", "http://localhost:2379")
    ports = {url.port for url in valid_urls(split_list(listening)) if url.is_loopback or url.is_wildcard}
    urls = [address(endpoint) for endpoint in server.apiserver.endpoints]
    local = bool(urls) and all(url and url.is_loopback and url.port in ports for url in urls)
    return local and server.name == placed.host.name and server.apiserver.running and placed.member.reachable


def is_there(draft: Draft, server: Host) -> bool:
    if not server.seen:
        draft.warn(
            f"{server.name}: This API server {server.absence}, so its update is pending. Run again with this host "
            "included."
        )
    elif not server.apiserver.path:
        causes = " ".join(f"{problem.cause} {problem.remedy}" for problem in server.apiserver.problems)
        if causes:
            raise Refusal(f"{server.name}: {causes}")
        draft.warn(f"{server.name}: No kube-apiserver was found. If there is one, set kube_apiserver_config_file.")
    return server.seen and bool(server.apiserver.path)


def follow(
    draft: Draft,
    placement: Placement,
    servers: Sequence[Host],
    *,
    endpoints: Sequence[str] = (),
    with_tls: bool = False,
    stopped: bool = False,
    leave_loopback: bool = False,
) -> None:
    """Point these servers at the voters. Those that are down go first: restarting them costs nothing.

    Servers that a restore has `stopped` get their files edited alone, whichever cluster they used before.
    One beside a stacked member keeps its loopback address, unless it is to `leave_loopback`.
    """
    voters = tuple(endpoints or client_endpoints(draft.cluster) or draft.cluster.endpoints)
    cluster_id, member_urls = draft.cluster.id, placement.urls
    for host in sorted(servers, key=lambda host: host.apiserver.running):
        server, place = host.apiserver, place_beside(host, placement)
        stays_local = place and not leave_loopback
        if stays_local and not (place and place.member and place.member.healthy):
            continue
        endpoints = server.endpoints if stays_local else voters
        goal = desired_endpoints(server, endpoints=endpoints, cluster_id=cluster_id, member_urls=member_urls)
        secure = "https" in schemes_of(endpoints)
        move = placement.record.tls_move
        scheme = "" if not move else "https" if secure else "http" if move.plain_clients else ""
        main = goal.follows or server.cluster_id == cluster_id
        # A server that uses this cluster in an override alone has the main cluster's files, if that one has TLS.
        has_our_files = main or (uses(host, placement) and not has_main_clusters_files(host, placement))
        needs_files = secure and ((with_tls and has_our_files) or (bool(scheme) and is_plain(host, placement)))
        files, operations = _credentials(draft, placement, host) if needs_files else (TlsFiles(), [])
        stale = needs_update(server, endpoints=endpoints, cluster_id=cluster_id, member_urls=member_urls, scheme=scheme)
        stale |= bool(place) and leave_loopback
        if not operations and not stale:
            continue
        shadows = [f"{host.name}: {problem.cause} {problem.remedy}" for problem in server.problems]
        if shadows:
            raise Refusal(*shadows)
        # kube-apiserver reads its client certificate at each handshake, and its CA file at the start alone.
        rereads = files == TlsFiles() and not stale
        restarts = server.running and not stopped and not rereads
        if restarts and only_one_runs(draft.world):
            draft.warn(
                f"{host.name}: This is the only API server that runs, so the API is unavailable while it restarts."
            )
        # A balancer or loopback address that is meant as such stays, also where nothing is dialled to show that.
        balanced = server.cluster_id == cluster_id and not goal.follows and goal.overrides == server.overrides
        # In check mode the endpoints may be those of members that the same plan has yet to add.
        rollout = not (draft.world.check_mode or stopped)
        update = UpdateApiServer(
            endpoints=server.endpoints if balanced and not (rollout or leave_loopback) else endpoints,
            path=host.options.apiserver_config_file,
            member_urls=member_urls,
            tls=files,
            switch_cluster=stopped or host.options.apiserver_switch_cluster,
            rollout=rollout,
            restart=restarts and files != TlsFiles(),
            wait=host.options.apiserver_timeout,
            leave_loopback=leave_loopback,
            scheme=scheme,
        )
        title = f"Point the API server on {{hosts}} at {counted(len(endpoints), 'endpoint')}"
        title += f" over {scheme.upper()}" if scheme else ""
        title += ", with new certificates" if operations else ""
        title = "Renew the certificate of the API server on {hosts}, with no restart" if rereads else title
        draft.add(title, [(host, [*operations, update])], on_apiserver=True)


def _credentials(draft: Draft, placement: Placement, host: Host) -> tuple[TlsFiles, list[Operation]]:
    world, server, bundle = draft.world, host.apiserver, trust.client_bundle(placement)
    files = TlsFiles()
    operations: list[Operation] = []
    if not bundle:
        return files, []
    signer, candidate = trust.find_signer(bundle, world, placement), ""
    wrong = client_faults(world, placement, host)
    if signer and (wrong or trust.is_due(server.cert_pem, signer, world)):
        request = _request(placement, host, signer)
        if request.cert_file == server.cert_file:
            # The running server would use it at once, so it is tried under another name.
            request = replace(request, cert_file=f"{server.cert_file}.new")
            candidate = request.cert_file
        else:
            files = TlsFiles(cert_file=request.cert_file, key_file=request.key_file)
        signing.borrow(draft, [signer])
        operations.append(IssueCertificates((request,), world.options.cert_days, world.earliest))
        operations.append(LetServiceRead((request.key_file,), server.user))
    elif wrong and (server.cluster_id != placement.cluster.id or is_plain(host, placement)):
        raise Refusal(
            f"{host.name}: The API server's etcd client certificate {listed(wrong)}, and no member has the CA's key to "
            "issue one. Give it a valid one, or give the cluster's CA in etcd_ca_cert and etcd_ca_key."
        )
    gone, cas = trust.dropped_cas(placement.record.rotation), staying_cas(placement)
    helps = gone or all(pki.issuer_of(chain, cas) for chain in trust.server_chains(placement))
    if helps and lacks_trust(placement, host) and not _shares_a_members_file(placement, host):
        files = replace(files, ca_file=f"{FOLDER}/ca.crt")
        others = [ca for ca in cas_of_other_clusters(host, placement).values() if ca.fingerprint not in gone]
        operations.append(WriteCertificates({files.ca_file: pki.bundle_of((*pki.read_all(cas), *others))}))
    if candidate:
        path, endpoints = host.options.apiserver_config_file, client_endpoints(draft.cluster)
        operations.append(SwapInClientCertificate(path, candidate, endpoints, files.ca_file))
    return files, operations


def _request(placement: Placement, host: Host, signer: trust.Signer) -> CertificateRequest:
    """A certificate that this cluster's CA issued for the server alone is renewed where it is."""
    server, old = host.apiserver, trust.first_of(host.apiserver.cert_pem)
    # With authentication on, the common name is the user.
    name = old.common_name if old and old.common_name else CLIENT_NAME
    request = CertificateRequest(
        f"{FOLDER}/client.crt",
        f"{FOLDER}/client.key",
        signer.ca.pem,
        name,
        host.name,
        (),
        ("clientAuth",),
        signer.chain,
    )
    members = {trust.first_of(chain) for placed in placement.members for chain in trust.own_chains(placed)}
    is_ours = pki.issuer_of(server.cert_pem, trust.client_bundle(placement)) and server.key_matches
    if not (old and is_ours and server.cert_is_own) or old in members:
        return request
    usages = tuple(dict.fromkeys((*old.usages, "clientAuth")))
    return replace(request, cert_file=server.cert_file, key_file=server.key_file, names=old.names, usages=usages)


def _shares_a_members_file(placement: Placement, host: Host) -> bool:
    """A rotation changes that file when the member on this host has its turn."""
    beside = (placed.host for placed in placement.members if placed.host.name == host.name)
    rotation = placement.record.rotation
    shared = any(host.apiserver.ca_file in trust.trusted_files(member) for member in beside)
    return shared and bool(rotation and rotation.phase != "finished")


def _hangs_on_one(host: Host) -> bool:
    server = host.apiserver
    return any(len(set(urls) - set(server.dead)) <= 1 for urls in (server.endpoints, *server.overrides))


def only_one_runs(world: World) -> bool:
    all_known = all(server.presence != LEFT_OUT for server in world.servers)
    return all_known and sum(server.apiserver.running for server in world.servers) == 1
