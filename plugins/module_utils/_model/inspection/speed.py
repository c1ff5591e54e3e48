"""How fast a member is at present: what it has counted between two samples of its metrics, and its network."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..disk_times import Histogram

# The 99th percentile should stay under these many seconds. examples/prometheus/etcd.rules.yml follows them.
WAL_FSYNC_LIMIT = 0.010
BACKEND_COMMIT_LIMIT = 0.025
# A leader is unstable if it was lost so often within so many seconds.
UNSTABLE_ELECTIONS = 3
ELECTIONS_PERIOD = 3600


@dataclass(frozen=True)
class Elections:
    """The raft terms in which a member's log shows a new leader, within ELECTIONS_PERIOD."""

    terms: tuple[int, ...] = ()
    # Those in which a leader has handed over, as it does before a restart.
    planned_terms: tuple[int, ...] = ()
    # Where the log shows no election at all: how many the period has had on average since the process started.
    average: float = 0


@dataclass(frozen=True)
class Speed:
    # The time between the two samples. It is 0 if the member has never waited long for its disk, and was not watched.
    seconds: float = 0
    wal_fsync: Histogram = field(default_factory=Histogram)
    backend_commit: Histogram = field(default_factory=Histogram)
    writes: int = 0
    reads: int = 0
    # The requests that took over 100 ms once they were applied, reads among them.
    slow_requests: int = 0
    # The heartbeats that it has sent late, as the leader.
    late_heartbeats: int = 0
    failed_proposals: int = 0
    leader_changes: int = 0
    cpu_seconds: float = 0
    # The committed entries that it had not yet applied at the second sample.
    unapplied: int = 0
    # In seconds, to the peer port of each other member, by its ID.
    round_trips: dict[str, float] = field(default_factory=dict)
    elections: Elections = field(default_factory=Elections)
