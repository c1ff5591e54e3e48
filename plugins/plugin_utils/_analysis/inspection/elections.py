"""Whether a cluster keeps losing its leader."""

from __future__ import annotations

from ....module_utils._model.inspection.speed import UNSTABLE_ELECTIONS
from ..hosts.placement import Placement


def unplanned_elections(placement: Placement) -> int:
    """Those of the last hour. Only two members log a handover, so all members' logs count together."""
    seen = [placed.host.node.speed.elections for placed in placement.members if placed.host.node.speed]
    terms = {term for elections in seen for term in elections.terms}
    planned = {term for elections in seen for term in elections.planned_terms}
    return max([len(terms - planned), *(int(elections.average) for elections in seen)])


def unstable_leader(placement: Placement) -> str:
    """What shows that the leader is unstable, or an empty string."""
    count = unplanned_elections(placement)
    if count < UNSTABLE_ELECTIONS:
        return ""
    return f"The cluster has lost its leader {count} times in the last hour, and writes pause at each election."
