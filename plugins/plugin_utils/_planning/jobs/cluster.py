"""The job `cluster`: create or adopt, repair, grow, apply settings, and keep the files current."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.findings import Finding, FindingCode
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.hosts.kubeadm import external_members, stacked_members
from ..._analysis.hosts.placement import HostPlace, Placement
from ..._analysis.hosts.recovery import can_regain_quorum
from ..._analysis.hosts.stuck_joins import why_join_is_stuck
from ..._analysis.hosts.world import World
from ..backup.backup_schedule import has_schedule, keep_schedule
from ..backup.history_reset import accept_history_reset
from ..backup.pruning import install_restic_for_new_schedule
from ..backup.snapshot import plan_snapshot
from ..certificates import certificates
from ..core.guards import require_observable, require_quorum, require_sound, with_causes
from ..core.permissions import close_open_files
from ..core.settings import changed_settings, identity_conflicts, needs_restart
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..declaration.job_inputs import BackupCalendar
from ..declaration.job_results import ClientEndpoints, MemberTable
from ..membership import growth, repair
from ..membership.bootstrap import bootstrap
from ..membership.converge import converge


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    if not placement.cluster.id:
        return bootstrap(world, placement)
    # These two are for `replace`, which needs quorum. So they wait while starting the others would bring it back.
    for_replace: tuple[FindingCode, ...] = () if can_regain_quorum(placement) else ("lost-data", "moved")
    findings = require_sound(world, placement, "ca-expired", *for_replace)
    # So does old data on a host that is no member, as nothing joins without quorum.
    places = [place for place in growth.joiner_places(placement) if place.member or not can_regain_quorum(placement)]
    # A host that somebody has added again by hand is meant to join, once its old data has been given up.
    joining = {place.host.name for place in places if not (place.member and place.host.options.reset_stale_data)}
    removed = [finding for finding in findings if finding.code == "removed-member" and finding.host in joining]
    reasons = [
        # The data of a member that somebody removed by hand is still there: bringing it back is `replace`'s job.
        *with_causes(removed, findings),
        *growth.reasons_not_to_join(findings, places),
        *identity_conflicts(placement),
        *growth.tls_mismatch(world, placement),
    ]
    if reasons:
        consent = "etcd_reset_stale_data" if growth.reasons_not_to_join(findings, places) else ""
        raise Refusal(*dict.fromkeys(reasons), code=RefusalCode.UNHEALTHY, consent=consent)

    # Each repair is a round of its own, as what follows needs a new look at the hosts.
    draft = Draft(world, placement.cluster, placement.record)
    certificates.renew(draft, placement)
    if not draft.steps:
        repair.revive(draft, placement, apply_settings=True)
    if not draft.steps:
        require_quorum(world, placement)
        _require_no_damage(world, placement, findings)
        _require_no_stuck_join(placement, places, findings)
        accept_history_reset(draft, placement)
        repair.readdress(draft, placement)
    if draft.steps:
        return draft.plan(more=True)
    if places and _begins_to_leave_kubeadm(world, placement):
        plan_snapshot(draft, placement)
    has_untried_settings = bool(places) and any(
        changed_settings(placed.host) or needs_restart(placed.host) for placed in placement.members
    )
    close_open_files(draft, placement)
    converge(draft, placement, places, apply_settings=True)
    if has_untried_settings or (places and has_schedule(world, placement)):
        return draft.plan(more=True)
    if install_restic_for_new_schedule(draft, placement):
        return draft.plan(more=True)
    keep_schedule(draft, placement)
    return draft.plan()


def _begins_to_leave_kubeadm(world: World, placement: Placement) -> bool:
    return world.options.leave_kubeadm and bool(stacked_members(placement)) and not external_members(placement)


def _require_no_damage(world: World, placement: Placement, findings: Sequence[Finding]) -> None:
    """No start helps a member with damaged data. A run that has brought others back does the rest before it fails."""
    damaged = {placed.host.name for placed in placement.members if placed.host.node.failure == "damaged"}
    blocking = [finding for finding in findings if finding.code == "member-down" and finding.host in damaged]
    if blocking and not world.taken:
        raise Refusal(*with_causes(blocking, findings), code=RefusalCode.UNHEALTHY)


def _require_no_stuck_join(placement: Placement, places: Sequence[HostPlace], findings: Sequence[Finding]) -> None:
    """Only a removal helps such a member, and this job removes none."""
    stuck = {place.host.name for place in places if place.member and why_join_is_stuck(placement, place.member)}
    blocking = [one for one in findings if one.code in ("unstarted-voter", "learner") and one.host in stuck]
    if blocking:
        raise Refusal(*with_causes(blocking, findings), code=RefusalCode.UNHEALTHY)


JOB = Job(plan, details=("permissions",), inputs=(BackupCalendar(),), result=(MemberTable(), ClientEndpoints()))
