"""A cluster as one host sees it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

from ..._base.urls import valid_urls

# What can stand for a member in ETCD_INITIAL_CLUSTER.
NAME_PATTERN = r"[^\s,=\x00-\x1f\x7f]+"
# Every etcd that was created or restored with default settings has this member ID, and the same cluster ID too.
DEFAULT_MEMBER_ID = "8e9e05c52164694d"
# The error of a member whose only fault is that a CORRUPT alarm names it.
CORRUPT = "its data is corrupt"


@dataclass(frozen=True)
class Member:
    """An entry of the member list and, after a survey, what the member said of itself."""

    id: str
    name: str = ""
    peer_urls: tuple[str, ...] = ()
    client_urls: tuple[str, ...] = ()
    is_learner: bool = False
    # It answered a status call, under its own member ID and this cluster's ID.
    reachable: bool = False
    # A voter: it served a linearizable read. A learner: it is reachable and knows the leader.
    healthy: bool = False
    error: str = ""
    version: str = ""
    db_size: int = 0
    db_size_in_use: int = 0
    raft_term: int = 0
    raft_index: int = 0
    raft_applied_index: int = 0
    revision: int = 0
    # The URL at which the surveying host reached it.
    endpoint: str = ""
    # It runs, and what `error` names keeps it from being judged. It is neither healthy nor shown to be sick.
    unknown: bool = False
    # Its host does not even refuse a connection, so it is turned off or cannot be reached.
    silent: bool = False
    # What it gave when the members' data was compared, as `basis/hash`. Only hashes on one basis can be compared.
    data_hash: str = ""

    @property
    def started(self) -> bool:
        return bool(self.name)

    @property
    def is_identified(self) -> bool:
        """Whether what answered is this member, and not one of another cluster that was founded at the same URL.

        The two can have the same ID. A status that is made from metrics has neither a term nor the cluster's ID.
        """
        is_known_from_metrics_alone = self.unknown and not self.raft_term
        return self.reachable and not is_known_from_metrics_alone

    @property
    def label(self) -> str:
        return self.name or f"{self.id} ({', '.join(self.peer_urls)})"


@dataclass(frozen=True)
class Alarm:
    member_id: str
    kind: str


@dataclass(frozen=True)
class Cluster:
    id: str
    members: tuple[Member, ...]
    leader: str = ""
    alarms: tuple[Alarm, ...] = ()
    # Why etcd's authentication turned the survey away, if it did. No change will work then.
    denied: str = ""
    # What shows a quorum where no voter could be judged healthy, such as a member's /health or an API server.
    quorum_evidence: str = ""
    # Where no host has got the member list: how many hosts were not observed, each of which may hold a voter.
    unlisted: int = 0
    # The IDs of the members that advertise no URL for other hosts, and whose peer ports show that they vote.
    voting_unseen: tuple[str, ...] = ()
    # While etcd has a downgrade enabled: the minor to which it leads. Members before 3.6 do not tell.
    downgrade_target: str = ""

    @property
    def member_ids(self) -> tuple[str, ...]:
        return tuple(member.id for member in self.members)

    @property
    def voters(self) -> tuple[Member, ...]:
        return tuple(member for member in self.members if not member.is_learner)

    @property
    def healthy_voters(self) -> tuple[Member, ...]:
        return tuple(member for member in self.voters if member.healthy)

    @property
    def working_voters(self) -> tuple[Member, ...]:
        """The voters that keep quorum while another is away. Only the healthy ones can take a call from here."""
        return tuple(member for member in self.voters if member.healthy or member.id in self.voting_unseen)

    @property
    def has_quorum(self) -> bool:
        """Whether a voter has served a linearizable read, and so can take a change. For a report, see `quorum`."""
        return bool(self.healthy_voters)

    @property
    def quorum(self) -> Literal["yes", "no", "unknown"]:
        """The answer is `unknown` if the voters that cannot be judged or reached from here could form a majority."""
        if self.has_quorum or self.quorum_evidence:
            return "yes"
        unseen = self.unlisted + sum(voter.unknown or voter.silent for voter in self.voters)
        needed = quorum(self.unlisted + len(self.voters))
        return "unknown" if any(voter.unknown for voter in self.voters) and unseen >= needed else "no"

    @property
    def spare_failures(self) -> int:
        return max(len(self.healthy_voters) - quorum(len(self.voters)), 0)

    @property
    def endpoints(self) -> tuple[str, ...]:
        return tuple(url for member in self.voters for url in member.client_urls)

    def has_alarm(self, kind: str) -> bool:
        return any(alarm.kind == kind for alarm in self.alarms)

    def reachable_peers_of(self, own: Member) -> tuple[Member, ...]:
        return tuple(member for member in self.members if member.reachable and member.id != own.id)

    def member(self, member_id: str) -> Member | None:
        return next((member for member in self.members if member.id == member_id), None)


def quorum(voters: int) -> int:
    return voters // 2 + 1


def client_endpoints(cluster: Cluster, healthy_first: bool = False) -> tuple[str, ...]:
    """The voters' client URLs that another host can use."""
    voters = sorted(cluster.voters, key=lambda voter: (healthy_first and not voter.healthy, voter.name))
    urls = valid_urls(url for voter in voters for url in voter.client_urls)
    return tuple(dict.fromkeys(str(url) for url in urls if not url.is_loopback and not url.is_wildcard))


def with_member(cluster: Cluster, member: Member) -> Cluster:
    """The cluster with this member in it, healthy."""
    well = replace(member, healthy=True, reachable=True, error="", unknown=False, silent=False)
    members = {**{other.id: other for other in cluster.members}, member.id: well}
    return replace(cluster, members=tuple(members.values()))


def without_member(cluster: Cluster, member: Member) -> Cluster:
    return replace(cluster, members=tuple(other for other in cluster.members if other.id != member.id))


def commit_index(cluster: Cluster) -> int:
    """The leader's, or the nearest to it where this host does not reach the leader."""
    return max((voter.raft_index for voter in cluster.healthy_voters), default=0)


def rolling_order(cluster: Cluster, member: Member) -> tuple[bool, bool]:
    """The sort key for members that stop in turn: sick ones first, as that costs no quorum, and the leader last."""
    return member.healthy, member.id == cluster.leader


def patience_for(member: Member) -> float:
    """Seconds for work on the whole database, on a disk as slow as 2 MiB/s."""
    return 60 + member.db_size / 2**21
