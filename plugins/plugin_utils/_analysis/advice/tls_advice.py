"""The commands that move a cluster to TLS, or change whom its ports admit."""

from __future__ import annotations

from ....module_utils._model.members.quorum import needs_every_voter
from ..hosts.placement import Placement
from ..hosts.world import World
from .advice import command


def downtime_consent(placement: Placement) -> dict[str, str]:
    """What a command that restarts the members needs in a cluster that is too small to keep its quorum."""
    return {"etcd_allow_downtime": "true"} if needs_every_voter(placement.cluster) else {}


def finish_command(job: str, world: World, placement: Placement) -> str:
    """The second run of enable_tls or of rotate_ca."""
    return command(job, world, **{f"etcd_{job}_finish": "true"}, **downtime_consent(placement))


def cancel_command(job: str, world: World, placement: Placement) -> str:
    return command(job, world, etcd_abandon="true", **downtime_consent(placement))


def to_tls(world: World, placement: Placement) -> str:
    begin = command("enable_tls", world, **downtime_consent(placement))
    finish = finish_command("enable_tls", world, placement)
    return f"run {begin}, give the clients their certificates, and run {finish}."
