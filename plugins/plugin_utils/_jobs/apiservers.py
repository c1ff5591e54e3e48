"""Steps that keep the API servers' endpoints and certificates right, one server at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...module_utils._apiserver import wanted
from ...module_utils._node.site import in_force
from ...module_utils._urls import split_list, valid_urls
from .. import _pki
from .._planner import trust
from .._planner.seating import Seated, Seating
from .._planner.steps import Draft, Operation, Plan, client_endpoints, listed, op
from .._planner.world import LEFT_OUT, Host, Refusal, World
from .guards import require_sound

# Files of our own, as a server's present CA file may be Kubernetes' own too. kubeadm's pod mounts this folder's parent.
FOLDER = "/etc/kubernetes/pki/quorate-etcd"
CLIENT_NAME = "kube-apiserver-etcd-client"


def plan(world: World, seating: Seating) -> Plan:
    """The job of the role kube_apiserver."""
    if world.forecast:
        seating = replace(seating, cluster=world.forecast)
    else:
        require_sound(world, seating, "no-quorum")
    draft = Draft(world, seating.cluster, seating.record)
    present = [server for server in world.servers if server.presence != LEFT_OUT]
    for server in present:
        _check_switch(draft, seating, server)
    follow(draft, seating, [server for server in present if is_there(draft, server)], with_tls=True)
    return draft.plan()


def using(draft: Draft, seating: Seating) -> list[Host]:
    """The API servers that use this cluster."""
    return [server for server in draft.world.servers if is_there(draft, server) and uses(server, seating)]


def uses(server: Host, seating: Seating) -> bool:
    return wanted.uses_cluster(server.apiserver, cluster_id=seating.cluster.id, member_urls=seating.urls)


def widen(draft: Draft, seating: Seating, resting: Sequence[Seated]) -> None:
    """Before members rest in turn, give all the voters to a server that has one working endpoint only."""
    # With fewer voters a rest pauses the whole cluster, and another endpoint would not help.
    if len(draft.cluster.voters) < 3 or not any(seated.member.reachable for seated in resting):
        return
    live = [server for server in draft.world.servers if server.apiserver.running and uses(server, seating)]
    follow(draft, seating, [server for server in live if _hangs_on_one(server)])
    for server in live:
        if any(is_tied(server, seated) for seated in resting):
            draft.warn(f"{server.name}: This API server uses the etcd on its own host alone, and pauses with it.")


def is_tied(server: Host, seated: Seated) -> bool:
    """Whether it has only this member's loopback address, which counts as a choice and so is never replaced."""
    listening = in_force(seated.host.node.setup).get("ETCD_LISTEN_CLIENT_URLS", "http://localhost:2379")
    ports = {url.port for url in valid_urls(split_list(listening)) if url.is_loopback or url.is_wildcard}
    urls = [wanted.address(endpoint) for endpoint in server.apiserver.endpoints]
    local = bool(urls) and all(url and url.is_loopback and url.port in ports for url in urls)
    return local and server.name == seated.host.name and server.apiserver.running and seated.member.reachable


def is_there(draft: Draft, server: Host) -> bool:
    if not server.seen:
        draft.warn(f"{server.name}: This API server {server.absence}, so its update is pending. Run again with it.")
    elif not server.apiserver.path:
        causes = " ".join(f"{problem.cause} {problem.remedy}" for problem in server.apiserver.problems)
        if causes:
            raise Refusal(f"{server.name}: {causes}")
        draft.warn(f"{server.name}: No kube-apiserver was found. If there is one, set kube_apiserver_config_file.")
    return server.seen and bool(server.apiserver.path)


def follow(
    draft: Draft,
    seating: Seating,
    servers: Sequence[Host],
    *,
    endpoints: Sequence[str] = (),
    with_tls: bool = False,
    **options: Any,
) -> None:
    """Point these servers at the voters. Those that are down go first: restarting them costs nothing."""
    endpoints = endpoints or client_endpoints(draft.cluster) or draft.cluster.endpoints
    for host in sorted(servers, key=lambda host: host.apiserver.running):
        server = host.apiserver
        known: dict[str, Any] = {"endpoints": endpoints, "cluster_id": draft.cluster.id, "member_urls": seating.urls}
        goal = wanted.wanted(server, **known)
        secure = any(url.scheme == "https" for url in valid_urls(endpoints))
        main = goal.follows or server.cluster_id == draft.cluster.id
        files, operations = _credentials(draft, seating, host) if with_tls and secure and main else ({}, [])
        if not operations and not wanted.needs_update(server, **known):
            continue
        shadows = [f"{host.name}: {problem.cause} {problem.remedy}" for problem in server.problems]
        if shadows:
            raise Refusal(*shadows)
        restarts = server.running and options.get("rollout", True)
        if restarts and _only_one_runs(draft.world):
            draft.warn(f"{host.name}: This is the only API server that runs, so the API is away while it restarts.")
        # A balancer or loopback address that is meant as such stays, also where nothing is dialled to show that.
        balanced = server.cluster_id == draft.cluster.id and not goal.follows and goal.overrides == server.overrides
        undialled = draft.world.check_mode or not options.get("rollout", True)
        arguments = {
            "endpoints": server.endpoints if balanced and undialled else endpoints,
            "member_urls": seating.urls,
            "path": host.wishes.apiserver_config_file,
            "switch_cluster": host.wishes.apiserver_switch_cluster,
            "restart": bool(operations and restarts),
            "wait": host.wishes.apiserver_timeout,
            **files,
            **options,
        }
        title = f"Point the API server on {{hosts}} at {len(endpoints)} endpoint{'s' * (len(endpoints) != 1)}"
        title += ", with new certificates" if operations else ""
        draft.add(title, [(host, [*operations, op("apiserver.update", **arguments)])], on_apiserver=True)


def lacks_trust(seating: Seating, host: Host) -> bool:
    """Whether its CA file fails a member's certificate, or does not suit the phase of a rotation."""
    bundle, rotation = host.apiserver.ca_pem, seating.record.rotation
    has = {ca.fingerprint for ca in _pki.read_all(bundle)}
    if rotation and rotation.phase in ("trusted", "finishing"):
        new = {ca.fingerprint for ca in _pki.read_all(rotation.new)}
        if not new <= has or (rotation.phase == "finishing" and has & set(rotation.old)):
            return True
    return any(not _pki.issuer_of(chain, bundle) for chain in trust.server_chains(seating))


def client_faults(world: World, seating: Seating, host: Host) -> list[str]:
    server, rotation = host.apiserver, seating.record.rotation
    bundle = rotation.new if rotation and rotation.phase in ("trusted", "finishing") else trust.client_bundle(seating)
    return trust.faults(server.cert_pem, bundle, world.now, key_matches=server.key_matches, usages=["clientAuth"])


def _credentials(draft: Draft, seating: Seating, host: Host) -> tuple[dict[str, str], list[Operation]]:
    world, server, bundle = draft.world, host.apiserver, trust.client_bundle(seating)
    files: dict[str, str] = {}
    operations: list[Operation] = []
    if not bundle:
        return {}, []
    signer = trust.find_signer(bundle, world, seating)
    wrong = client_faults(world, seating, host)
    if signer and (wrong or trust.is_due(server.cert_pem, signer, world)):
        old = trust.first_of(server.cert_pem)
        files.update(cert_file=f"{FOLDER}/client.crt", key_file=f"{FOLDER}/client.key")
        # With authentication on, the common name is the user.
        name = old.common_name if old and old.common_name else CLIENT_NAME
        request = {
            **files,
            "ca": signer.ca.pem,
            "common_name": name,
            "unit": host.name,
            "names": [],
            "usages": ["clientAuth"],
        }
        trust.borrow(draft, [signer])
        operations.append(op("controller.issue", requests=[request], days=world.wishes.cert_days))
        operations.append(op("tls.share", paths=[files["key_file"]], user=server.user))
    elif wrong and server.cluster_id != seating.cluster.id:
        raise Refusal(
            f"{host.name}: The API server's etcd client certificate {listed(wrong)}, and no member has the CA's key to "
            "issue one. Give it a valid one, or give the cluster's CA in etcd_ca_cert and etcd_ca_key."
        )
    rotation = seating.record.rotation
    gone = rotation.old if rotation and rotation.phase == "finishing" else ()
    cas = _pki.bundle_of(ca for ca in _pki.read_all(bundle) if ca.fingerprint not in gone)
    helps = gone or all(_pki.issuer_of(chain, cas) for chain in trust.server_chains(seating))
    if helps and lacks_trust(seating, host):
        files["ca_file"] = f"{FOLDER}/ca.crt"
        operations.append(op("tls.write", files={files["ca_file"]: cas}))
    return files, operations


def _check_switch(draft: Draft, seating: Seating, host: Host) -> None:
    server = host.apiserver
    if not server.endpoints or host.wishes.apiserver_switch_cluster:
        return
    endpoints = client_endpoints(draft.cluster)
    if wanted.wanted(server, endpoints=endpoints, cluster_id=draft.cluster.id, member_urls=seating.urls).switches:
        now = f"the cluster {server.cluster_id}" if server.cluster_id else "another cluster, which does not answer,"
        raise Refusal(
            f"{host.name}: The API server uses {now} at {listed(server.endpoints)}, and would lose sight of its "
            f"objects on the cluster {draft.cluster.id}. If it is meant to move, set "
            "kube_apiserver_switch_cluster=true. If it has nothing to do with this cluster, set "
            "kube_apiserver_group to another group."
        )


def _hangs_on_one(host: Host) -> bool:
    server = host.apiserver
    return any(len(set(urls) - set(server.dead)) <= 1 for urls in (server.endpoints, *server.overrides))


def _only_one_runs(world: World) -> bool:
    all_known = all(server.presence != LEFT_OUT for server in world.servers)
    return all_known and sum(server.apiserver.running for server in world.servers) == 1
