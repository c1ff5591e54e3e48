"""What must hold before a job changes a live cluster."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._model.findings import Finding, FindingCode
from .._analysis.findings import find
from .._analysis.placement import Placement
from .._analysis.setups import start_obstacle
from .._analysis.world import FAILED, Host, Refusal, World
from .steps import require

_ALWAYS: tuple[FindingCode, ...] = (
    "no-cluster",
    "two-clusters",
    "duplicate-host",
    "restore-unfinished",
    "access-denied",
)
# These stop a job that must reach every member.
INCOMPLETE: tuple[FindingCode, ...] = (
    "no-quorum",
    "learner",
    "unstarted-voter",
    "lost-data",
    "moved",
    "not-in-inventory",
)


def require_sound(world: World, placement: Placement, *codes: FindingCode) -> Sequence[Finding]:
    """Refuse for the findings that stop every job, and for those with these codes."""
    findings = find(world, placement)
    blocking = [str(finding) for finding in findings if finding.code in (*_ALWAYS, *codes)]
    if blocking:
        raise Refusal(*blocking)
    return findings


def require_observable(world: World) -> None:
    """A host that is up and cannot be read is no dead host: somebody must look at it."""
    reasons = [f"{host.name}: {host.error}" for host in world.hosts if host.presence == FAILED]
    if reasons:
        raise Refusal(*reasons)


def require_every_member(placement: Placement) -> None:
    for place in placement.places:
        if place.member:
            require(place.host)


def require_startable(host: Host) -> None:
    obstacle = start_obstacle(host)
    if obstacle:
        cause, remedy = obstacle
        raise Refusal(f"{host.name}: {cause} So etcd would not start. {remedy}")
