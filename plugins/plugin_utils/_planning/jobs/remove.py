"""The job `remove`: take named members out of the cluster."""

from __future__ import annotations

from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import World
from ..backup.backup_schedule import keep_schedule
from ..certificates.key_removal import has_deletion
from ..core.guards import require_sound
from ..core.same_data import require_undisputed
from ..core.steps import Draft, Plan
from ..core.targets import Target, find_target, missed_restore, removals_of
from ..declaration.job import Job
from ..joiner.member_list import sync_member_list
from ..membership.removal import needs_retiring, take_out


def plan(world: World, placement: Placement) -> Plan:
    if not world.options.remove:
        raise Refusal(
            f"{world.options.group}: No member was given. Set etcd_remove to hosts, member names or member IDs.",
            code=RefusalCode.BAD_INPUT,
        )
    require_sound(world, placement)
    draft = Draft(world, placement.cluster, placement.record)
    targets: list[Target] = []
    for word in world.options.remove:
        target = find_target(placement, word)
        # An earlier run may have removed it, and left the API servers and the others' files undone.
        earlier = removals_of(placement, word) or (target.place and placement.removal_of(target.place.host))
        has_work = target.member or needs_retiring(placement, target) or missed_restore(placement, target)
        if not has_work and not earlier:
            # A removal has no rollback, so none is made from a list that has a mistake in it.
            raise Refusal(_no_such_member(placement, word), code=RefusalCode.BAD_INPUT)
        if not has_work and not world.taken:
            draft.warn(f"{word}: This was removed from the cluster {placement.cluster.id} already.")
        if target not in targets:
            targets.append(target)
    require_undisputed(world, placement, [target.member for target in targets if target.member])
    take_out(draft, placement, targets, for_good=True)
    sync_member_list(draft, placement.members)
    keep_schedule(draft, placement, follow_variables=False)
    return draft.plan(more=has_deletion(draft))


def _no_such_member(placement: Placement, word: str) -> str:
    members = listed(f"{placement.where(member)} ({member.id})" for member in placement.cluster.members)
    return (
        f"{word}: This is not a member of the cluster {placement.cluster.id}, and no removal of it is on record. "
        f"Correct etcd_remove. The members are {members}."
    )


JOB = Job(plan, details=("certificates",), compares_data=True)
