"""What the members' hashes say of their data. A member that differs from the majority is wrong, even the leader."""

from __future__ import annotations

from collections import Counter

from .cluster import Cluster, Member, quorum


def agreeing(cluster: Cluster) -> tuple[Member, ...]:
    """The voters whose data a majority shares. Empty where there is no such majority."""
    counts = Counter(voter.data_hash for voter in cluster.voters if voter.data_hash)
    return tuple(voter for voter in cluster.voters if counts[voter.data_hash] >= quorum(len(cluster.voters)))


def differing(cluster: Cluster) -> tuple[Member, ...]:
    """The voters whose data is not the majority's. With no majority nobody is blamed."""
    return tuple(voter for voter in cluster.voters if any(disagree(voter, other) for other in agreeing(cluster)))


def disputed(cluster: Cluster) -> tuple[Member, ...]:
    """The voters that disagree where no majority decides between them."""
    voters = () if agreeing(cluster) else cluster.voters
    return tuple(voter for voter in voters if any(disagree(voter, other) for other in voters))


def all_agree(cluster: Cluster) -> bool:
    return bool(cluster.voters) and len(agreeing(cluster)) == len(cluster.voters)


def trusted_source(cluster: Cluster, preferred: Member) -> Member:
    """The member to take a snapshot from. That is `preferred`, unless there is a majority that does not include it."""
    return preferred if preferred in agreeing(cluster) else next(iter(agreeing(cluster)), preferred)


def disagree(one: Member, other: Member) -> bool:
    same_basis = one.data_hash.partition("/")[0] == other.data_hash.partition("/")[0]
    return bool(one.data_hash and other.data_hash) and same_basis and one.data_hash != other.data_hash
