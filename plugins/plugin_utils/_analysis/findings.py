"""What is wrong: the inventory, the live membership, files, processes, data and API servers, compared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ...module_utils._base.urls import same_urls, valid_urls
from ...module_utils._model.cluster import Member, client_endpoints
from ...module_utils._model.desired_endpoints import needs_update, shares_address, uses_cluster
from ...module_utils._model.findings import ERROR, WARNING, Finding
from ...module_utils._model.initial_cluster import lists_members
from ...module_utils._model.quorum import no_quorum
from ...module_utils._model.versions import minor, parse_version
from . import pki, trust
from .placement import HostPlace, PlacedMember, Placement, StaleData, State
from .setups import forces_new_cluster, keeps_member_list, quota_of, start_obstacle
from .wording import command, listed
from .world import Host, World


def find(world: World, placement: Placement, with_servers: bool = False) -> list[Finding]:
    found = list(_of_cluster(world, placement))
    for member in placement.cluster.members:
        found += _of_member(world, placement, member)
    for place in placement.places:
        found += _of_place(world, placement, place)
        found += _of_data(world, placement, place)
        found += _of_files(world, placement, place) if place.host.seen else ()
    for placed in placement.members:
        found += _of_certificates(world, placement, placed)
    for server in world.servers if with_servers and placement.cluster.id else ():
        found += _of_server(world, placement, server)
    return sorted(dict.fromkeys(found), key=lambda finding: finding.severity)


def _of_cluster(world: World, placement: Placement) -> Iterator[Finding]:
    cluster, group = placement.cluster, world.options.group
    if _is_restoring(world, placement):
        remedy = f"Run {command('restore', world)} again with the same variables."
        yield Finding(ERROR, "restore-unfinished", group, "A restore was interrupted.", remedy)
    if not cluster.id:
        create = command("cluster", world, etcd_bootstrap_size=str(len(world.hosts)))
        remedy = f"Create one with {create}, or bring one back with {command('restore', world)}."
        yield Finding(ERROR, "no-cluster", group, "No host of the group holds a cluster.", remedy)
        return
    for rival in placement.rivals:
        ours = listed(placed.host.name for placed in placement.members) or "other hosts"
        cause = f"The group holds two clusters: {rival.cluster.id} here, and {cluster.id} on {ours}."
        remedy = "Give each a group of its own or, if one is a lone stray, set etcd_reset_stale_data=true on it alone."
        yield Finding(ERROR, "two-clusters", listed(host.name for host in rival.hosts) or group, cause, remedy)
    if cluster.denied:
        remedy = "Set etcd_auth_user and etcd_auth_password to an account with the root role."
        yield Finding(ERROR, "access-denied", group, f"etcd turns this run away: {cluster.denied}", remedy)
    elif not cluster.has_quorum:
        remedy = f"{command('cluster', world)} starts the members that can be started."
        yield Finding(ERROR, "no-quorum", group, no_quorum(cluster), remedy)
    if placement.record.rotation and placement.record.rotation.phase != "finished":
        finish = {} if placement.record.rotation.phase == "spreading" else {"etcd_rotate_ca_finish": "true"}
        remedy = f"Go on with {command('rotate_ca', world, **finish)}."
        yield Finding(WARNING, "rotation-unfinished", group, "A CA rotation is under way.", remedy)
    yield from _of_membership(world, placement)
    yield from _of_alarms(world, placement)


def _is_restoring(world: World, placement: Placement) -> bool:
    """The record is the new cluster's, and is written while the hosts still hold the old one, or hold none."""
    for record in sorted((host.node.record for host in world.seen), key=lambda record: -record.serial):
        concerned = ("", record.cluster_id, *(record.restore.replaces.split(",") if record.restore else ()))
        if record.serial and placement.cluster.id in concerned:
            return bool(record.restore and not record.restore.finished)
    return False


def _of_membership(world: World, placement: Placement) -> Iterator[Finding]:
    cluster, group = placement.cluster, world.options.group
    if len(cluster.voters) % 2 == 0 and cluster.voters:
        cause = f"{len(cluster.voters)} voters tolerate no more failures than {len(cluster.voters) - 1} do."
        yield Finding(WARNING, "even-size", group, cause, f"Add a host and run {command('cluster', world)}.")
    versions = sorted({member.version for member in cluster.members if member.version}, key=parse_version)
    if len(versions) > 1:
        remedy = f"Run {command('upgrade', world, etcd_version=versions[-1])}."
        yield Finding(WARNING, "mixed-versions", group, f"The members run etcd {listed(versions)}.", remedy)
    for name, count in Counter(member.name for member in cluster.members if member.name).items():
        twins = [member for member in cluster.members if member.name == name]
        if count > 1:
            remedy = f"Give one another ETCD_NAME in its file, and run {command('restart', world)}."
            where = listed(map(placement.where, twins))
            yield Finding(ERROR, "duplicate-name", where, f"{count} members are named {name}.", remedy)


def _of_alarms(world: World, placement: Placement) -> Iterator[Finding]:
    for alarm in placement.cluster.alarms:
        where = placement.where(placement.cluster.member(alarm.member_id) or Member(alarm.member_id))
        cure = command("replace", world, etcd_replace=where)
        if alarm.kind == "NOSPACE":
            cure = command("defrag", world, etcd_defrag_compact="true")
        cause = f"The alarm {alarm.kind} is raised, and etcd refuses writes."
        yield Finding(ERROR, "alarm", where, cause, f"Run {cure}.")


def _of_member(world: World, placement: Placement, member: Member) -> Iterator[Finding]:
    place, where, cluster = placement.place_of(member), placement.where(member), placement.cluster
    remove = command("remove", world, etcd_remove=member.id)
    finish = f"Finish the join with {command('cluster', world)}." if place else f"Add its host, or run {remove}."
    if member.is_learner:
        yield Finding(WARNING, "learner", where, f"{member.label} is still a learner, and blocks other joins.", finish)
    elif not member.started:
        cause = f"The voter {member.label} was added and has never started, yet it counts towards quorum."
        yield Finding(ERROR, "unstarted-voter", where, cause + _last_error(place), finish)
    elif not member.healthy and not cluster.denied and not (place and place.state in (State.LOST, State.MOVED)):
        cause = f"The member {member.name} is not healthy: {member.error.rstrip('.') or 'it does not answer'}."
        remedy = f"Start it with {command('cluster', world)} or, if it is lost, run {remove}."
        yield Finding(ERROR, "member-down", where, cause + _last_error(place), remedy)
    if not place:
        cause = f"The member {member.label} has no host in the group {world.options.group}."
        yield Finding(WARNING, "not-in-inventory", where, cause, f"Add its host, or run {remove}.")
    if any(url.is_loopback for url in valid_urls(member.peer_urls)):
        severity = ERROR if len(world.hosts) > 1 else WARNING
        cause = f"It is registered as {', '.join(member.peer_urls)}, where no other host can reach it."
        yield Finding(severity, "localhost-peer-url", where, cause, f"Run {command('cluster', world)}.")
    if any(removal.id == member.id for removal in placement.record.removals):
        yield Finding(WARNING, "removal-unfinished", where, "Its removal was interrupted.", f"Run {remove}.")
    peer_urls = set(map(str, valid_urls(member.peer_urls)))
    blind = [host.name for host in world.seen if peer_urls & set(host.node.unreachable_peers)]
    if blind and place and place.state is State.MEMBER and place.host.node.setup.pid:
        cause = f"etcd runs, but {listed(blind)} cannot connect to its peer URL {', '.join(member.peer_urls)}."
        remedy = "Open the port in the firewall, and check ETCD_LISTEN_PEER_URLS."
        yield Finding(ERROR, "blocked-peer-port", where, cause, remedy)
    limit = quota_of(place.host) if place and place.host.seen else 0
    if limit and member.db_size >= 0.8 * limit:
        cause = f"The database fills {100 * member.db_size // limit}% of its quota."
        remedy = f"Run {command('defrag', world, etcd_defrag_compact='true')}, or raise ETCD_QUOTA_BACKEND_BYTES."
        yield Finding(WARNING, "quota", where, cause, remedy)


def _of_place(world: World, placement: Placement, place: HostPlace) -> Iterator[Finding]:
    host, data = place.host, place.host.node.data
    replace = f"Run {command('replace', world, etcd_replace=host.name)}."
    removed = not place.member and placement.removal_of(host)
    if place.state is State.AWAY and not removed:
        cause = f"This host {host.absence}, so its work is pending."
        yield Finding(WARNING, "pending", host.name, cause, "Run again with it.")
    elif place.state is State.LOST and place.member:
        cause = f"The member {place.member.name} is registered, but this host no longer has its data."
        yield Finding(ERROR, "lost-data", host.name, cause, replace)
    elif place.state is State.MOVED and place.member:
        cause = f"The member is registered at {', '.join(place.member.peer_urls)}, and this host has another address."
        yield Finding(ERROR, "moved", host.name, cause, replace)
    elif place.stale_data is StaleData.FORMER:
        cause = f"{data.path} holds the data of the member {data.member_id}, which the cluster has removed."
        remedy = f"{replace[:-1]} to join afresh, or {command('remove', world, etcd_remove=host.name)} to retire it."
        yield Finding(ERROR, "removed-member", host.name, cause, remedy)
    elif removed:
        cause = "This host was removed from the cluster, and stays out."
        remedy = f"Take it out of the inventory, or bring it back: {replace}"
        yield Finding(WARNING, "removed-host", host.name, cause, remedy)
    elif place.state is State.OUTSIDE and placement.cluster.id and place.stale_data is not StaleData.FOREIGN:
        yield Finding(WARNING, "not-joined", host.name, "This host is no member.", f"Run {command('cluster', world)}.")


def _of_data(world: World, placement: Placement, place: HostPlace) -> Iterator[Finding]:
    host, data = place.host, place.host.node.data
    if place.stale_data is StaleData.FOREIGN and not any(host in rival.hosts for rival in placement.rivals):
        whose = f"another cluster's data (cluster {data.cluster_id})" if data.cluster_id else "data that cannot be read"
        remedy = f"If nobody needs it, set it aside with {command('cluster', world, etcd_reset_stale_data='true')}."
        yield Finding(ERROR, "foreign-data", host.name, f"{data.path} holds {whose}.", remedy)
    twins = [other.host.name for other in placement.members if place.member and other.member.id == place.member.id]
    if len(twins) > 1:
        remedy = "List each machine once. If one is a clone, stop its etcd and move its data away."
        yield Finding(ERROR, "duplicate-host", listed(twins), "These hosts hold the same member's data.", remedy)


def _of_files(world: World, placement: Placement, place: HostPlace) -> Iterator[Finding]:
    host, setup, member = place.host, place.host.node.setup, place.member
    run_cluster = f"Run {command('cluster', world)}."
    for problem in setup.problems:
        harmless = problem.code == "flag-and-variable" and minor(host.node.software.version) == (3, 3)
        yield Finding(WARNING if harmless else ERROR, problem.code, host.name, problem.cause, problem.remedy)
    obstacle = start_obstacle(host) if place.state is State.MEMBER else None
    if obstacle:
        yield Finding(WARNING, "cannot-start", host.name, *obstacle)
    if not member or not setup.unit_file:
        return
    joining = place.state is State.REGISTERED or not member.started
    severity = ERROR if joining else WARNING
    if setup.settings.get("ETCD_INITIAL_CLUSTER_STATE", "new") == "new" and keeps_member_list(host):
        effect = (
            "so it creates a cluster instead of joining" if joining else "so after a wipe it would create a cluster"
        )
        yield Finding(severity, "state-new", host.name, f"ETCD_INITIAL_CLUSTER_STATE is `new`, {effect}.", run_cluster)
    if keeps_member_list(host) and not lists_members(
        setup.settings.get("ETCD_INITIAL_CLUSTER", ""), placement.cluster.members
    ):
        yield Finding(
            severity, "initial-cluster", host.name, "ETCD_INITIAL_CLUSTER is not the live member list.", run_cluster
        )
    name = setup.settings.get("ETCD_NAME")
    if joining and name and any(other.name == name and other.id != member.id for other in placement.cluster.members):
        yield Finding(ERROR, "duplicate-name", host.name, f"Its ETCD_NAME {name} is another member's.", run_cluster)
    if forces_new_cluster(host):
        cause = "ETCD_FORCE_NEW_CLUSTER is on: at its next start this member would drop all the others."
        remedy = f"Take it out of {setup.origins['ETCD_FORCE_NEW_CLUSTER'].path}."
        yield Finding(ERROR, "force-new-cluster", host.name, cause, remedy)
    changed = [*setup.restart_keys, *(["the trusted CAs"] if host.node.certificates.trust_changed else [])]
    if changed:
        cause = f"The files have changed since etcd started: {listed(changed)}."
        yield Finding(WARNING, "restart-owed", host.name, cause, f"Run {command('restart', world)}.")
    if place.state is State.MEMBER and not setup.enabled and not setup.masked:
        cause = "The service is not enabled, so the member stays down after a reboot."
        yield Finding(WARNING, "not-enabled", host.name, cause, f"Run `systemctl enable {setup.service}` there.")


def _of_certificates(world: World, placement: Placement, placed: PlacedMember) -> Iterator[Finding]:
    host, pems = placed.host, placed.host.node.certificates.pems
    for leaf in trust.member_leaves(host, placed.member.peer_urls):
        chain, bundle = pems.get(leaf.cert_file, ""), pems.get(leaf.ca_file, "")
        remedy = f"Run {command('cluster', world)}."
        if not trust.find_signer(bundle, world, placement):
            remedy = f"Replace it, or run {command('cluster', world)} with etcd_ca_cert and etcd_ca_key."
        wrong = trust.leaf_faults(host, leaf, bundle if leaf.is_peer else "", world.now)
        certificate, ca = trust.first_of(chain), pki.issuer_of(chain, bundle)
        if wrong:
            severity = WARNING if placed.member.healthy and certificate and certificate.not_after > world.now else ERROR
            yield Finding(severity, "certificate", host.name, f"{leaf.cert_file} {listed(wrong)}.", remedy)
        elif ca and trust.is_due(ca.pem, None, world):
            cause = f"The CA expires on {pki.day_of(ca.not_after)}."
            yield Finding(WARNING, "ca-expiry", world.options.group, cause, f"Run {command('rotate_ca', world)}.")
        elif certificate and trust.is_due(chain, None, world):
            cause = f"{leaf.cert_file} expires on {pki.day_of(certificate.not_after)}."
            yield Finding(WARNING, "certificate-expiry", host.name, cause, remedy)


def _of_server(world: World, placement: Placement, host: Host) -> Iterator[Finding]:
    server, cluster, run_cluster = host.apiserver, placement.cluster, f"Run {command('cluster', world)}."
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
        yield Finding(ERROR, "apiserver-peer-port", host.name, cause, run_cluster)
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
        yield Finding(ERROR if stranded else WARNING, "apiserver-stale", host.name, cause, run_cluster)


def _last_error(place: HostPlace | None) -> str:
    return f" Its journal says: {place.host.node.last_error}" if place and place.host.node.last_error else ""
