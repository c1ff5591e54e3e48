"""What belongs to kubeadm, and so is refused where it runs etcd as a static pod."""

from __future__ import annotations

from collections.abc import Sequence

from ..._analysis.advice.advice import command
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.kubeadm import JOIN, ROTATION, external_members, would_mix
from ..._analysis.hosts.placement import HostPlace, Placement, State
from ..._analysis.hosts.world import Host, World
from ..core.guards import require_startable
from .joiner import is_prepared

_LEAVE_CONSENT = "etcd_leave_kubeadm"
_LEAVE = f"set {_LEAVE_CONSENT}=true"


def require_joinable(world: World, placement: Placement, places: Sequence[HostPlace]) -> None:
    """A host that has kubeadm's manifest joins in place. Any other would be a member of another kind."""
    reasons = []
    for place in places:
        host = place.host
        remove = command("remove", world, etcd_remove=host.name)
        first = f"run {remove}, and then" if place.member else "run"
        if would_mix(world, host):
            reasons.append(
                f"{host.name}: kubeadm runs this cluster's etcd, and this host has no static pod for it. For a stacked "
                f"member {first} {JOIN} on the host. To move etcd to external hosts, {_LEAVE}."
            )
        elif abilities_of(host).has_kubeadms_settings and place.state is State.MOVED:
            reasons.append(
                f"{host.name}: {host.node.setup.static_pod} has an address which this host no longer has. Run "
                f"{command('readdress', world)}, which keeps the member."
            )
        elif abilities_of(host).has_kubeadms_settings and not is_prepared(host):
            reasons.append(
                f"{host.name}: {host.node.setup.static_pod} does not have this host's address and ports, and kubeadm "
                f"writes that file. So {first} `kubeadm reset` and {JOIN} on the host."
            )
        elif abilities_of(host).has_kubeadms_settings:
            require_startable(host)
            require_permission_to_mix(world, placement, [host])
    if reasons:
        consent = _LEAVE_CONSENT if any(would_mix(world, place.host) for place in places) else ""
        raise Refusal(*reasons, code=RefusalCode.UNSUPPORTED, consent=consent)


def require_permission_to_mix(world: World, placement: Placement, stacked: Sequence[Host]) -> None:
    external = [place.host.name for place in external_members(placement)]
    if stacked and external and not world.options.leave_kubeadm:
        raise Refusal(
            f"{listed(host.name for host in stacked)}: kubeadm runs etcd here, and systemd runs it on "
            f"{listed(external)}. This mix is allowed only during a move to an external etcd. To continue that move, "
            f"{_LEAVE}.",
            code=RefusalCode.UNSUPPORTED,
            consent=_LEAVE_CONSENT,
        )


def require_own_ca(world: World) -> None:
    names = [host.name for host in world.seen if abilities_of(host).has_kubeadms_ca]
    if names:
        raise Refusal(
            f"{listed(names)}: kubeadm runs etcd here, so the CA is kubeadm's, and is not rotated. {ROTATION}",
            code=RefusalCode.UNSUPPORTED,
        )
