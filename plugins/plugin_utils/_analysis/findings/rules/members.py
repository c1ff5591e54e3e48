"""What is wrong with one member."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._base.urls import remote_urls, valid_urls
from .....module_utils._model.findings import ERROR, WARNING, Finding
from .....module_utils._model.kubernetes.desired_endpoints import shares_address
from .....module_utils._model.members import cluster_causes
from .....module_utils._model.members.cluster import CORRUPT, Cluster, Member
from .....module_utils._model.members.data_hashes import agreeing, differing
from .....module_utils._model.settings.corruption_checks import failed_initial_check, without_initial_check
from ...advice.advice import Advice, command, run
from ...advice.stuck_joins import to_add_again
from ...core.wording import listed
from ...hosts.placement import HostPlace, Placement, StaleData, State
from ...hosts.setups import why_it_cannot_start
from ...hosts.stuck_joins import why_join_is_stuck
from ...hosts.world import Host, World
from ...salvage.holders import damage_on
from .hosts import setting_aside


def of_member(world: World, placement: Placement, member: Member) -> Iterator[Finding]:
    place = placement.place_of(member)
    where = placement.where(member)
    remove = command("remove", world, etcd_remove=member.id)
    yield from _of_health(world, placement, member, place)
    if not place:
        cause = f"The member {member.label} has no host in the group {world.options.group}."
        yield Finding(WARNING, "not-in-inventory", where, cause, f"Add its host, or run {remove}.")
    if any(url.is_loopback for url in valid_urls(member.peer_urls)):
        severity = ERROR if len(world.hosts) > 1 else WARNING
        cause = cluster_causes.at_localhost(member.peer_urls)
        yield Finding(severity, "localhost-peer-url", where, cause, *run("cluster", world))
    # No firewall is to blame for a peer URL on localhost.
    peer_urls = set(remote_urls(member.peer_urls))
    blocked_hosts = [host.name for host in world.seen if peer_urls & set(host.node.unreachable_peers)]
    if blocked_hosts and place and _is_running(place):
        cause = f"etcd runs, but {listed(blocked_hosts)} cannot connect to its peer URL {', '.join(member.peer_urls)}."
        fix = "Open the port in the firewall, and check ETCD_LISTEN_PEER_URLS."
        yield Finding(ERROR, "blocked-peer-port", where, cause, fix)
    yield from _of_client_port(world, placement, member)


def _is_running(place: HostPlace) -> bool:
    node = place.host.node
    return place.state is State.MEMBER and bool(node.setup.pid) and not node.failure


def _of_client_port(world: World, placement: Placement, member: Member) -> Iterator[Finding]:
    """Report a member that serves on its own host, while another host can connect to none of its client URLs."""
    urls = set(remote_urls(member.client_urls))
    others = [placed.host for placed in placement.members if placed.member.id != member.id and placed.host.node.cluster]
    blocked_hosts = [
        host.name
        for host in others
        if urls and all(shares_address([url], host.node.unreachable_clients) for url in urls)
    ]
    if not member.healthy or not blocked_hosts:
        return
    # The firewall may admit only the API servers on purpose.
    servers = (host.apiserver for host in world.observed_servers or ())
    served = any(shares_address(set(server.endpoints) - set(server.dead), urls) for server in servers)
    cause = f"etcd is healthy, but {listed(blocked_hosts)} cannot connect to its client URL {', '.join(sorted(urls))}."
    fix = "Open the port in the firewall, and check ETCD_LISTEN_CLIENT_URLS and ETCD_ADVERTISE_CLIENT_URLS."
    severity = ERROR if len(blocked_hosts) == len(others) and not served else WARNING
    yield Finding(severity, "blocked-client-port", placement.where(member), cause, fix)


def _of_health(world: World, placement: Placement, member: Member, place: HostPlace | None) -> Iterator[Finding]:
    where = placement.where(member)
    cluster = placement.cluster
    journal = f" Its journal says: {place.host.node.last_error}" if place and place.host.node.last_error else ""
    stuck = why_join_is_stuck(placement, member)
    if stuck and place and place.host.seen:
        advice = to_add_again(world, placement, member)
        if member.is_learner:
            yield Finding(WARNING, "learner", where, f"{cluster_causes.still_a_learner(member)} {stuck}", *advice)
        else:
            yield Finding(ERROR, "unstarted-voter", where, f"{cluster_causes.never_started(member)} {stuck}", *advice)
    elif member.is_learner and not member.unknown:
        cause = cluster_causes.still_a_learner(member)
        yield Finding(WARNING, "learner", where, cause, *_fix_for_join(world, member, place))
    elif not member.started:
        cause = cluster_causes.never_started(member)
        yield Finding(ERROR, "unstarted-voter", where, cause + journal, *_fix_for_join(world, member, place))
    elif member.healthy or cluster.denied or member in differing(cluster):
        return
    elif place and place.state in (State.LOST, State.MOVED):
        # The rules for its host name the cause.
        return
    elif member.unknown:
        cause = cluster_causes.health_unknown(member)
        fix = f"The member may be healthy. Fix what blocks the health check, and run {command('status', world)} again."
        yield Finding(ERROR, "health-unknown", where, cause, fix)
    else:
        cause = cluster_causes.not_healthy(member) + (damage_on(place.host) if place else "")
        advice = _fix_for_down_member(world, cluster, member, place)
        yield Finding(ERROR, "member-down", where, cause + journal, *advice)


def _fix_for_join(world: World, member: Member, place: HostPlace | None) -> Advice:
    if not place or not place.host.seen:
        return Advice(f"Add its host, or run {command('remove', world, etcd_remove=member.id)}.")
    if place.stale_data in (StaleData.FORMER, StaleData.FOREIGN):
        text = f"Finish the join with {{command}}, which sets the old data in {place.host.node.data.path} aside."
        return setting_aside("cluster", world, place, text)
    return run("cluster", world, "Finish the join with {command}.")


def _fix_for_down_member(world: World, cluster: Cluster, member: Member, place: HostPlace | None) -> Advice:
    if not place or not place.host.seen:
        return Advice(
            f"Bring its host back or, if it is lost for good, run {command('remove', world, etcd_remove=member.id)}."
        )
    node = place.host.node
    start_problem = why_it_cannot_start(place.host)
    if node.has_unusable_data or member.error == CORRUPT:
        return run(
            "replace", world, "Its data cannot be used. Rebuild it with {command}.", etcd_replace=place.host.name
        )
    if start_problem:
        return Advice(f"{' '.join(start_problem)} Then run {command('cluster', world)}.")
    if node.failure == "failed" and failed_initial_check(node.last_error):
        return _fix_for_initial_check(world, cluster, place.host)
    if node.failure == "failed":
        return Advice(f"Fix that on the host, and start it with {command('cluster', world)}.")
    if not node.setup.pid:
        return run("cluster", world, "Start it with {command}.")
    if node.failure == "frozen" or not (member.reachable or node.cluster):
        return run("restart", world, "Its process runs but does not respond. Restart it with {command}.")
    return Advice("It is running, but has no leader. Check the network between its peer port and the other members'.")


def _fix_for_initial_check(world: World, cluster: Cluster, host: Host) -> Advice:
    """etcd refuses to start if any other member differs, and does not know whose data is wrong."""
    if agreeing(cluster) and not differing(cluster):
        text = "Its data differs from the majority's. Rebuild it with {command}."
        return run("replace", world, text, etcd_replace=host.name)
    setup = host.node.setup
    return Advice(
        f"Its data may be the right one. Set {without_initial_check(setup.settings)} in "
        f"{setup.static_pod or setup.config_file}, and start it with {command('cluster', world)}. Then `status` shows "
        "whose data is wrong. Turn the check on again afterwards."
    )
