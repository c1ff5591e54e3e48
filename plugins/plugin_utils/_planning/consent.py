"""Trying each cure in the planner: whether it would pause writes, and whether it can run at all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._base.errors import QuorateError
from ...module_utils._model.findings import ERROR, Finding, Fix
from .._analysis.advice import command_of
from .._analysis.options import with_variables
from .._analysis.world import LEFT_OUT, Host, NeedCertificates, NeedListing, World
from .catalog import JOBS, make_plan

_DOWNTIME = "etcd_allow_downtime"


def with_consents(world: World, findings: Sequence[Finding]) -> list[Finding]:
    """A cure that needs etcd_allow_downtime is a person's decision: the command has the variable, the fix is None."""
    fixes = {finding.fix for finding in findings if finding.fix}
    pausing = {
        fix for fix in fixes if _DOWNTIME in _refusal(world, fix) and _DOWNTIME not in _refusal(world, _allowed(fix))
    }

    def asking(finding: Finding, fix: Fix) -> Finding:
        remedy = finding.remedy.replace(command_of(fix, world), command_of(_allowed(fix), world))
        return replace(
            finding,
            remedy=f"{remedy} Writes pause meanwhile, as the cluster is too small to keep its quorum.",
            fix=None,
        )

    return _runnable_first(world, [asking(one, one.fix) if one.fix and one.fix in pausing else one for one in findings])


def _allowed(fix: Fix) -> Fix:
    return replace(fix, variables=(*fix.variables, (_DOWNTIME, "true")))


def _runnable_first(world: World, findings: list[Finding]) -> list[Finding]:
    """The first error's fix is the next thing to run, so one that another fault would have refused does not lead."""
    first = next(iter(findings), None)
    # A printed command has no --limit, and is not refused for the hosts that this run leaves out.
    limited = any(host.presence == LEFT_OUT or host.off_limits for host in world.hosts)
    refusal = _refusal(world, first.fix) if first and first.severity == ERROR and first.fix and not limited else ""
    if not first or not refusal:
        return findings
    for other in findings[1:]:
        if other.severity == ERROR and other.fix and not _refusal(world, other.fix):
            return [other, *(finding for finding in findings if finding is not other)]
    return [replace(first, remedy=f"{first.remedy} For now that is refused. {refusal}", fix=None), *findings[1:]]


def _refusal(world: World, fix: Fix) -> str:
    variables = {_DOWNTIME: "false", **dict(fix.variables)}
    if not (JOBS[fix.job].compares_data and _has_hashes(world)):
        # The run itself compares the data before a join.
        variables["etcd_verify_data"] = "false"
    hosts = tuple(replace(host, options=with_variables(host.options, variables)) for host in world.hosts)
    if not JOBS[fix.job].compares_data:
        world, hosts = replace(world, may_ask_for_hashes=False), tuple(map(_without_hashes, hosts))
    options, servers = with_variables(world.options, variables), world.observed_servers or ()
    try:
        make_plan(replace(world, job=fix.job, options=options, hosts=hosts, observed_servers=servers, done=()))
    except QuorateError as refusal:
        return str(refusal)
    except (NeedCertificates, NeedListing):
        # The run itself reads them, and then says what it needs.
        pass
    return ""


def _has_hashes(world: World) -> bool:
    views = (host.node.cluster for host in world.seen if host.node.cluster)
    return any(member.data_hash for view in views for member in view.members)


def _without_hashes(host: Host) -> Host:
    view = host.node.cluster
    if not view:
        return host
    members = tuple(replace(member, data_hash="") for member in view.members)
    return replace(host, node=replace(host.node, cluster=replace(view, members=members)))
