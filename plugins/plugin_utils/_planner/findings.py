"""What is wrong: the inventory, the live membership, files, processes, data and API servers, compared."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from ...module_utils._apiserver import wanted
from ...module_utils._cluster.model import Member
from ...module_utils._cluster.quorum import no_quorum
from ...module_utils._urls import same_urls, valid_urls
from ...module_utils._version import minor, parse_version
from .. import _pki
from . import trust
from .seating import Clutter, Seat, Seated, Seating, State
from .setups import forces_new_cluster, keeps_member_list, lists_members, quota_of, start_obstacle
from .steps import client_endpoints, command, listed
from .world import Host, World

ERROR, WARNING = "error", "warning"


@dataclass(frozen=True)
class Finding:
    severity: str
    code: str
    host: str
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.host}: {self.cause} {self.remedy}"


def find(world: World, seating: Seating, with_servers: bool = False) -> list[Finding]:
    found = list(_of_cluster(world, seating))
    for member in seating.cluster.members:
        found += _of_member(world, seating, member)
    for seat in seating.seats:
        found += _of_seat(world, seating, seat)
        found += _of_data(world, seating, seat)
        found += _of_files(world, seating, seat) if seat.host.seen else ()
    for seated in seating.members:
        found += _of_certificates(world, seating, seated)
    for server in world.servers if with_servers and seating.cluster.id else ():
        found += _of_server(world, seating, server)
    return sorted(dict.fromkeys(found), key=lambda finding: finding.severity)


def _of_cluster(world: World, seating: Seating) -> Iterator[Finding]:
    cluster, group = seating.cluster, world.wishes.group
    if _is_restoring(world, seating):
        remedy = f"Run {command('restore', world)} again with the same variables."
        yield Finding(ERROR, "restore-unfinished", group, "A restore was interrupted.", remedy)
    if not cluster.id:
        create = command("cluster", world, etcd_bootstrap_size=str(len(world.hosts)))
        remedy = f"Create one with {create}, or bring one back with {command('restore', world)}."
        yield Finding(ERROR, "no-cluster", group, "No host of the group holds a cluster.", remedy)
        return
    for rival in seating.rivals:
        ours = listed(seated.host.name for seated in seating.members) or "other hosts"
        cause = f"The group holds two clusters: {rival.cluster.id} here, and {cluster.id} on {ours}."
        remedy = "Give each a group of its own or, if one is a lone stray, set etcd_reset_stale_data=true on it alone."
        yield Finding(ERROR, "two-clusters", listed(host.name for host in rival.hosts) or group, cause, remedy)
    if cluster.denied:
        remedy = "Set etcd_auth_user and etcd_auth_password to an account with the root role."
        yield Finding(ERROR, "access-denied", group, f"etcd turns this run away: {cluster.denied}", remedy)
    elif not cluster.has_quorum:
        remedy = f"{command('cluster', world)} starts the members that can be started."
        yield Finding(ERROR, "no-quorum", group, no_quorum(cluster), remedy)
    if seating.record.rotation and seating.record.rotation.phase != "finished":
        finish = {} if seating.record.rotation.phase == "spreading" else {"etcd_rotate_ca_finish": "true"}
        remedy = f"Go on with {command('rotate_ca', world, **finish)}."
        yield Finding(WARNING, "rotation-unfinished", group, "A CA rotation is under way.", remedy)
    yield from _of_membership(world, seating)
    yield from _of_alarms(world, seating)


def _is_restoring(world: World, seating: Seating) -> bool:
    """The record is the new cluster's, and is written while the hosts still hold the old one, or hold none."""
    for record in sorted((host.node.record for host in world.seen), key=lambda record: -record.serial):
        concerned = ("", record.cluster_id, *(record.restore.replaces.split(",") if record.restore else ()))
        if record.serial and seating.cluster.id in concerned:
            return bool(record.restore and not record.restore.finished)
    return False


def _of_membership(world: World, seating: Seating) -> Iterator[Finding]:
    cluster, group = seating.cluster, world.wishes.group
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
            where = listed(map(seating.where, twins))
            yield Finding(ERROR, "duplicate-name", where, f"{count} members are named {name}.", remedy)


def _of_alarms(world: World, seating: Seating) -> Iterator[Finding]:
    for alarm in seating.cluster.alarms:
        where = seating.where(seating.cluster.member(alarm.member_id) or Member(alarm.member_id))
        cure = command("replace", world, etcd_replace=where)
        if alarm.kind == "NOSPACE":
            cure = command("defrag", world, etcd_defrag_compact="true")
        cause = f"The alarm {alarm.kind} is raised, and etcd refuses writes."
        yield Finding(ERROR, "alarm", where, cause, f"Run {cure}.")


def _of_member(world: World, seating: Seating, member: Member) -> Iterator[Finding]:
    seat, where, cluster = seating.seat_of(member), seating.where(member), seating.cluster
    remove = command("remove", world, etcd_remove=member.id)
    finish = f"Finish the join with {command('cluster', world)}." if seat else f"Add its host, or run {remove}."
    if member.is_learner:
        yield Finding(WARNING, "learner", where, f"{member.label} is still a learner, and blocks other joins.", finish)
    elif not member.started:
        cause = f"The voter {member.label} was added and has never started, yet it counts towards quorum."
        yield Finding(ERROR, "unstarted-voter", where, cause + _last_error(seat), finish)
    elif not member.healthy and not cluster.denied and not (seat and seat.state in (State.LOST, State.MOVED)):
        cause = f"The member {member.name} is not healthy: {member.error.rstrip('.') or 'it does not answer'}."
        remedy = f"Start it with {command('cluster', world)} or, if it is lost, run {remove}."
        yield Finding(ERROR, "member-down", where, cause + _last_error(seat), remedy)
    if not seat:
        cause = f"The member {member.label} has no host in the group {world.wishes.group}."
        yield Finding(WARNING, "not-in-inventory", where, cause, f"Add its host, or run {remove}.")
    if any(url.is_loopback for url in valid_urls(member.peer_urls)):
        severity = ERROR if len(world.hosts) > 1 else WARNING
        cause = f"It is registered as {', '.join(member.peer_urls)}, where no other host can reach it."
        yield Finding(severity, "localhost-peer-url", where, cause, f"Run {command('cluster', world)}.")
    if any(removal.id == member.id for removal in seating.record.removals):
        yield Finding(WARNING, "removal-unfinished", where, "Its removal was interrupted.", f"Run {remove}.")
    peer_urls = set(map(str, valid_urls(member.peer_urls)))
    blind = [host.name for host in world.seen if peer_urls & set(host.node.unreachable_peers)]
    if blind and seat and seat.state is State.MEMBER and seat.host.node.setup.pid:
        cause = f"etcd runs, but {listed(blind)} cannot connect to its peer URL {', '.join(member.peer_urls)}."
        remedy = "Open the port in the firewall, and check ETCD_LISTEN_PEER_URLS."
        yield Finding(ERROR, "blocked-peer-port", where, cause, remedy)
    limit = quota_of(seat.host) if seat and seat.host.seen else 0
    if limit and member.db_size >= 0.8 * limit:
        cause = f"The database fills {100 * member.db_size // limit}% of its quota."
        remedy = f"Run {command('defrag', world, etcd_defrag_compact='true')}, or raise ETCD_QUOTA_BACKEND_BYTES."
        yield Finding(WARNING, "quota", where, cause, remedy)


def _of_seat(world: World, seating: Seating, seat: Seat) -> Iterator[Finding]:
    host, data = seat.host, seat.host.node.data
    replace = f"Run {command('replace', world, etcd_replace=host.name)}."
    removed = not seat.member and seating.removal_of(host)
    if seat.state is State.AWAY and not removed:
        cause = f"This host {host.absence}, so its work is pending."
        yield Finding(WARNING, "pending", host.name, cause, "Run again with it.")
    elif seat.state is State.LOST and seat.member:
        cause = f"The member {seat.member.name} is registered, but this host no longer has its data."
        yield Finding(ERROR, "lost-data", host.name, cause, replace)
    elif seat.state is State.MOVED and seat.member:
        cause = f"The member is registered at {', '.join(seat.member.peer_urls)}, and this host has another address."
        yield Finding(ERROR, "moved", host.name, cause, replace)
    elif seat.clutter is Clutter.FORMER:
        cause = f"{data.path} holds the data of the member {data.member_id}, which the cluster has removed."
        remedy = f"{replace[:-1]} to join afresh, or {command('remove', world, etcd_remove=host.name)} to retire it."
        yield Finding(ERROR, "removed-member", host.name, cause, remedy)
    elif removed:
        cause = "This host was removed from the cluster, and stays out."
        remedy = f"Take it out of the inventory, or bring it back: {replace}"
        yield Finding(WARNING, "removed-host", host.name, cause, remedy)
    elif seat.state is State.OUTSIDE and seating.cluster.id and seat.clutter is not Clutter.FOREIGN:
        yield Finding(WARNING, "not-joined", host.name, "This host is no member.", f"Run {command('cluster', world)}.")


def _of_data(world: World, seating: Seating, seat: Seat) -> Iterator[Finding]:
    host, data = seat.host, seat.host.node.data
    if seat.clutter is Clutter.FOREIGN and not any(host in rival.hosts for rival in seating.rivals):
        whose = f"another cluster's data (cluster {data.cluster_id})" if data.cluster_id else "data that cannot be read"
        remedy = f"If nobody needs it, set it aside with {command('cluster', world, etcd_reset_stale_data='true')}."
        yield Finding(ERROR, "foreign-data", host.name, f"{data.path} holds {whose}.", remedy)
    twins = [other.host.name for other in seating.members if seat.member and other.member.id == seat.member.id]
    if len(twins) > 1:
        remedy = "List each machine once. If one is a clone, stop its etcd and move its data away."
        yield Finding(ERROR, "duplicate-host", listed(twins), "These hosts hold the same member's data.", remedy)


def _of_files(world: World, seating: Seating, seat: Seat) -> Iterator[Finding]:
    host, setup, member = seat.host, seat.host.node.setup, seat.member
    mend = f"Run {command('cluster', world)}."
    for problem in setup.problems:
        harmless = problem.code == "flag-and-variable" and minor(host.node.software.version) == (3, 3)
        yield Finding(WARNING if harmless else ERROR, problem.code, host.name, problem.cause, problem.remedy)
    obstacle = start_obstacle(host) if seat.state is State.MEMBER else None
    if obstacle:
        yield Finding(WARNING, "cannot-start", host.name, *obstacle)
    if not member or not setup.unit_file:
        return
    joining = seat.state is State.REGISTERED or not member.started
    severity = ERROR if joining else WARNING
    if setup.settings.get("ETCD_INITIAL_CLUSTER_STATE", "new") == "new" and keeps_member_list(host):
        effect = "so it founds a cluster instead of joining" if joining else "so after a wipe it would found a cluster"
        yield Finding(severity, "state-new", host.name, f"ETCD_INITIAL_CLUSTER_STATE is `new`, {effect}.", mend)
    if keeps_member_list(host) and not lists_members(host, seating.cluster.members):
        yield Finding(severity, "initial-cluster", host.name, "ETCD_INITIAL_CLUSTER is not the live member list.", mend)
    name = setup.settings.get("ETCD_NAME")
    if joining and name and any(other.name == name and other.id != member.id for other in seating.cluster.members):
        yield Finding(ERROR, "duplicate-name", host.name, f"Its ETCD_NAME {name} is another member's.", mend)
    if forces_new_cluster(host):
        cause = "ETCD_FORCE_NEW_CLUSTER is on: at its next start this member would drop all the others."
        remedy = f"Take it out of {setup.origins['ETCD_FORCE_NEW_CLUSTER'].path}."
        yield Finding(ERROR, "force-new-cluster", host.name, cause, remedy)
    changed = [*setup.restart_keys, *(["the trusted CAs"] if host.node.certificates.trust_changed else [])]
    if changed:
        cause = f"The files have changed since etcd started: {listed(changed)}."
        yield Finding(WARNING, "restart-owed", host.name, cause, f"Run {command('restart', world)}.")
    if seat.state is State.MEMBER and not setup.enabled and not setup.masked:
        cause = "The service is not enabled, so the member stays down after a reboot."
        yield Finding(WARNING, "not-enabled", host.name, cause, f"Run `systemctl enable {setup.service}` there.")


def _of_certificates(world: World, seating: Seating, seated: Seated) -> Iterator[Finding]:
    host, pems = seated.host, seated.host.node.certificates.pems
    for leaf in trust.member_leaves(host, seated.member.peer_urls):
        chain, bundle = pems.get(leaf.cert_file, ""), pems.get(leaf.ca_file, "")
        remedy = f"Run {command('cluster', world)}."
        if not trust.find_signer(bundle, world, seating):
            remedy = f"Replace it, or run {command('cluster', world)} with etcd_ca_cert and etcd_ca_key."
        wrong = trust.leaf_faults(host, leaf, bundle if leaf.is_peer else "", world.now)
        certificate, ca = trust.first_of(chain), _pki.issuer_of(chain, bundle)
        if wrong:
            severity = WARNING if seated.member.healthy and certificate and certificate.not_after > world.now else ERROR
            yield Finding(severity, "certificate", host.name, f"{leaf.cert_file} {listed(wrong)}.", remedy)
        elif ca and trust.is_due(ca.pem, None, world):
            cause = f"The CA expires on {_pki.day_of(ca.not_after)}."
            yield Finding(WARNING, "ca-expiry", world.wishes.group, cause, f"Run {command('rotate_ca', world)}.")
        elif certificate and trust.is_due(chain, None, world):
            cause = f"{leaf.cert_file} expires on {_pki.day_of(certificate.not_after)}."
            yield Finding(WARNING, "certificate-expiry", host.name, cause, remedy)


def _of_server(world: World, seating: Seating, host: Host) -> Iterator[Finding]:
    server, cluster, mend = host.apiserver, seating.cluster, f"Run {command('cluster', world)}."
    if not host.seen:
        yield Finding(WARNING, "pending", host.name, f"This API server {host.absence}.", "Run again with it.")
    for problem in server.problems:
        yield Finding(ERROR, problem.code, host.name, problem.cause, problem.remedy)
    if not server.path:
        return
    endpoints = client_endpoints(cluster) or cluster.endpoints
    peer_urls = [url for member in cluster.members for url in member.peer_urls]
    peers = [url for url in server.endpoints if wanted.shares_address([url], peer_urls)]
    if peers:
        cause = f"kube-apiserver is given {listed(peers)}, a peer port, where it needs the client port."
        yield Finding(ERROR, "apiserver-peer-port", host.name, cause, mend)
    elif not wanted.uses_cluster(server, cluster_id=cluster.id, member_urls=seating.urls):
        cause = f"kube-apiserver uses {listed(server.endpoints)}, which is not this cluster."
        remedy = f"If it should use this one, run {command('cluster', world, kube_apiserver_switch_cluster='true')}."
        yield Finding(WARNING, "apiserver-other-cluster", host.name, cause, remedy)
    elif wanted.needs_update(server, endpoints=endpoints, cluster_id=cluster.id, member_urls=seating.urls):
        stale = listed(server.endpoints)
        cause = f"kube-apiserver has stale endpoints: {stale}, and the voters are {listed(endpoints)}."
        if same_urls(server.endpoints, endpoints):
            cause = "kube-apiserver's process, its overrides or kubeadm's configuration have stale endpoints."
        stranded = set(server.endpoints) <= set(server.dead)
        yield Finding(ERROR if stranded else WARNING, "apiserver-stale", host.name, cause, mend)


def _last_error(seat: Seat | None) -> str:
    return f" Its journal says: {seat.host.node.last_error}" if seat and seat.host.node.last_error else ""
