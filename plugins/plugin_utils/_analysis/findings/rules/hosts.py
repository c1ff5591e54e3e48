"""What is wrong with a host's place in the cluster, and with the data on it."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.findings import ERROR, WARNING, Finding
from ...advice.advice import Advice, command, run
from ...advice.package_clusters import SAME_ID, package_clusters, to_join_package_clusters
from ...hosts.kubeadm import JOIN, is_mixed, would_mix
from ...hosts.placement import HostPlace, Placement, StaleData, State
from ...hosts.world import LEFT_OUT, World
from ...salvage.holders import damage_on


def of_place(world: World, placement: Placement, place: HostPlace) -> Iterator[Finding]:
    host = place.host
    data = host.node.data
    rebuild = run("replace", world, etcd_replace=host.name)
    joining = run("cluster", world)
    if host.seen and would_mix(world, host) and not is_mixed(world):
        rebuild = _fix_with_kubeadm(world, place)
        joining = _fix_for_joining_stacked(world)
    removed = not place.member and placement.removal_of(host)
    if place.state is State.AWAY and not removed:
        cause = f"This host {host.absence}, so its work is pending."
        # A member that serves on an unseen host may be about to fail unnoticed, so that is an error. A member that is
        # down has an error of its own, and a host outside the play was not asked about.
        serves = place.member is not None and place.member.reachable
        severity = ERROR if serves and host.presence != LEFT_OUT else WARNING
        yield Finding(severity, "pending", host.name, cause, "Run again with this host included.")
    elif place.state is State.LOST and place.member:
        cause = f"The member {place.member.name} is registered, but this host no longer has its data."
        if place.stale_data is StaleData.FOREIGN and data.cluster_id:
            cause += f" It holds the cluster {data.cluster_id} instead, as after a restore of this member alone."
            rebuild = setting_aside("replace", world, place, "Run {command}.", etcd_replace=host.name)
        elif not data.cluster_id:
            cause += damage_on(host)
        yield Finding(ERROR, "lost-data", host.name, cause, *rebuild)
    elif place.stale_data is StaleData.FORMER:
        cause = f"{data.path} holds the data of the member {data.member_id}, which the cluster has removed."
        text = (
            f"Run {{command}} to join it as a new member, or {command('remove', world, etcd_remove=host.name)} to "
            "retire it."
        )
        yield Finding(ERROR, "removed-member", host.name, cause, *run("replace", world, text, etcd_replace=host.name))
    elif removed:
        cause = "This host was removed from the cluster, and stays out."
        fix = f"Take it out of the inventory, or bring it back: {rebuild.remedy}"
        yield Finding(WARNING, "removed-host", host.name, cause, fix)
    elif place.state is State.OUTSIDE and placement.cluster.id and place.stale_data is not StaleData.FOREIGN:
        yield Finding(WARNING, "not-joined", host.name, "This host is not a member of the cluster.", *joining)


def _fix_with_kubeadm(world: World, place: HostPlace) -> Advice:
    """The host has no manifest any more, and only kubeadm writes one."""
    if not place.member:
        return Advice(f"Run {JOIN} on it.")
    return run("remove", world, f"Run {{command}}, and then {JOIN} on the host.", etcd_remove=place.host.name)


def _fix_for_joining_stacked(world: World) -> Advice:
    leave = command("cluster", world, etcd_leave_kubeadm="true")
    return Advice(f"Run {JOIN} on it or, to move etcd off the control planes, {leave}.")


def of_data(world: World, placement: Placement, place: HostPlace) -> Iterator[Finding]:
    host = place.host
    data = host.node.data
    is_foreign = place.stale_data is StaleData.FOREIGN and not any(host in rival.hosts for rival in placement.rivals)
    if is_foreign and host in package_clusters(world, placement):
        cause = f"{data.path} holds another cluster's data than {placement.members[0].host.name} does. {SAME_ID}"
        yield Finding(ERROR, "foreign-data", host.name, cause, *to_join_package_clusters(world, placement))
    elif is_foreign:
        whose = f"another cluster's data (cluster {data.cluster_id})" if data.cluster_id else "data that cannot be read"
        # `cluster` leaves out a host that is a member already, or that has been removed.
        needs_replace = place.state is State.LOST or placement.removal_of(host)
        text = "If nobody needs it, set it aside with {command}."
        if needs_replace:
            advice = setting_aside("replace", world, place, text, etcd_replace=host.name)
        else:
            advice = setting_aside("cluster", world, place, text)
        yield Finding(ERROR, "foreign-data", host.name, f"{data.path} holds {whose}.", *advice)


def setting_aside(job: str, world: World, place: HostPlace, text: str, **variables: str) -> Advice:
    """The fix that sets a host's stale data aside.

    It is not automatic if it would stop another cluster that runs and has taken writes. A person must decide that.
    """
    advice = run(job, world, text, **variables, etcd_reset_stale_data="true")
    node = place.host.node
    if place.stale_data is StaleData.FOREIGN and node.setup.pid and node.data.written:
        return Advice(f"{advice.remedy} That stops an etcd which has taken writes, and its clients lose them.")
    return advice
