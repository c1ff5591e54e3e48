"""What follows where kubeadm runs the members: which hosts it must join, and which API server is a member's own."""

from __future__ import annotations

from ....module_utils._model.kubernetes.desired_endpoints import is_local_only
from .placement import HostPlace, Placement, State
from .setups import is_stacked
from .world import Host, World

JOIN = "`kubeadm join --control-plane`"
UPGRADE = "`kubeadm upgrade apply` on the first control plane, and `kubeadm upgrade node` on the others"
ROTATION = "kubeadm has no command for that: follow Manual Rotation of CA Certificates in Kubernetes' documentation."


def stacked_members(placement: Placement) -> list[HostPlace]:
    return [place for place in placement.places if place.member and is_stacked(place.host)]


def external_members(placement: Placement) -> list[HostPlace]:
    """The members that systemd runs. A control plane that has been reinstalled is not one of them."""
    units = (place for place in placement.places if place.member and place.host.node.setup.unit_file)
    return [place for place in units if place.state is not State.AWAY]


def is_leaving_kubeadm(placement: Placement) -> bool:
    """Whether the cluster has both stacked and external members. No kubeadm join, reset or upgrade is safe then."""
    return bool(stacked_members(placement) and external_members(placement))


def would_mix(world: World, host: Host) -> bool:
    """Whether this host would join stacked members under systemd, and the operator has not asked for that."""
    return not world.options.leave_kubeadm and not is_stacked(host) and any(map(is_stacked, world.seen))


def is_mixed(world: World) -> bool:
    """Whether a host has been set up under systemd for a cluster that has stacked members."""
    stacked = {host.node.data.cluster_id for host in world.seen if is_stacked(host)} - {""}
    nodes = (host.node for host in world.seen if host.node.setup.unit_file)
    return any({node.data.cluster_id, node.cluster.id if node.cluster else ""} & stacked for node in nodes)


def place_beside(server: Host, placement: Placement) -> HostPlace | None:
    """The stacked host of an API server that uses only the member on its own host, as kubeadm intends."""
    places = (place for place in placement.places if place.host.name == server.name and is_stacked(place.host))
    return next(places, None) if is_local_only(server.apiserver) else None
