"""Steps that bring a cluster with quorum to the inventory: new members, settings, CA keys and files."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.versions import matches
from ..._analysis.advice.advice import command
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.kubeadm import UPGRADE, is_leaving_kubeadm
from ..._analysis.hosts.placement import HostPlace, Placement
from ..certificates import certificates
from ..clients import control_plane
from ..core.settings import needs_restart
from ..core.steps import Draft
from ..joiner.member_list import sync_member_list
from ..roll import rolling
from . import growth


def converge(
    draft: Draft,
    placement: Placement,
    places: Sequence[HostPlace],
    *,
    apply_settings: bool = False,
    is_checked: bool = False,
) -> Draft:
    """Join the hosts in `places`, and then bring the members up to date.

    The joins come first, because three members can restart with no pause and one cannot. Joiners get the members'
    present settings, so after a join new settings need another round.
    """
    world = draft.world
    joiners = growth.grow(draft, placement, places, is_checked)
    changed = [placed for placed in placement.members if needs_restart(placed.host)]
    if not draft.clientless:
        control_plane.look_after_servers(draft, placement, [joiner.host for joiner in joiners])
    if apply_settings:
        # After a join, the restarts go into a draft that is thrown away. So what they would refuse is refused now.
        restarts = Draft(world, draft.cluster) if joiners else draft
        rolling.restart(restarts, placement, changed, " with the new settings")
    if apply_settings and not (joiners and changed):
        control_plane.keep_settings(draft, placement)
    certificates.spread_ca_keys(draft, placement)
    sync_member_list(draft, placement.members, joiners, apply_settings=apply_settings)
    _warn_of_versions(draft, placement)
    return draft


def _warn_of_versions(draft: Draft, placement: Placement) -> None:
    world = draft.world
    desired = world.options.version
    behind = [placed.host for placed in placement.members if not matches(placed.member.version or desired, desired)]
    ours = [host.name for host in behind if abilities_of(host).can_install]
    kubeadms = [host.name for host in behind if not abilities_of(host).can_install]
    if ours:
        draft.warn(
            f"{listed(ours)}: etcd_version is {desired}, which only {command('upgrade', world)} applies to members."
        )
    if kubeadms and not world.options.leave_kubeadm and not is_leaving_kubeadm(placement):
        draft.warn(
            f"{listed(kubeadms)}: etcd_version is {desired}, and kubeadm decides the version here. Run {UPGRADE}."
        )
