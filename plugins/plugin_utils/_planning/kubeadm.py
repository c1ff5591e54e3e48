"""What is refused where kubeadm runs etcd as a static pod."""

from __future__ import annotations

from .._analysis.placement import Placement
from .._analysis.setups import is_stacked
from .._analysis.wording import listed
from .._analysis.world import Host, Refusal


def require_changeable(host: Host) -> None:
    if is_stacked(host):
        raise Refusal(f"{host.name}: kubeadm runs etcd here as a static pod, which is never changed. Use kubeadm.")


def require_growable(placement: Placement) -> None:
    stacked = _stacked(placement)
    if stacked:
        raise Refusal(f"{stacked[0]}: kubeadm owns this etcd. Add members with `kubeadm join --control-plane`.")


def require_removable(placement: Placement) -> None:
    if _stacked(placement):
        raise Refusal(
            f"{listed(_stacked(placement))}: kubeadm owns this etcd. Remove a member with `kubeadm reset` on its host."
        )


def _stacked(placement: Placement) -> list[str]:
    return [placed.host.name for placed in placement.members if is_stacked(placed.host)]
