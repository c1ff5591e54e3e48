"""What a module does before it copies the members' data, to a new member or into a snapshot."""

from __future__ import annotations

from ..._base.errors import QuorateError
from ..._base.outcome import Outcome
from ..._model.connection import Connection
from ..._model.members import cluster_causes as causes
from ..._model.members.cluster import Cluster
from ..._model.members.data_hashes import differing, disputed, trusted_source
from ..._model.members.match import normal_id
from .compare import with_data_hashes
from .watch import ClusterWatch


def require_same_data(connection: Connection, cluster: Cluster, change: str) -> Outcome:
    """A new member gets the leader's data. If that is wrong, its vote would make it the majority's."""
    compared = with_data_hashes(connection, cluster)
    faults = _faults(compared)
    if not faults and cluster.has_alarm("CORRUPT"):
        faults = ["The alarm CORRUPT is raised."]
    if faults:
        raise QuorateError(
            f"{change}, as it could get wrong data and make that the majority's. {' '.join(faults)} Remove the member "
            "that is wrong first. The playbook quorate.etcd.status gives the details."
        )
    return _not_compared(compared)


def snapshot_source(connection: Connection, cluster_id: str, member_id: str) -> tuple[str, Outcome]:
    """The ID of the member to take a snapshot from. It is empty where any will do."""
    watch = ClusterWatch(connection, cluster_id)
    cluster = watch.look(alarms=True)
    compared = with_data_hashes(watch.connection, cluster)
    if disputed(compared):
        raise QuorateError(
            f"{' '.join(_faults(compared))} A snapshot of wrong data could replace a good backup. To take one anyway, "
            "set verify_data=false, a member_id and another folder."
        )
    if not differing(compared):
        return member_id, _not_compared(compared)
    preferred = compared.member(normal_id(member_id)) if member_id else None
    source = trusted_source(compared, preferred or differing(compared)[0])
    warning = f"{' '.join(_faults(compared))} The snapshot is from {source.label}. Run quorate.etcd.status."
    return source.id, Outcome(warnings=(warning,))


def _faults(compared: Cluster) -> list[str]:
    if disputed(compared):
        return [causes.disputed_data(" and ".join(sorted(member.label for member in disputed(compared))))]
    return [causes.wrong_data(member) for member in differing(compared)]


def _not_compared(compared: Cluster) -> Outcome:
    hashes = {voter.data_hash for voter in compared.healthy_voters}
    if len(compared.healthy_voters) < 2 or (len(hashes) == 1 and "" not in hashes):
        return Outcome()
    warning = (
        "The members' data could not be compared. That needs one minor version on all of them and, before etcd 3.5.10, "
        "etcdctl on this host."
    )
    return Outcome(warnings=(warning,))
