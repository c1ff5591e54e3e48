"""The jobs `restart`, `backup` and `defrag`."""

from __future__ import annotations

from ...module_utils._cluster.defrag import worth_defragmenting
from .._planner.seating import Seated, Seating
from .._planner.steps import Draft, Operation, Plan, listed, op
from .._planner.world import Refusal, World
from . import rolling
from .guards import require_observable, require_sound

_COMPACT = "Compact the key history"


def restart(world: World, seating: Seating) -> Plan:
    require_observable(world)
    require_sound(world, seating)
    reasons = rolling.identity_conflicts(seating)
    if reasons:
        raise Refusal(*reasons)
    draft = Draft(world, seating.cluster, seating.record)
    rolling.restart(draft, seating, seating.members)
    return draft.plan()


def backup(world: World, seating: Seating) -> Plan:
    require_sound(world, seating)
    draft = Draft(world, seating.cluster, seating.record)
    snapshot(draft, seating)
    return draft.plan()


def snapshot(draft: Draft, seating: Seating) -> None:
    """On the first healthy voter's host, so that the files gather in one place. Else on the most advanced one."""
    require_no_v2_keys(draft.world, seating)
    voters = [seated for seated in seating.members if seated.member.reachable and not seated.member.is_learner]
    if not voters:
        raise Refusal(
            f"{draft.world.wishes.group}: No voter in the play answers, so none can give a snapshot. Start one."
        )
    source = next((s for s in voters if s.member.healthy), max(voters, key=lambda seated: seated.member.raft_index))
    wishes = source.host.wishes
    work = [
        op(
            "maintenance.snapshot",
            host=source.host.name,
            member_id=source.member.id,
            folder=wishes.backup_dir,
            keep=wishes.backup_keep,
            allow_v2_loss=wishes.allow_v2_loss,
        ),
        *([op("controller.fetch_snapshot", folder=wishes.backup_fetch)] if wishes.backup_fetch else []),
    ]
    draft.add("Take a snapshot on {hosts}", [(source.host, work)])


def require_no_v2_keys(world: World, seating: Seating) -> None:
    holders = [seated.host for seated in seating.members if seated.host.node.v2_keys]
    if holders and not world.wishes.allow_v2_loss:
        raise Refusal(
            f"{listed(host.name for host in holders)}: The cluster holds {holders[0].node.v2_keys} keys in etcd's v2 "
            "store, which a snapshot omits and newer versions drop. Migrate them, or set etcd_allow_v2_loss=true."
        )


def defrag(world: World, seating: Seating) -> Plan:
    require_observable(world)
    require_sound(world, seating, "no-quorum")
    draft, wishes = Draft(world, seating.cluster, seating.record), world.wishes
    healthy = [seated for seated in seating.members if seated.member.healthy]
    if not healthy:
        raise Refusal(f"{wishes.group}: No host of a healthy member is in the play. Run again with them included.")
    full = any(alarm.kind == "NOSPACE" for alarm in seating.cluster.alarms)

    def work(seated: Seated, may_pause: bool) -> Operation:
        return op("maintenance.defragment", member_id=seated.member.id, allow_downtime=may_pause)

    if full:
        # The alarm has stopped writes already, so a small cluster has nothing more to lose.
        draft.clientless = True
    if wishes.defrag_compact and _COMPACT not in world.done:
        # Refuse now what the next round would refuse.
        rolling.roll(Draft(world, seating.cluster, clientless=full), seating, healthy, "", work)
        draft.add(_COMPACT, [(healthy[0].host, [op("maintenance.compact")])])
        return draft.plan(more=True)
    limits = {"min_percent": wishes.defrag_min_percent, "min_bytes": wishes.defrag_min_mib << 20}
    wasteful = [seated for seated in healthy if full or worth_defragmenting(seated.member, **limits)]
    rolling.roll(draft, seating, wasteful, "Defragment {hosts}", work)
    if full:
        draft.add("Disarm the NOSPACE alarm", [(healthy[0].host, [op("maintenance.disarm")])])
    return draft.plan()
