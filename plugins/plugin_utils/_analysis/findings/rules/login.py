"""A login that etcd's authentication rejects."""

from __future__ import annotations

from .....module_utils._model.findings import ERROR, Finding
from ...hosts.placement import Placement
from ...hosts.world import World


def of_rejected_login(world: World, placement: Placement) -> Finding:
    cause = f"etcd's authentication rejected this run: {placement.cluster.denied}"
    remedy = "Set etcd_auth_user and etcd_auth_password to an account with the root role."
    return Finding(ERROR, "access-denied", world.options.group, cause, remedy)
