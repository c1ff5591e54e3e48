"""A login that etcd's authentication rejects."""

from __future__ import annotations

from .....module_utils._model.findings import ERROR, Finding
from ...advice.advice import command
from ...core.refusal import DOWNTIME_CONSENT
from ...hosts.placement import Placement
from ...hosts.world import World
from ...lost_password import NO_WAY, find_password_reset


def of_rejected_login(world: World, placement: Placement) -> Finding:
    """The finding has no automatic fix, because a password that is only mistyped must not be reset."""
    cause = f"etcd's authentication rejected this run: {placement.cluster.denied}"
    remedy = "Set etcd_auth_user and etcd_auth_password to an account with the root role."
    return Finding(ERROR, "access-denied", world.options.group, cause, f"{remedy} {_if_lost(world, placement)}")


def _if_lost(world: World, placement: Placement) -> str:
    reset = find_password_reset(world, placement)
    if not reset:
        return NO_WAY
    variables = {"etcd_auth_reset_password": "true"}
    effect = "That locks out every client that uses the old password."
    if not reset.signer:
        effect += " It restarts one member."
    if reset.pause:
        variables[DOWNTIME_CONSENT] = "true"
        effect += " Writes pause meanwhile."
    return (
        "Only if the password is lost, set etcd_auth_user to root and etcd_auth_password to a new password in your "
        f"inventory, and run {command('access', world, **variables)}. {effect}"
    )
