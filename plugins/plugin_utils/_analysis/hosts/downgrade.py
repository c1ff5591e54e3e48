"""An unfinished downgrade, and how far it has come."""

from __future__ import annotations

from ....module_utils._model.record import Downgrade
from ....module_utils._model.versions import matches, minor, parse_version
from .placement import PlacedMember, Placement


def enabled_downgrade(placement: Placement) -> str:
    """The minor to which etcd has a downgrade enabled, or an empty string. An older etcdctl does not show it."""
    views = (placed.host.node.cluster for placed in placement.members)
    return max((view.downgrade_target for view in views if view and view.id == placement.cluster.id), default="")


def downgrade_under_way(placement: Placement) -> Downgrade | None:
    """The one in the record, or one that somebody has enabled by hand."""
    noted = placement.record.downgrade
    enabled = enabled_downgrade(placement)
    if not enabled or (noted and matches(noted.target, enabled)):
        return noted
    versions = sorted((member.version for member in placement.cluster.members), key=parse_version, reverse=True)
    return Downgrade(versions[0], next((version for version in versions if matches(version, enabled)), enabled))


def can_go_back(placement: Placement, downgrade: Downgrade) -> bool:
    """Once all members have the older minor, only an upgrade leads back. A member that is down may not have it yet."""
    versions = (placed.member.version or placed.host.node.software.version for placed in placement.members)
    is_unseen = len(placement.members) < len(placement.cluster.members)
    return is_unseen or any(minor(version) == minor(downgrade.origin) for version in versions)


def members_above(placement: Placement, version: str) -> list[PlacedMember]:
    """Those that answer, and run a later minor than this version's."""
    return [placed for placed in placement.members if minor(placed.member.version) > minor(version)]
