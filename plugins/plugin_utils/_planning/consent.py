"""Trying each fix in the planner: whether it would pause writes, and whether it can run at all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._base.errors import QuorateError
from ...module_utils._model.findings import ERROR, Finding, Fix
from .._analysis.advice.advice import with_downtime_allowed
from .._analysis.core.refusal import DOWNTIME_CONSENT, Refusal
from .._analysis.findings.findings import find
from .._analysis.hosts.placement import place_hosts
from .._analysis.hosts.world import LEFT_OUT, Host, NeedCertificates, NeedListing, World
from .._analysis.inputs.options import with_variables
from .catalog import JOBS, make_plan


def with_consents(world: World, findings: Sequence[Finding]) -> list[Finding]:
    """A fix that needs etcd_allow_downtime is a person's decision: the command has the variable, the fix is None."""
    fixes = {finding.fix for finding in findings if finding.fix}
    pausing = {fix for fix in fixes if _pauses_writes(world, fix)}
    judged = [_asking_for_consent(world, finding) if finding.fix in pausing else finding for finding in findings]
    return _runnable_first(world, judged)


def _pauses_writes(world: World, fix: Fix) -> bool:
    return _asks_for_downtime(world, fix) and not _asks_for_downtime(world, with_downtime_allowed(fix))


def _asks_for_downtime(world: World, fix: Fix) -> bool:
    refusal = _refusal(world, fix)
    return isinstance(refusal, Refusal) and refusal.consent == DOWNTIME_CONSENT


def _asking_for_consent(world: World, finding: Finding) -> Finding:
    """The finding's rule writes it again, and this time prints the fix's command with the variable."""
    world = replace(world, pausing_fix=finding.fix)
    again = find(world, place_hosts(world), with_servers=world.observed_servers is not None)
    remedy = next(other.remedy for other in again if replace(other, remedy=finding.remedy) == finding)
    remedy += " Writes pause meanwhile, as the cluster is too small to keep its quorum."
    return replace(finding, remedy=remedy, fix=None)


def _runnable_first(world: World, findings: list[Finding]) -> list[Finding]:
    """The first error's fix is the next thing to run, so one that another fault would have refused does not lead."""
    # A printed command has no --limit, and is not refused for the hosts that this run leaves out.
    is_limited = any(host.presence == LEFT_OUT or host.off_limits for host in world.hosts)
    if not findings or is_limited:
        return findings
    first, *rest = findings
    if first.severity != ERROR or not first.fix:
        return findings
    refusal = _refusal(world, first.fix)
    if not refusal:
        return findings
    for other in rest:
        if other.severity == ERROR and other.fix and not _refusal(world, other.fix):
            return [other, *(finding for finding in findings if finding is not other)]
    return [replace(first, remedy=f"{first.remedy} For now that is refused. {refusal}", fix=None), *rest]


def _refusal(world: World, fix: Fix) -> QuorateError | None:
    try:
        make_plan(_world_for(world, fix))
    except QuorateError as refusal:
        return refusal
    except (NeedCertificates, NeedListing):
        # The run itself reads them, and then says what it needs.
        pass
    return None


def _world_for(world: World, fix: Fix) -> World:
    """What the first round of the fix's run would be told."""
    compares_data = JOBS[fix.job].compares_data
    variables = {DOWNTIME_CONSENT: "false", **dict(fix.variables)}
    if not (compares_data and _has_hashes(world)):
        # The run itself compares the data before a join.
        variables["etcd_verify_data"] = "false"
    hosts = tuple(replace(host, options=with_variables(host.options, variables)) for host in world.hosts)
    if not compares_data:
        world = replace(world, may_ask_for_hashes=False)
        hosts = tuple(map(_without_hashes, hosts))
    return replace(
        world,
        job=fix.job,
        options=with_variables(world.options, variables),
        hosts=hosts,
        observed_servers=world.observed_servers or (),
        taken=(),
    )


def _has_hashes(world: World) -> bool:
    views = (host.node.cluster for host in world.seen if host.node.cluster)
    return any(member.data_hash for view in views for member in view.members)


def _without_hashes(host: Host) -> Host:
    view = host.node.cluster
    if not view:
        return host
    members = tuple(replace(member, data_hash="") for member in view.members)
    return replace(host, node=replace(host.node, cluster=replace(view, members=members)))
