"""What a removal adds for stacked members. The API server beside each stops with it, or moves to the external etcd."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.members.cluster import Member
from ....module_utils._model.members.quorum import restart_refusal
from ....module_utils._model.operations.member import StopBeforeRemoval
from ..._analysis.advice.advice import command
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.kubeadm import JOIN, external_members, stacked_members
from ..._analysis.hosts.placement import Placement, State
from ..._analysis.hosts.world import Host, World
from ..clients import apiservers, control_plane
from ..core.steps import Draft
from ..joiner.kubeadm import require_permission_to_mix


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
    """Point the API servers on these hosts at the external members.

    The ConfigMap changes before the last stacked member goes. After that, no run would know the hosts as kubeadm's.
    """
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
    if not for_good:
        return
    for server in servers:
        draft.warn(
            f"{server.name}: The API server here uses only this member, so it stays stopped. Take it out of the load "
            "balancer."
        )
        _say_how_to_replace(draft, server)


def warn_of_absent_node(draft: Draft, placement: Placement, host: Host) -> None:
    """A host that cannot be seen is taken for a control plane if kubeadm runs all the members that can be seen."""
    if stacked_members(placement) and not external_members(placement):
        _say_how_to_replace(draft, host)


def _say_how_to_replace(draft: Draft, host: Host) -> None:
    draft.warn(
        f"{host.name}: Kubernetes still lists this node. Delete it with `kubectl delete node`, and run `kubeadm reset` "
        f"on the host if that is used again. {JOIN} adds a control plane in its place."
    )


def stop_if_wiped(draft: Draft, placement: Placement, member: Member, hosts: Sequence[Host]) -> None:
    """Stop a member that kubelet would start again without its data."""
    place = placement.place_of(member)
    if not place or place.host not in hosts:
        return
    is_wiped = place.state is not State.MEMBER and place.host.node.setup.enabled
    # A member that quorum needs runs until it is removed. Its API server has been stopped already.
    if is_wiped and not restart_refusal(draft.cluster, member):
        stopping = StopBeforeRemoval(member.id, serves=member.healthy)
        draft.add("Stop etcd on {hosts}, which has lost its data", [(place.host, [stopping])])
