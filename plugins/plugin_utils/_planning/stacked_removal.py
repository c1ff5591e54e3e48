"""What a removal adds for stacked members. The API server beside each stops with it, or moves to the external etcd."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._model.cluster import Member
from ...module_utils._model.operations.member import StopBeforeRemoval
from ...module_utils._model.quorum import restart_refusal
from .._analysis.advice import command
from .._analysis.kubeadm import JOIN, external_members, stacked_members
from .._analysis.placement import Placement, State
from .._analysis.refusal import Refusal, RefusalCode
from .._analysis.wording import listed
from .._analysis.world import Host, World
from . import apiservers, control_plane
from .kubeadm import require_permission_to_mix
from .steps import Draft


def is_leaving(world: World, placement: Placement, hosts: Sequence[Host]) -> bool:
    """Whether these stacked hosts go as the last step of the move to an external etcd."""
    require_permission_to_mix(world, placement, hosts)
    if hosts and world.options.leave_kubeadm and not external_members(placement):
        raise Refusal(
            f"{listed(host.name for host in hosts)}: etcd_leave_kubeadm is set, and the cluster has no external member "
            f"for the API server to move to. First add the new hosts with "
            f"{command('cluster', world, etcd_leave_kubeadm='true')} or, to remove the control plane, unset it.",
            code=RefusalCode.BAD_INPUT,
        )
    return bool(hosts) and world.options.leave_kubeadm


def move_servers(draft: Draft, placement: Placement, hosts: Sequence[Host], endpoints: tuple[str, ...]) -> None:
    """The ConfigMap changes before the last member goes, as from then on no run would know the hosts as kubeadm's."""
    names = [host.name for host in hosts]
    # One that an interrupted run has moved may not have been seen ready yet.
    servers = [server for server in draft.world.servers if server.name in names and server.apiserver.path]
    apiservers.follow(draft, placement, servers, endpoints=endpoints, leave_loopback=True)
    if all(place.host in hosts for place in stacked_members(placement)):
        control_plane.declare_external(draft, hosts, endpoints)
    options = draft.world.options
    draft.warn(
        f"{listed(names)}: Afterwards, have these hosts in the group {options.apiserver_group} and not in "
        f"{options.group}. kubeadm no longer renews etcd's certificates: {command('cluster', draft.world)} does."
    )


def stop_servers(draft: Draft, placement: Placement, hosts: Sequence[Host], *, for_good: bool) -> None:
    servers = control_plane.servers_beside(draft, placement, hosts)
    control_plane.stop_servers(draft, servers)
    for server in servers if for_good else ():
        draft.warn(
            f"{server.name}: The API server here uses only this member, so it stays stopped. Take it out of the load "
            "balancer."
        )
        say_how_to_replace(draft, server)


def say_how_to_replace(draft: Draft, host: Host) -> None:
    draft.warn(
        f"{host.name}: Kubernetes still lists this node. Delete it with `kubectl delete node`, and run `kubeadm reset` "
        f"on the host if that is used again. {JOIN} adds a control plane in its place."
    )


def stop_if_wiped(draft: Draft, placement: Placement, member: Member, hosts: Sequence[Host]) -> None:
    """Where quorum needs the member up to the end, its API server has at least been stopped."""
    place = placement.place_of(member)
    wiped = place and place.host in hosts and place.state is not State.MEMBER and place.host.node.setup.enabled
    if place and wiped and not restart_refusal(draft.cluster, member):
        stopping = StopBeforeRemoval(member.id, serves=member.healthy)
        draft.add("Stop etcd on {hosts}, which has lost its data", [(place.host, [stopping])])
