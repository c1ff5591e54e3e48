"""When a step may pause writes while one member is away."""

from __future__ import annotations

from ....module_utils._model.members.quorum import needs_every_voter, restart_refusal
from ..._analysis.core.refusal import DOWNTIME_CONSENT, Refusal, RefusalCode
from ..._analysis.hosts.placement import PlacedMember
from ..core.steps import Draft


def may_pause_writes(draft: Draft) -> bool:
    return draft.world.options.allow_downtime and needs_every_voter(draft.cluster)


def pause_for(draft: Draft, placed: PlacedMember) -> tuple[bool, str]:
    """Whether writes may pause while this member is away, and what its step's title says of that."""
    cost = restart_refusal(draft.cluster, placed.member)
    is_small = needs_every_voter(draft.cluster)
    may_pause = may_pause_writes(draft) or (is_small and draft.clientless)
    if cost and not may_pause:
        if is_small and draft.cluster.has_quorum:
            raise Refusal(f"{placed.host.name}: {cost}", code=RefusalCode.DOWNTIME, consent=DOWNTIME_CONSENT)
        raise Refusal(f"{placed.host.name}: {cost}", code=RefusalCode.DOWNTIME)
    return may_pause, "; writes pause meanwhile" if cost else ""
