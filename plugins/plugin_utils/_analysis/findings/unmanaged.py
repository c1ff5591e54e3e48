"""Members that neither a systemd unit nor kubeadm runs. They are read, and whoever runs them changes them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ....module_utils._base.urls import remote_urls
from ....module_utils._model.findings import ERROR, Finding, FindingCode
from ..core.wording import listed
from ..hosts.placement import HostPlace, Placement
from ..hosts.recovery import can_regain_quorum, stopped_voters, unstarted_voters
from ..hosts.setups import why_it_cannot_start
from ..hosts.world import Host, World
from .rules.apiserver_health import of_own_certificates

# These need nothing but etcd's API and a look at its files.
JOBS_THAT_WORK = ("status", "inspect", "backup", "verify_backup", "export", "defrag", "access")
_GUIDE = "docs/containers.md"

_START = "Start etcd there as it is usually started. If it runs or exits, read its own log."
_RENEW = "Replace the file with a new certificate from the same CA. etcd reads it again with no restart."
_NEW_CA = "Give the members and their clients certificates from a new CA, and restart the members one at a time."
_NEW_VERSION = "Start the members from a newer etcd, one member and one minor version at a time."
_REBUILD = "Remove the member with `etcdctl member remove`, add it again, and start it on an empty data directory."
_BY_HAND: dict[FindingCode, str] = {
    "no-cluster": "Start etcd as it is usually started, or read its own log, and look again.",
    "no-quorum": "Start the missing members as they are usually started. If they run or exit, read their own logs.",
    "member-down": _START,
    "unstarted-voter": "Start that member, or take it out with `etcdctl member remove`.",
    "learner": "Once it has caught up, run `etcdctl member promote`.",
    "not-joined": "Add it with `etcdctl member add` and start etcd there, or take the host out of the group.",
    "not-in-inventory": "Add its host, or take the member out with `etcdctl member remove`.",
    "even-size": "Add a member with `etcdctl member add`, and start it like the others.",
    "localhost-peer-url": "Before you add a member, give it a real address with `etcdctl member update`.",
    "moved": "Give the member its new peer URL with `etcdctl member update`.",
    "lost-data": _REBUILD,
    "data-differs": f"Find out which member is wrong. {_REBUILD}",
    "alarm": f"{_REBUILD} Then run `etcdctl alarm disarm`.",
    "certificate": _RENEW,
    "certificate-expiry": _RENEW,
    "ca-expiry": _NEW_CA,
    "ca-expired": _NEW_CA,
    "old-version": _NEW_VERSION,
    "mixed-versions": "Start all members from the newest of these versions, one at a time.",
    "no-compaction": "Start the members with --auto-compaction-mode=periodic --auto-compaction-retention=1h, in turn.",
    "plain-http": "Give the members and their clients certificates, or keep all other hosts away with a firewall.",
    "peer-port-open": "Give the peers a CA of their own, or limit them with --peer-cert-allowed-hostname.",
    "quota": (
        "quorate.etcd.inspect says what fills it. Run quorate.etcd.defrag with etcd_defrag_compact=true, or raise "
        "--quota-backend-bytes."
    ),
    "slow-network": "Check the network there. If the distance is intended, raise --election-timeout on all members.",
    "history-reset": (
        "To get the earlier data back, restore that backup with `etcdutl snapshot restore`. If today's data is what "
        "you want, move the earlier backups elsewhere."
    ),
}
_OTHERWISE = f"The playbooks change no cluster whose members have no systemd unit. Do it by hand, or see {_GUIDE}."
# Where a finding with one of these codes has no fix, what it tells a person to do holds for any member.
_FOR_ANY_MEMBER: set[FindingCode] = {
    "access-denied",
    "apiserver-down",
    "apiserver-locked-out",
    "apiserver-stopped",
    "backup-stale",
    "blocked-peer-port",
    "cannot-start",
    "data-in-memory",
    "data-left-behind",
    "duplicate-host",
    "flag-and-variable",
    "force-new-cluster",
    "glued-comment",
    "health-unknown",
    "no-backup",
    "not-enabled",
    "other-certificate",
    "pending",
    "restart-owed",
    "shadowed-manifest",
    "slow-disk",
    "unreadable-apiserver",
    "unreadable-line",
    "unstable-leader",
}


def works_without_a_unit(name: str) -> bool:
    """Whether the job of this name can be run on such members."""
    return name in JOBS_THAT_WORK


def unmanaged_hosts(world: World) -> list[Host]:
    return [host for host in world.seen if host.node.setup.unmanaged]


def how_it_runs(host: Host) -> str:
    setup = host.node.setup
    if setup.pid:
        return f"etcd runs {setup.unmanaged}, and has no systemd unit of its own."
    return f"etcd is set up {setup.unmanaged}, which is stopped and has no systemd unit."


def way_forward(world: World) -> str:
    return (
        f"{world.options.group}: This job would have to configure, stop or start etcd, which it does only through a "
        "unit or kubeadm's static pod. Make the change with the tool that runs these members. Or give each member a "
        f"unit with the same settings and data directory, one at a time, as {_GUIDE} shows. If you mean a second "
        "cluster on these hosts, give it its own etcd_service, etcd_client_port and etcd_peer_port."
    )


def unmanaged_notes(world: World) -> tuple[str, ...]:
    hosts = unmanaged_hosts(world)
    if not hosts:
        return ()
    return (
        f"{listed(host.name for host in hosts)}: etcd has no systemd unit here, so no playbook configures, stops or "
        f"starts it. These work: {listed(JOBS_THAT_WORK)}.",
    )


def with_advice_by_hand(world: World, placement: Placement, findings: Iterable[Finding]) -> list[Finding]:
    """The findings as they hold for a group with such a member: none advises a job that would be refused."""
    if not unmanaged_hosts(world):
        return list(findings)
    places = {place.host.name: place for place in placement.places}
    adapted = []
    for finding in findings:
        place = places.get(finding.host)
        if place and _is_beside_the_point(finding, place):
            continue
        finding = _with_true_cause(world, finding, place)
        if not _can_be_followed(world, placement, finding, place):
            finding = replace(finding, remedy=_BY_HAND.get(finding.code, _OTHERWISE), fix=None)
        adapted.append(finding)
    return adapted


def _is_beside_the_point(finding: Finding, place: HostPlace) -> bool:
    setup = place.host.node.setup
    if finding.code in ("cannot-start", "data-dir-differs"):
        return not setup.exists
    # The hosts need not reach into the containers' network, in which the members reach each other.
    if finding.code in ("blocked-peer-port", "blocked-client-port"):
        return setup.own_network and bool(place.member and place.member.healthy)
    return False


def _with_true_cause(world: World, finding: Finding, place: HostPlace | None) -> Finding:
    if finding.code == "no-cluster":
        causes = " ".join(f"{host.name}: {how_it_runs(host)}" for host in unmanaged_hosts(world))
        return replace(finding, cause=f"No member's data can be read. {causes}")
    if not place or not place.member:
        return finding
    node = place.host.node
    # Only a process or a container tells where such a member keeps its data.
    shows_etcd = node.setup.exists or node.setup.pid or node.data.exists
    if finding.code == "lost-data" and not shows_etcd:
        cause = f"The member {place.member.name} is not healthy: no etcd runs on this host."
        return replace(finding, code="member-down", cause=cause, remedy=_START, fix=None)
    if finding.code == "member-down" and node.setup.unmanaged and not node.setup.pid:
        return replace(finding, cause=f"{finding.cause} {how_it_runs(place.host)}")
    return finding


def _can_be_followed(world: World, placement: Placement, finding: Finding, place: HostPlace | None) -> bool:
    """Whether the finding can be dealt with as it says, with no job that would be refused."""
    if finding.fix:
        # Beside a defragmentation, the finding quota offers a higher quota through `cluster`.
        return works_without_a_unit(finding.fix.job) and finding.code != "quota"
    if finding.code == "no-quorum":
        return _lacks_only_a_leader(placement)
    if finding.code == "two-clusters":
        # A job joins a cluster of one to the others, and the hosts of a cluster that a restore has replaced.
        return not placement.returned and not any(rival.is_lone for rival in placement.rivals)
    if finding.code == "certificate-expiry":
        return any(finding in of_own_certificates(world, server) for server in world.observed_servers or ())
    if place and place.host.seen and _is_for_the_operator(finding, place):
        return True
    return finding.code in _FOR_ANY_MEMBER


def _lacks_only_a_leader(placement: Placement) -> bool:
    """Enough members run, so there is none to start."""
    if not can_regain_quorum(placement) or stopped_voters(placement) or unstarted_voters(placement):
        return False
    return not any(placed.host.node.failure == "frozen" for placed in placement.members)


def _is_for_the_operator(finding: Finding, place: HostPlace) -> bool:
    """For these codes, the state of the host decides whether the way forward needs a job."""
    host = place.host
    node = host.node
    if finding.code == "unknown-setting":
        return not any(host.options.settings.get(key) for key in node.unknown_settings)
    if not place.member:
        return False
    if finding.code == "member-down":
        # A member that runs and has no leader needs its network checked. Any other needs a start.
        return node.is_running and not why_it_cannot_start(host)
    if finding.code == "disk-space":
        # A member that a full disk has stopped needs a start.
        return place.member.reachable or finding.severity != ERROR
    if finding.code == "blocked-client-port":
        # A member that advertises no real address needs other settings. Otherwise a firewall is the cause.
        return bool(remote_urls(place.member.client_urls))
    return False
