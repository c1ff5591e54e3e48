"""What is wrong with the cluster as a whole."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from .....module_utils._base.urls import valid_urls
from .....module_utils._model.findings import ERROR, WARNING, Finding
from .....module_utils._model.members import cluster_causes
from .....module_utils._model.members.data_hashes import differing, disputed
from .....module_utils._model.members.initial_cluster import listed_peers
from .....module_utils._model.members.quorum import lost_quorum
from ...advice.advice import Advice, command, run, with_inspection
from ...advice.package_clusters import SAME_ID, package_clusters, to_join_package_clusters
from ...advice.stuck_joins import to_regain_quorum
from ...core.wording import listed
from ...hosts.candidates import CandidateCluster
from ...hosts.identity import answers_to
from ...hosts.kubeadm import JOIN, is_leaving_kubeadm, stacked_members
from ...hosts.placement import Placement, State
from ...hosts.recovery import (
    can_regain_quorum,
    held_clusters,
    lost_voters,
    stopped_voters,
    survivors,
    unstarted_voters,
    with_unreadable_log,
)
from ...hosts.setups import why_it_cannot_start
from ...hosts.world import World
from ...salvage.advice import needs_salvage, to_salvage
from ...salvage.holders import damage_on, holders_of
from .login import of_rejected_login


def of_cluster(world: World, placement: Placement) -> Iterator[Finding]:
    cluster = placement.cluster
    group = world.options.group
    if not cluster.id and holders_of(world, placement):
        cause = f"No member can start, and no log names its cluster any more.{_damage(placement)}"
        yield Finding(ERROR, "no-quorum", group, cause, *to_salvage(world, placement))
        return
    if not cluster.id:
        create = command("cluster", world, etcd_bootstrap_size=str(len(world.hosts)))
        remedy = f"Create one with {create}, or bring one back with {command('restore', world)}."
        yield Finding(ERROR, "no-cluster", group, "No host of the group holds a cluster.", remedy)
        return
    of_packages = package_clusters(world, placement)
    for rival in placement.rivals:
        if rival.hosts and rival.hosts[0] in of_packages:
            where = listed(host.name for host in of_packages)
            cause = f"These hosts hold {len(of_packages)} separate clusters. {SAME_ID}"
            yield Finding(ERROR, "two-clusters", where, cause, *to_join_package_clusters(world, placement))
            continue
        ours = listed(placed.host.name for placed in placement.members) or "other hosts"
        cause = f"The group holds two clusters: {rival.cluster.id} here, and {cluster.id} on {ours}."
        where = listed(host.name for host in rival.hosts) or group
        yield Finding(ERROR, "two-clusters", where, cause, _to_one_cluster(world, placement, rival))
    # Without quorum here only the old cluster takes writes, and its hosts cannot join before that is repaired.
    if cluster.has_quorum:
        yield from (_of_returned(world, placement, old) for old in placement.returned)
    if cluster.denied:
        yield of_rejected_login(world, placement)
    elif cluster.quorum == "no":
        cause = lost_quorum(cluster) + _damage(placement) + _journals(placement)
        yield Finding(ERROR, "no-quorum", group, cause, *_to_quorum(world, placement))
    yield from _of_membership(world, placement)
    yield from _of_data(world, placement)


def _to_one_cluster(world: World, placement: Placement, rival: CandidateCluster) -> str:
    """The fix for two clusters. It names a command only for a cluster of one that was once part of the other."""
    if not _belongs_with_us(placement, rival):
        return (
            "Give each cluster a group of its own. If one is a single member that you do not need, set "
            "etcd_reset_stale_data=true on that host only."
        )
    # A command that named only one of them would be refused because of the others.
    names = [other.hosts[0].name for other in placement.rivals if _belongs_with_us(placement, other)]
    rejoin = command("replace", world, etcd_replace=",".join(names), etcd_reset_stale_data="true")
    return (
        f"To make them one cluster again, run {rejoin}. That sets the data on {listed(names)} aside, including any "
        "writes that were made only there."
    )


def _belongs_with_us(placement: Placement, rival: CandidateCluster) -> bool:
    if not rival.is_lone or not rival.hosts:
        return False
    initial_cluster = rival.hosts[0].node.setup.settings.get("ETCD_INITIAL_CLUSTER", "")
    peers = valid_urls(url for dummy, url in listed_peers(initial_cluster))
    lists_our_hosts = any(answers_to(placed.host, url.host) for placed in placement.members for url in peers)
    # kubeadm lists no other host, and a stacked member creates such a cluster by itself once its data is gone.
    wiped = any(place.host in rival.hosts for place in stacked_members(placement))
    return wiped or lists_our_hosts


def _of_returned(world: World, placement: Placement, old: CandidateCluster) -> Finding:
    """The finding has no automatic fix, because only a person can give up the old cluster's newer writes."""
    names = [host.name for host in old.hosts]
    ours = listed(placed.host.name for placed in placement.members) or "other hosts"
    cause = (
        f"Two clusters are running, and both take writes: {placement.cluster.id} on {ours}, which a restore created, "
        f"and here the old cluster {old.cluster.id}, which it replaced. Neither sees the other's writes."
    )
    rejoin = command("cluster", world, etcd_reset_stale_data="true")
    # `cluster` leaves out a host that is a member already, or that has been removed.
    places = [place for place in placement.places if place.host.name in names]
    if any(place.state is State.LOST or placement.removal_of(place.host) for place in places):
        rejoin = command("replace", world, etcd_replace=",".join(names), etcd_reset_stale_data="true")
    fix = (
        f"Point every client at {ours}, and copy any keys that you need from the old cluster. Then run {rejoin}. That "
        f"stops etcd on {listed(names)}, sets its data aside with the writes that only it has, and joins the restored "
        "cluster there."
    )
    in_reach = {host.node.data.member_id for host in old.hosts}
    elsewhere = [member.label for member in old.cluster.members if member.healthy and member.id not in in_reach]
    if elsewhere:
        fix += f" Also stop the old cluster's etcd on {listed(elsewhere)}, which this run cannot reach."
    return Finding(ERROR, "two-clusters", listed(names), cause, fix)


def _damage(placement: Placement) -> str:
    hosts = (*survivors(placement), *with_unreadable_log(placement))
    return "".join(f" On {host.name}:{damage_on(host)}" for host in hosts if damage_on(host))


def _journals(placement: Placement) -> str:
    failing = (placed.host for placed in placement.members if placed.host.node.failure and placed.host.node.last_error)
    return "".join(f" The journal of {host.name} says: {host.node.last_error.rstrip('.')}." for host in failing)


def _to_quorum(world: World, placement: Placement) -> Advice:
    merely_stopped = [placed for placed in stopped_voters(placement) if not placed.host.node.failure]
    if merely_stopped and package_clusters(world, placement):
        # `cluster` would start the member, and then fail because of the other hosts' data.
        return to_join_package_clusters(world, placement)
    if can_regain_quorum(placement):
        return _fix_by_starting(world, placement)
    if not _damaged(placement):
        return to_regain_quorum(world, placement) or _fix_by_restore(world, placement)
    return _fix_by_restore(world, placement)


def _fix_by_starting(world: World, placement: Placement) -> Advice:
    """The fix for a lost quorum, if enough voters run or can be started."""
    stopped = [placed.host for placed in stopped_voters(placement)]
    stuck = [host for host in stopped if host.node.failure or why_it_cannot_start(host)]
    if stuck:
        names = listed(host.name for host in stuck)
        text = f"Fix what keeps etcd from starting on {names}, and run {command('cluster', world)}."
        for host in stuck:
            start_problem = why_it_cannot_start(host)
            if start_problem:
                text += f" {host.name}: {' '.join(start_problem)}"
        return Advice(text.strip() + _if_damaged(world, placement))
    frozen = any(placed.host.node.failure == "frozen" for placed in placement.members)
    if frozen or stopped or unstarted_voters(placement):
        starting = run("cluster", world, "{command} starts the members that can be started.")
        return Advice(starting.remedy + _if_damaged(world, placement), starting.fix)
    return Advice(
        "Enough members are running, but they cannot elect a leader. Check the network between their peer ports."
    )


def _fix_by_restore(world: World, placement: Placement) -> Advice:
    """The fix for a lost quorum, if too few voters are left."""
    # A host that has moved is up, and has a finding of its own.
    lost = [placement.where(voter) for voter in lost_voters(placement.with_moved_members)]
    missing = listed(lost or (host.name for host in world.hosts if not host.seen))
    if needs_salvage(world, placement):
        return to_salvage(world, placement)
    if not _may_be_sound(placement):
        return Advice(f"Bring back {missing}. If they are lost for good, run quorate.etcd.restore with a snapshot.")
    restore = _survivor_restore(world, placement)
    return Advice(
        f"Bring back {missing}. If they are lost for good, make sure that they stay off, and run {restore}. That loses "
        "the writes which only they have, and stops the API servers meanwhile."
    )


def _if_damaged(world: World, placement: Placement) -> str:
    """A sentence on what to do if the stopped voters' data turns out to be damaged.

    Some damage shows only at a start, and the collection does not know every message with which etcd reports it.
    """
    doubtful = [placed.host.name for placed in stopped_voters(placement)]
    if not doubtful or len(_may_be_sound(placement)) < 2 or any(voter.unknown for voter in placement.cluster.voters):
        return ""
    return (
        f" Only if quorum does not return because the data on {' or '.join(doubtful)} is damaged, run "
        f"{_survivor_restore(world, placement)}. That loses the writes which only lost members have, and stops the API "
        "servers meanwhile. If damage would cost more, it first says what, and stops."
    )


def _may_be_sound(placement: Placement) -> set[str]:
    return {host.name for host in survivors(placement)} - _damaged(placement)


def _damaged(placement: Placement) -> set[str]:
    """The members' hosts whose data is known to be damaged."""
    failing = {host.name for host in survivors(placement) if host.node.failure == "damaged" or damage_on(host)}
    return failing | {host.name for host in with_unreadable_log(placement)}


def _survivor_restore(world: World, placement: Placement) -> str:
    """It has no etcd_restore_allow_loss, which would accept a salvage before anybody has read what that loses."""
    return command("restore", world, etcd_restore_survivor="auto", etcd_restore_confirm=held_clusters(world, placement))


def _of_membership(world: World, placement: Placement) -> Iterator[Finding]:
    cluster = placement.cluster
    group = world.options.group
    stacked = [place.host.name for place in stacked_members(placement)]
    # On the way out of kubeadm the size changes with every join and removal.
    if len(cluster.voters) % 2 == 0 and cluster.voters and not is_leaving_kubeadm(placement):
        cause = cluster_causes.even_size(len(cluster.voters))
        joining = JOIN if stacked else command("cluster", world)
        yield Finding(WARNING, "even-size", group, cause, f"Add a host and run {joining}.")
    for name, count in Counter(member.name for member in cluster.members if member.name).items():
        namesakes = [member for member in cluster.members if member.name == name]
        if count > 1:
            remedy = (
                "Give one of them a different ETCD_NAME in its configuration file, and run "
                f"{command('restart', world)}."
            )
            where = listed(map(placement.where, namesakes))
            yield Finding(ERROR, "duplicate-name", where, f"{count} members are named {name}.", remedy)


def _of_data(world: World, placement: Placement) -> Iterator[Finding]:
    cluster = placement.cluster
    group = world.options.group
    wrong = differing(cluster)
    places = [placement.place_of(member) for member in wrong]
    advice = run("replace", world, etcd_replace=",".join(map(placement.where, wrong)))
    if not all(place and place.host.seen for place in places):
        advice = run("remove", world, etcd_remove=",".join(member.id for member in wrong))
    for member in wrong:
        cause = cluster_causes.wrong_data(member)
        yield Finding(ERROR, "data-differs", placement.where(member), cause, *advice)
    if disputed(cluster):
        names = listed(map(placement.where, disputed(cluster)))
        cause = cluster_causes.disputed_data(names)
        fix = (
            "Compare the keys that matter on each member. Then run quorate.etcd.replace with the wrong one in "
            "etcd_replace, or restore a snapshot."
        )
        yield Finding(ERROR, "data-differs", group, cause, fix)
    for alarm in cluster.alarms:
        named = cluster.member(alarm.member_id)
        where = placement.where(named) if named else group
        advice = with_inspection(run("defrag", world, etcd_defrag_compact="true"), world)
        if alarm.kind != "NOSPACE":
            place = placement.place_of(named) if named else None
            text = "Run {command}, which disarms it once the members' data agree."
            variables = {"etcd_replace": where} if place else {}
            advice = run("replace", world, text, **variables)
        yield Finding(ERROR, "alarm", where, cluster_causes.raised_alarm(alarm), *advice)
