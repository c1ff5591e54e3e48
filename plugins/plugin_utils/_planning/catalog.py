"""The jobs, and the planner's one entry: observations and options in, a plan or a refusal out. No I/O."""

from __future__ import annotations

import dataclasses

from .._analysis.core.refusal import Refusal, RefusalCode
from .._analysis.core.wording import listed
from .._analysis.findings.unmanaged import works_without_a_unit
from .._analysis.hosts.placement import Placement, place_hosts
from .._analysis.hosts.world import World
from .admit import admit
from .core.guards import left_out_members, require_managed
from .core.steps import Plan, require
from .jobs import (
    apiservers,
    backup,
    cluster,
    defrag,
    export,
    maintain,
    remove,
    replace,
    restart,
    status,
    undelete,
    verify_backup,
)
from .jobs.access import access
from .jobs.enable_tls import enable_tls
from .jobs.inspect import inspect
from .jobs.readdress import readdress
from .jobs.restore import restore
from .jobs.rotate_ca import rotate_ca
from .jobs.upgrade import upgrade
from .undone import with_undone

JOBS = {
    "access": access.JOB,
    "apiservers": apiservers.JOB,
    "backup": backup.JOB,
    "cluster": cluster.JOB,
    "defrag": defrag.JOB,
    "enable_tls": enable_tls.JOB,
    "export": export.JOB,
    "inspect": inspect.JOB,
    "maintain": maintain.JOB,
    "readdress": readdress.JOB,
    "remove": remove.JOB,
    "replace": replace.JOB,
    "restart": restart.JOB,
    "restore": restore.JOB,
    "rotate_ca": rotate_ca.JOB,
    "status": status.JOB,
    "undelete": undelete.JOB,
    "upgrade": upgrade.JOB,
    "verify_backup": verify_backup.JOB,
}


def make_plan(world: World) -> Plan:
    if not world.seen:
        raise Refusal(
            *(f"{host.name}: This host {host.absence}. No host of the group was observed." for host in world.hosts),
            code=RefusalCode.HOST_MISSING,
        )
    job = JOBS[world.job]
    placement = place_hosts(world)
    if not job.on_apiservers and not works_without_a_unit(world.job):
        require_managed(world)
    for job_input in job.inputs:
        job_input.check(world)
    plan = admit(job, world, placement) or job.plan(world, placement)
    if plan.steps and job.locks and not job.on_apiservers:
        _require_members(placement)
    fragile = [step for step in plan.steps if step.voters == 2]
    if fragile and len(placement.cluster.voters) != 2:
        stay = "stays at" if plan.steps[-1].voters == 2 else "passes through"
        warning = f"{world.options.group}: The cluster {stay} two voters, which tolerate no failure."
        plan = dataclasses.replace(plan, warnings=(*plan.warnings, warning))
    return with_undone(world, placement, plan)


def _require_members(placement: Placement) -> None:
    """A change needs every live member's host, for the lock and for its files."""
    left_out = left_out_members(placement)
    for place in left_out:
        if place.member:
            require(place.host)
    unknown = [place.host.name for place in left_out if not place.member]
    if unknown:
        unplaced = [one for one in placement.cluster.members if one.reachable and not placement.place_of(one)]
        raise Refusal(
            f"{listed(unknown)}: Not in this play (--limit or serial), and may be the host of the member "
            f"{listed(member.label for member in unplaced)}, which the plan needs. Run again with the whole group.",
            code=RefusalCode.HOST_MISSING,
        )
