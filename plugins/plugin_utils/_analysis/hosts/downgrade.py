"""A downgrade that etcd has enabled, and how far it has come."""

from __future__ import annotations

from ....module_utils._model.versions import minor
from .placement import PlacedMember, Placement


def downgrade_target(placement: Placement) -> str:
    """The minor to which it leads, or an empty string. A host that asks with an older etcdctl does not see it."""
    views = (placed.host.node.cluster for placed in placement.members)
    return max((view.downgrade_target for view in views if view and view.id == placement.cluster.id), default="")


def members_above(placement: Placement, version: str) -> list[PlacedMember]:
    """Those that answer, and run a later minor than this version's."""
    return [placed for placed in placement.members if minor(placed.member.version) > minor(version)]
