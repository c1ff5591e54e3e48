"""Comparing the members' data by hash, while clients go on writing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from statistics import median_high, median_low
from typing import TypeVar

from ..._base.background import in_background
from ..._base.errors import QuorateError
from ..._base.outcome import Outcome, did
from ..._model.connection import Connection
from ..._model.members.cluster import Cluster, Member, patience_for
from ..._model.members.data_hashes import all_agree
from ..._model.versions import dotted, minor
from ..client.client import Client
from ..client.connect import connect
from ..client.replies import KvHash
from ..wire.errors import ALREADY_COMPACTED, EtcdError
from .watch import ClusterWatch

T = TypeVar("T")

# A compaction between two members' answers spoils one round.
_ROUNDS = 3


def with_data_hashes(connection: Connection, cluster: Cluster) -> Cluster:
    """The cluster with `data_hash` on each voter that gave one."""
    connection = connection.for_members(cluster.id, cluster.member_ids)
    corrupt = cluster.has_alarm("CORRUPT")
    voters = [voter for voter in cluster.voters if voter.healthy or (corrupt and voter.reachable)]
    if len(cluster.voters) == 1:
        # A cluster of one agrees with itself.
        return replace(
            cluster,
            members=tuple(replace(one, data_hash="alone/0") if one in voters else one for one in cluster.members),
        )
    hashes: dict[str, str] = {}
    if len(voters) > 1:
        for attempt in range(_ROUNDS):
            hashes = _hashes(connection, voters, corrupt, may_use_newest=not attempt)
            if len({_revision_range(text) for text in hashes.values()}) <= 1:
                break
    return replace(cluster, members=tuple(replace(one, data_hash=hashes.get(one.id, "")) for one in cluster.members))


def disarm_corrupt(connection: Connection, *, cluster_id: str) -> Outcome:
    watch = ClusterWatch(connection, cluster_id)
    cluster = watch.look(alarms=True)
    alarms = [alarm for alarm in cluster.alarms if alarm.kind == "CORRUPT"]
    if not alarms:
        return Outcome()
    if not all_agree(with_data_hashes(watch.connection, cluster)):
        raise QuorateError(
            "The CORRUPT alarm stays, as it could not be confirmed that the voters have the same data. Run "
            "quorate.etcd.status for details."
        )
    with watch.client(cluster.voters[0]) as client:
        for alarm in alarms:
            client.disarm(alarm)
    return did("Disarmed the CORRUPT alarm.")


def _revision_range(data_hash: str) -> str:
    """The revisions that a hash covers. A `data_hash` has the form "MINOR FIRST-LAST/HASH"."""
    basis, dummy, dummy = data_hash.partition("/")
    dummy, dummy, revisions = basis.partition(" ")
    return revisions


def _hashes(connection: Connection, voters: Sequence[Member], corrupt: bool, may_use_newest: bool) -> dict[str, str]:
    """A linearizable read gives at least the revision of any read before it, so two passes show who lost writes."""

    def revision(client: Client, dummy: Member) -> int:
        # Under the alarm nothing is read, and nothing is written either.
        return client.status().revision if corrupt else client.revision()

    first = _ask_each(connection, voters, revision)
    second = _ask_each(connection, [voter for voter in voters if voter.id in first], revision)
    if not second:
        return {}
    # At least half of the members have reached this revision.
    target = median_high(first.values())
    # At least half of the members had not passed this revision by the second pass.
    ceiling = median_low(second.values())
    # For a revision that it was compacted at, a member answers from memory. For its newest, it reads its data.
    newest = may_use_newest and {*first.values(), *second.values()} == {target}

    def data_hash(client: Client, voter: Member) -> str:
        is_behind = second[voter.id] < target
        stray = is_behind or first[voter.id] > ceiling
        found = _hash(client, voter, 0 if newest or is_behind else target)
        # Members of two minor versions need not hash alike.
        basis = f"{dotted(minor(voter.version))} {found.compact_revision}-{target if stray else found.revision}"
        return f"{basis}/{found.value:x}" + (f" at revision {second[voter.id]}" if stray else "")

    return _ask_each(connection, [voter for voter in voters if voter.id in second], data_hash)


def _hash(client: Client, voter: Member, revision: int) -> KvHash:
    try:
        return client.hash_kv(revision, timeout=patience_for(voter))
    except EtcdError as error:
        if error.reason != ALREADY_COMPACTED:
            raise
    # Some versions refuse the very revision that they were compacted at, which in an idle cluster is the newest.
    return client.hash_kv(0, timeout=patience_for(voter))


def _ask_each(connection: Connection, voters: Sequence[Member], ask: Callable[[Client, Member], T]) -> dict[str, T]:
    """Ask all voters at once. A voter that fails is left out, and so is not compared."""

    def attempt(voter: Member) -> dict[str, T]:
        with suppress(QuorateError), connect(connection, voter.endpoint) as client:
            return {voter.id: ask(client, voter)}
        return {}

    answers = [in_background(partial(attempt, voter)) for voter in voters]
    return {member_id: value for answer in answers for member_id, value in answer.result().items()}
