"""What must hold before a job changes a live cluster."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._model.findings import ERROR, Finding, FindingCode
from ....module_utils._model.setup import stop_refusal
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.findings.findings import find
from ..._analysis.findings.unmanaged import how_it_runs, unmanaged_hosts, way_forward
from ..._analysis.hosts.placement import HostPlace, Placement
from ..._analysis.hosts.setups import why_it_cannot_start
from ..._analysis.hosts.world import FAILED, LEFT_OUT, Host, World
from .steps import require

_ALWAYS: tuple[FindingCode, ...] = (
    "no-cluster",
    "two-clusters",
    "duplicate-host",
    "access-denied",
)
# These stop a job that must reach every member.
INCOMPLETE: tuple[FindingCode, ...] = (
    "no-quorum",
    "health-unknown",
    "learner",
    "unstarted-voter",
    "lost-data",
    "moved",
    "not-in-inventory",
)


def require_sound(world: World, placement: Placement, *codes: FindingCode) -> Sequence[Finding]:
    """Refuse for the findings that stop every job, and for those with these codes."""
    findings = find(world, placement)
    blocking = [finding for finding in findings if finding.code in (*_ALWAYS, *codes)]
    if not placement.rivals:
        # A cluster that a restore has replaced leaves no doubt about which one is meant.
        blocking = [finding for finding in blocking if finding.code != "two-clusters"]
    if "no-quorum" in codes and not placement.cluster.has_quorum and not blocking:
        # It may well have one, and no voter can be used.
        blocking = [finding for finding in findings if finding.severity == ERROR]
    if blocking:
        raise Refusal(*with_causes(blocking, findings), code=RefusalCode.UNHEALTHY)
    return findings


def require_quorum(world: World, placement: Placement) -> None:
    require_sound(world, placement, "no-quorum")


def with_causes(blocking: Sequence[Finding], findings: Sequence[Finding]) -> list[str]:
    """The reasons for a refusal. A finding that follows from an error has no fix of its own, so the errors lead."""
    causes = [finding for finding in findings if finding.severity == ERROR and any(one.is_effect for one in blocking)]
    return [str(finding) for finding in dict.fromkeys((*causes, *blocking))]


def require_observable(world: World) -> None:
    """A host that is up and cannot be read is no dead host: somebody must look at it."""
    reasons = [f"{host.name}: {host.error}" for host in world.hosts if host.presence == FAILED]
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.HOST_NOT_READY)


def require_managed(world: World) -> None:
    """A job that went on would set up a unit of its own beside such a member, or over its data."""
    hosts = unmanaged_hosts(world)
    if hosts:
        raise Refusal(
            *(f"{host.name}: {how_it_runs(host)}" for host in hosts), way_forward(world), code=RefusalCode.UNSUPPORTED
        )


def require_stoppable(host: Host) -> None:
    refusal = stop_refusal(host.node.setup)
    if refusal:
        raise Refusal(f"{host.name}: {refusal}", code=RefusalCode.UNSUPPORTED)


def left_out_members(placement: Placement) -> list[HostPlace]:
    """The hosts outside the play that hold a live member, or that may hold one whose host is not known."""
    live = [member for member in placement.cluster.members if member.reachable]
    has_unplaced = not all(map(placement.place_of, live))
    left_out = [place for place in placement.places if place.host.presence == LEFT_OUT]
    return [place for place in left_out if (place.member.reachable if place.member else has_unplaced)]


def require_every_member(placement: Placement) -> None:
    for place in placement.places:
        if place.member:
            require(place.host)


def require_startable(host: Host) -> None:
    refusal = why_it_cannot_start(host)
    if refusal:
        cause, remedy = refusal
        raise Refusal(f"{host.name}: {cause} So etcd would not start. {remedy}", code=RefusalCode.HOST_NOT_READY)


def no_healthy_host(world: World) -> Refusal:
    return Refusal(
        f"{world.options.group}: No host of a healthy member is in the play. Run again with them included.",
        code=RefusalCode.HOST_MISSING,
    )
