"""Steps that keep the API servers' endpoints and certificates right, one server at a time."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._base.urls import schemes_of, split_list, valid_urls
from ....module_utils._model.kubernetes.desired_endpoints import (
    DesiredEndpoints,
    address,
    desired_endpoints,
    needs_update,
    uses_cluster,
    uses_load_balancer,
)
from ....module_utils._model.members.cluster import client_endpoints
from ....module_utils._model.members.quorum import needs_every_voter
from ....module_utils._model.operations.apiserver import AwaitApiServer, UpdateApiServer
from ....module_utils._model.record import TlsMove
from ....module_utils._model.settings.tls_files import TlsFiles
from ....module_utils._model.setup import in_force
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import counted
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.apiserver_lists import has_main_clusters_files
from ..._analysis.hosts.kubeadm import place_beside
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.world import LEFT_OUT, Host, World
from ..._analysis.tls.apiserver_trust import is_plain
from ..core.steps import Draft
from .apiserver_certificates import NewCertificates, plan_new_certificates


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
    if needs_every_voter(draft.cluster) or not any(placed.member.reachable for placed in resting):
        return
    live = [server for server in draft.world.servers if server.apiserver.running and uses(server, placement)]
    # Those beside stacked members take turns as well, so one of several is always ready.
    others = [server for server in live if len(live) == 1 or not place_beside(server, placement)]
    follow(draft, placement, [server for server in others if _has_one_endpoint(server)])
    for server in others:
        if any(is_tied(server, placed) for placed in resting):
            draft.warn(
                f"{server.name}: This API server uses only the etcd on its own host, so it is unavailable while that "
                "etcd is down."
            )


def await_server_beside(draft: Draft, placed: PlacedMember) -> None:
    """After a stacked member's turn. The next one's would otherwise leave two API servers out at once."""
    if not abilities_of(placed.host).has_own_apiserver:
        return
    for server in draft.world.servers:
        if is_tied(server, placed):
            await_ready_again(draft, server, placed.host)


def await_ready_again(draft: Draft, server: Host, host: Host) -> None:
    """A server that was not ready before is not waited for. One that was may not have told its cluster's ID."""
    if server.apiserver.sees_quorum:
        waiting = AwaitApiServer(server.options.apiserver_config_file, server.options.apiserver_timeout)
        draft.add("Wait until the API server on {hosts} is ready again", [(host, [waiting])])


def is_tied(server: Host, placed: PlacedMember) -> bool:
    """Whether it has only this member's loopback address, which counts as a choice and so is never replaced."""
    listening = in_force(placed.host.node.setup).get("ETCD_LISTEN_CLIENT_URLS", "http://localhost:2379")
    ports = {url.port for url in valid_urls(split_list(listening)) if url.is_loopback or url.is_wildcard}
    urls = [address(endpoint) for endpoint in server.apiserver.endpoints]
    local = bool(urls) and all(url and url.is_loopback and url.port in ports for url in urls)
    if not local or server.name != placed.host.name:
        return False
    return server.apiserver.running and placed.member.reachable


def is_there(draft: Draft, server: Host) -> bool:
    if not server.seen:
        draft.warn(
            f"{server.name}: This API server {server.absence}, so its update is pending. Run again with this host "
            "included."
        )
    elif not server.apiserver.path:
        causes = " ".join(f"{problem.cause} {problem.remedy}" for problem in server.apiserver.problems)
        if causes:
            raise Refusal(f"{server.name}: {causes}", code=RefusalCode.HOST_NOT_READY)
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
    """Point these servers at the voters. Those that are down go first, because restarting them costs nothing.

    Servers that a restore has `stopped` only get their files edited, whichever cluster they used before.
    One beside a stacked member keeps its loopback address, unless it is to `leave_loopback`.
    """
    voters = tuple(endpoints or client_endpoints(draft.cluster) or draft.cluster.endpoints)
    for host in sorted(servers, key=lambda host: host.apiserver.running):
        place = place_beside(host, placement)
        wanted = voters
        if place and not leave_loopback:
            if not place.member or not place.member.healthy:
                # It cannot get ready while its only member is down.
                continue
            wanted = host.apiserver.endpoints
        _update(draft, placement, host, wanted, with_tls=with_tls, stopped=stopped, leave_loopback=leave_loopback)


def _update(
    draft: Draft,
    placement: Placement,
    host: Host,
    endpoints: tuple[str, ...],
    *,
    with_tls: bool,
    stopped: bool,
    leave_loopback: bool,
) -> None:
    """Add the step for one server, unless its endpoints and its certificates are right already."""
    server = host.apiserver
    cluster_id = draft.cluster.id
    goal = desired_endpoints(server, endpoints=endpoints, cluster_id=cluster_id, member_urls=placement.urls)
    scheme = _scheme_during_move(placement.record.tls_move, endpoints)

    certificates = NewCertificates()
    if "https" in schemes_of(endpoints):
        is_moving_to_tls = bool(scheme) and is_plain(host, placement)
        if is_moving_to_tls or (with_tls and _has_our_files(draft, placement, host, goal)):
            certificates = plan_new_certificates(draft, placement, host)

    is_stale = needs_update(
        server, endpoints=endpoints, cluster_id=cluster_id, member_urls=placement.urls, scheme=scheme
    )
    if leave_loopback and place_beside(host, placement):
        is_stale = True
    if not is_stale and not certificates.operations:
        return
    _require_no_problem(host)

    # kube-apiserver reads its client certificate at each handshake, and its CA file only at the start.
    has_new_files = certificates.files != TlsFiles()
    needs_restart = is_stale or has_new_files
    restarts = needs_restart and server.running and not stopped
    if restarts and only_one_runs(draft.world):
        draft.warn(f"{host.name}: This is the only API server that runs, so the API is unavailable while it restarts.")

    # In check mode the endpoints may be those of members that the same plan has yet to add.
    rollout = not draft.world.check_mode and not stopped
    # Without a rollout nothing is dialled, so the host could not tell that a load balancer leads to this cluster.
    keeps_endpoints = not rollout and not leave_loopback and uses_load_balancer(server, goal, cluster_id)
    update = UpdateApiServer(
        endpoints=server.endpoints if keeps_endpoints else endpoints,
        path=host.options.apiserver_config_file,
        member_urls=placement.urls,
        tls=certificates.files,
        switch_cluster=stopped or host.options.apiserver_switch_cluster,
        rollout=rollout,
        restart=restarts and has_new_files,
        wait=host.options.apiserver_timeout,
        leave_loopback=leave_loopback,
        scheme=scheme,
    )
    title = "Renew the certificate of the API server on {hosts}, with no restart"
    if needs_restart:
        title = _title(endpoints, scheme, certificates)
    draft.add(title, [(host, [*certificates.operations, update])], on_apiserver=True)


def _scheme_during_move(move: TlsMove | None, endpoints: Sequence[str]) -> str:
    """The scheme for every endpoint that leads to the cluster. Empty where each keeps its own."""
    if not move:
        return ""
    if "https" in schemes_of(endpoints):
        return "https"
    if move.plain_clients:
        return "http"
    return ""


def _has_our_files(draft: Draft, placement: Placement, host: Host, goal: DesiredEndpoints) -> bool:
    """A server that uses this cluster only in an override has the main cluster's files, if that one has TLS."""
    if goal.follows or host.apiserver.cluster_id == draft.cluster.id:
        return True
    return uses(host, placement) and not has_main_clusters_files(host, placement)


def _require_no_problem(host: Host) -> None:
    """With a second manifest, for example, an edit would not reach the process."""
    reasons = [f"{host.name}: {problem.cause} {problem.remedy}" for problem in host.apiserver.problems]
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.HOST_NOT_READY)


def _title(endpoints: Sequence[str], scheme: str, certificates: NewCertificates) -> str:
    title = f"Point the API server on {{hosts}} at {counted(len(endpoints), 'endpoint')}"
    if scheme:
        title += f" over {scheme.upper()}"
    if certificates.operations:
        title += ", with new certificates"
    return title


def _has_one_endpoint(host: Host) -> bool:
    server = host.apiserver
    return any(len(set(urls) - set(server.dead)) <= 1 for urls in (server.endpoints, *server.overrides))


def only_one_runs(world: World) -> bool:
    all_known = all(server.presence != LEFT_OUT for server in world.servers)
    return all_known and sum(server.apiserver.running for server in world.servers) == 1
