"""The jobs, and the planner's one entry: observations and wishes in, a plan or a refusal out. No I/O."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from .._planner.seating import Seating, seat_hosts
from .._planner.steps import Plan, listed, require
from .._planner.world import LEFT_OUT, Refusal, World
from . import apiservers, cluster, export, maintenance, removal, restore, rotation, upgrade


@dataclass(frozen=True)
class Job:
    plan: Callable[[World, Seating], Plan]
    # It changes the cluster, and so takes the lock.
    locks: bool = True
    # The slower parts of the observation that it needs.
    details: tuple[str, ...] = ()


JOBS = {
    "cluster": Job(cluster.plan),
    "status": Job(lambda world, seating: Plan(), locks=False, details=("journal", "peers")),
    "remove": Job(removal.remove),
    "replace": Job(removal.replace),
    "restart": Job(maintenance.restart),
    "backup": Job(maintenance.backup, locks=False, details=("v2",)),
    "restore": Job(restore.plan, details=("commit", "v2")),
    "upgrade": Job(upgrade.plan, details=("v2",)),
    "defrag": Job(maintenance.defrag),
    "rotate_ca": Job(rotation.plan),
    "export": Job(export.plan, locks=False),
    "apiservers": Job(apiservers.plan),
}


def make_plan(world: World) -> Plan:
    if not world.seen:
        raise Refusal(
            *(f"{host.name}: This host {host.absence}. No host of the group was observed." for host in world.hosts)
        )
    job, seating = JOBS[world.job], seat_hosts(world)
    plan = job.plan(world, seating)
    if plan.steps and job.locks and world.job != "apiservers":
        _require_members(seating)
    fragile = [step for step in plan.steps if step.voters == 2]
    if fragile and len(seating.cluster.voters) != 2:
        stay = "stays at" if plan.steps[-1].voters == 2 else "passes through"
        warning = f"{world.wishes.group}: The cluster {stay} two voters, which tolerate no failure."
        plan = replace(plan, warnings=(*plan.warnings, warning))
    return plan


def _require_members(seating: Seating) -> None:
    """A change needs every live member's host, for the lock and for its files."""
    left_out = [seat for seat in seating.seats if seat.host.presence == LEFT_OUT]
    for seat in left_out:
        if seat.member and seat.member.reachable:
            require(seat.host)
    unplaced = [member for member in seating.cluster.members if member.reachable and not seating.seat_of(member)]
    unknown = [seat.host.name for seat in left_out if not seat.member]
    if unplaced and unknown:
        raise Refusal(
            f"{listed(unknown)}: Not in this play (--limit or serial), and may be the host of the member "
            f"{listed(member.label for member in unplaced)}, which the plan needs. Run again with the whole group."
        )
