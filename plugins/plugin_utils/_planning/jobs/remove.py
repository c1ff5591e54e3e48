"""The job `remove`: take named members out of the cluster."""

from __future__ import annotations

from ..._analysis.placement import Placement
from ..._analysis.world import Refusal, World
from ..backup_schedule import keep_schedule
from ..guards import require_sound
from ..job import Job
from ..member_list import sync_member_list
from ..removal import needs_retiring, take_out
from ..steps import Draft, Plan
from ..targets import Target, find_target, removals_of


def plan(world: World, placement: Placement) -> Plan:
    if not world.options.remove:
        raise Refusal(
            f"{world.options.group}: No member was given. Set etcd_remove to hosts, member names or member IDs."
        )
    require_sound(world, placement)
    draft = Draft(world, placement.cluster, placement.record)
    targets: list[Target] = []
    for word in world.options.remove:
        target = find_target(placement, word)
        if not target.member and not needs_retiring(placement, target):
            draft.warn(
                f"{word}: This is not a member of the cluster {placement.cluster.id}, so there is nothing to remove."
            )
        # An earlier run may have removed it, and left the API servers and the others' files undone.
        earlier = removals_of(placement, word) or (target.place and placement.removal_of(target.place.host))
        if target not in targets and (target.member or earlier or needs_retiring(placement, target)):
            targets.append(target)
    if targets:
        take_out(draft, placement, targets, for_good=True)
        sync_member_list(draft, placement.members)
        keep_schedule(draft, placement, follow_variables=False)
    return draft.plan()


JOB = Job(plan)
