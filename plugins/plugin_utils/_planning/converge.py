"""Steps that bring a cluster with quorum to the inventory: new members, settings, CA keys and files."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._model.versions import matches
from .._analysis.advice import command
from .._analysis.placement import HostPlace, Placement
from .._analysis.wording import listed
from . import certificates, growth, rolling
from .member_list import sync_member_list
from .settings import needs_restart
from .steps import Draft


def converge(draft: Draft, placement: Placement, places: Sequence[HostPlace], *, apply_settings: bool = False) -> Draft:
    """Growing comes before restarting: three members can restart with no pause, and one cannot.

    Newcomers join with the members' present settings, so new ones then need another round.
    """
    world = draft.world
    newcomers = growth.grow(draft, placement, places)
    if apply_settings:
        changed = [placed for placed in placement.members if needs_restart(placed.host)]
        # What that round would refuse is refused now.
        rolling.restart(
            Draft(world, draft.cluster) if newcomers else draft, placement, changed, " with the new settings"
        )
    certificates.spread_ca_keys(draft, placement)
    sync_member_list(draft, placement.members, newcomers, apply_settings=apply_settings)
    desired, upgrade = world.options.version, command("upgrade", world)
    behind = [
        placed.host.name for placed in placement.members if not matches(placed.member.version or desired, desired)
    ]
    if behind:
        draft.warn(f"{listed(behind)}: etcd_version is {desired}, which only {upgrade} applies to members.")
    return draft
