"""Whether the members' logs have every entry since a backup. Only their first entries are read, which is cheap."""

from __future__ import annotations

from ....module_utils._model.backups.history import HistoryMarks, contradicts
from ....module_utils._model.members.cluster import quorum
from ..hosts.placement import PlacedMember, Placement


def logs_reach_back(placement: Placement, backup: HistoryMarks) -> bool | None:
    """None where a log begins early enough, and may have a gap because its member has caught up by a snapshot."""
    cluster = placement.cluster
    members = [placed.member for placed in placement.members if _begins_before(placed, backup)]
    if not members:
        return False
    # A member is sent no snapshot while it leads.
    if any(member.id == cluster.leader and member.raft_term == backup.term > 0 for member in members):
        return True
    # A majority has written each entry to its log, and every majority includes one of these members.
    others = [voter for voter in cluster.voters if voter not in members]
    return True if len(others) < quorum(len(cluster.voters)) else None


def _begins_before(placed: PlacedMember, backup: HistoryMarks) -> bool:
    node = placed.host.node
    own = node.backups.database.marks
    is_of_another_history = bool(own and contradicts(backup, own))
    return 0 < node.data.first_index <= backup.index + 1 and not is_of_another_history
