"""What must hold before a job changes a live cluster."""

from __future__ import annotations

from collections.abc import Sequence

from .._planner.findings import Finding, find
from .._planner.seating import Seating
from .._planner.setups import start_obstacle
from .._planner.steps import require
from .._planner.world import FAILED, Host, Refusal, World

_ALWAYS = ("no-cluster", "two-clusters", "duplicate-host", "restore-unfinished", "access-denied")
# These stop a job that must reach every member.
INCOMPLETE = ("no-quorum", "learner", "unstarted-voter", "lost-data", "moved", "not-in-inventory")


def require_sound(world: World, seating: Seating, *codes: str) -> Sequence[Finding]:
    """Refuse for the findings that stop every job, and for those with these codes."""
    findings = find(world, seating)
    blocking = [str(finding) for finding in findings if finding.code in (*_ALWAYS, *codes)]
    if blocking:
        raise Refusal(*blocking)
    return findings


def require_observable(world: World) -> None:
    """A host that is up and cannot be read is no dead host: somebody must look at it."""
    reasons = [f"{host.name}: {host.error}" for host in world.hosts if host.presence == FAILED]
    if reasons:
        raise Refusal(*reasons)


def require_every_member(seating: Seating) -> None:
    for seat in seating.seats:
        if seat.member:
            require(seat.host)


def require_no_static_pod(host: Host) -> None:
    if host.node.setup.static_pod:
        raise Refusal(f"{host.name}: kubeadm runs etcd here as a static pod, which is never changed. Use kubeadm.")


def require_startable(host: Host) -> None:
    obstacle = start_obstacle(host)
    if obstacle:
        cause, remedy = obstacle
        raise Refusal(f"{host.name}: {cause} So etcd would not start. {remedy}")
