"""Applying the table of unfinished work, before a job makes its own plan."""

from __future__ import annotations

from collections.abc import Sequence

from .._analysis.core.refusal import Refusal, RefusalCode
from .._analysis.hosts.placement import Placement
from .._analysis.hosts.world import World
from .._analysis.unfinished import (
    MaintenancePhase,
    TrialPhase,
    UnfinishedWork,
    find_unfinished,
    is_replacing_expired_ca,
)
from .admission import REPLACE_EXPIRED_CA, RESET_PASSWORD, Admission, admission_of
from .core.guards import require_sound
from .core.steps import Plan
from .declaration.job import Job
from .roll.resume import resume_suspended
from .roll.trial import settle_open_trial

# By the kind of work. Each returns None where it has nothing to do.
SETTLERS = {TrialPhase: settle_open_trial, MaintenancePhase: resume_suspended}
_COLUMN_ON_AN_EXPIRED_CA = {"rotate_ca": REPLACE_EXPIRED_CA}
_COLUMN_WITH_A_LOST_PASSWORD = {"access": RESET_PASSWORD}


def admit(job: Job, world: World, placement: Placement) -> Plan | None:
    """Refuse, or return the steps that settle unfinished work. None lets the job go ahead."""
    unfinished = find_unfinished(world, placement)
    if not unfinished:
        return None
    column = _column(world, placement)
    _refuse_for([work for work in unfinished if admission_of(column, work.phase) is Admission.REFUSE], world)
    to_settle = [work for work in unfinished if admission_of(column, work.phase) is not Admission.RUN]
    if not to_settle:
        return None
    _require_good_input(job, world, placement)
    require_sound(world, placement)
    for work in to_settle:
        start = admission_of(column, work.phase) is Admission.SETTLE
        settling = SETTLERS[type(work.phase)](world, placement.with_moved_members, start=start)
        if settling:
            return settling
    return None


def _column(world: World, placement: Placement) -> str:
    column = _COLUMN_ON_AN_EXPIRED_CA.get(world.job)
    if column and not world.options.abandon and is_replacing_expired_ca(world, placement):
        return column
    if world.options.auth_reset_password and placement.cluster.denied:
        return _COLUMN_WITH_A_LOST_PASSWORD.get(world.job, world.job)
    return world.job


def _refuse_for(unfinished: Sequence[UnfinishedWork], world: World) -> None:
    if unfinished:
        raise Refusal(*(str(work.as_finding(world)) for work in unfinished), code=RefusalCode.UNFINISHED_WORK)


def _require_good_input(job: Job, world: World, placement: Placement) -> None:
    """A run with a mistake in its variables changes nothing. Any other refusal may end once the work is settled."""
    try:
        job.plan(world, placement)
    except Refusal as refusal:
        if refusal.code is RefusalCode.BAD_INPUT:
            raise
