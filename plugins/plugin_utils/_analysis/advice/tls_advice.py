"""The commands that move a cluster to TLS, or change whom its ports admit."""

from __future__ import annotations

from ..hosts.placement import Placement
from ..hosts.world import World
from .advice import command


def downtime_consent(placement: Placement) -> dict[str, str]:
    """What a command that restarts the members needs in a cluster that is too small to keep its quorum."""
    return {"etcd_allow_downtime": "true"} if len(placement.cluster.voters) <= 2 else {}


def to_tls(world: World, placement: Placement) -> str:
    consent = downtime_consent(placement)
    begin = command("enable_tls", world, **consent)
    finish = command("enable_tls", world, etcd_enable_tls_finish="true", **consent)
    return f"run {begin}, give the clients their certificates, and run {finish}."
