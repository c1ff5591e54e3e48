"""Finding out which cures would pause writes, by planning them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._base.errors import QuorateError
from ...module_utils._model.findings import Finding, Fix
from .._analysis.advice import command_of
from .._analysis.options import with_variables
from .._analysis.world import NeedCertificates, World
from .catalog import make_plan


def with_consents(world: World, findings: Sequence[Finding]) -> list[Finding]:
    """A cure that needs etcd_allow_downtime is a person's decision: the command has the variable, the fix is None."""
    fixes = {finding.fix for finding in findings if finding.fix}
    pausing = {
        fix for fix in fixes if _asks_for_downtime(world, fix, "false") and not _asks_for_downtime(world, fix, "true")
    }

    def asking(finding: Finding, fix: Fix) -> Finding:
        allowed = replace(fix, variables=(*fix.variables, ("etcd_allow_downtime", "true")))
        remedy = finding.remedy.replace(command_of(fix, world), command_of(allowed, world))
        return replace(
            finding, remedy=f"{remedy} Writes pause meanwhile, as the cluster is too small to go on.", fix=None
        )

    return [asking(finding, finding.fix) if finding.fix and finding.fix in pausing else finding for finding in findings]


def _asks_for_downtime(world: World, fix: Fix, allowed: str) -> bool:
    variables = {"etcd_allow_downtime": allowed, **dict(fix.variables)}
    hosts = tuple(replace(host, options=with_variables(host.options, variables)) for host in world.hosts)
    options, servers = with_variables(world.options, variables), world.observed_servers or ()
    try:
        make_plan(replace(world, job=fix.job, options=options, hosts=hosts, observed_servers=servers, done=()))
    except QuorateError as refusal:
        return "etcd_allow_downtime" in str(refusal)
    except NeedCertificates:
        # The run itself reads them, and then says what it needs.
        pass
    return False
