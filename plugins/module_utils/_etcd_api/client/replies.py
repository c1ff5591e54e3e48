"""etcd's replies as dataclasses. IDs become hexadecimal here."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..._model.members.cluster import Alarm, Member
from ..._model.releases import STATUS_HAS_APPLIED_INDEX
from ..._model.versions import dotted, minor
from ..transports.transport import Message

_ALARM_KINDS = {1: "NOSPACE", 2: "CORRUPT"}
_ALARM_TEXT = re.compile(r"(?:memberID:\s*(\d+)\s+)?alarm:\s*(\w+)")


@dataclass(frozen=True)
class Status:
    """What a member says of itself."""

    member_id: str
    cluster_id: str = ""
    version: str = ""
    has_leader: bool = False
    leader: str = ""
    is_learner: bool = False
    db_size: int = 0
    # etcd 3.3 reports neither this nor the alarms.
    db_size_in_use: int = 0
    alarms: tuple[Alarm, ...] = ()
    raft_term: int = 0
    raft_index: int = 0
    raft_applied_index: int = 0
    revision: int = 0
    # etcd reports these two from 3.6: the minor whose format its data has, and the one to which a downgrade leads.
    storage_version: str = ""
    downgrade_target: str = ""


@dataclass(frozen=True)
class Listing:
    """The member list as one member has it. It is stale if that member lags."""

    cluster_id: str
    # The member that answered, where that is known.
    member_id: str
    members: tuple[Member, ...]


@dataclass(frozen=True)
class KvHash:
    """It covers the revisions after `compact_revision`, up to `revision`."""

    value: int
    revision: int
    compact_revision: int


def hex_id(number: int | str | None) -> str:
    return format(int(number), "x") if number and int(number) else ""


def status_from(reply: Message) -> Status:
    header = reply.get("header") or {}
    alarms = (_ALARM_TEXT.match(text) for text in reply.get("errors") or ())
    # The only index that etcd 3.3 reports is the applied one.
    version = minor(reply.get("version", ""))
    applied = "raftIndex" if version and version < STATUS_HAS_APPLIED_INDEX else "raftAppliedIndex"
    downgrade = reply.get("downgradeInfo") or {}
    return Status(
        member_id=hex_id(header.get("member_id")),
        cluster_id=hex_id(header.get("cluster_id")),
        version=reply.get("version", ""),
        has_leader=bool(hex_id(reply.get("leader"))),
        leader=hex_id(reply.get("leader")),
        is_learner=bool(reply.get("isLearner")),
        db_size=int(reply.get("dbSize", 0)),
        db_size_in_use=int(reply.get("dbSizeInUse", 0)),
        alarms=tuple(Alarm(hex_id(found.group(1)), found.group(2)) for found in alarms if found),
        raft_term=int(reply.get("raftTerm", 0)),
        raft_index=int(reply.get("raftIndex", 0)),
        raft_applied_index=int(reply.get(applied, 0)),
        revision=int(header.get("revision", 0)),
        storage_version=dotted(minor(reply.get("storageVersion", ""))),
        downgrade_target=dotted(minor(downgrade.get("targetVersion", ""))) if downgrade.get("enabled") else "",
    )


def member_from(entry: Message) -> Member:
    """An entry of the API's member list, or of the peer port's, which spells the ID in lower case."""
    return Member(
        id=hex_id(entry.get("ID") or entry["id"]),
        name=entry.get("name", ""),
        peer_urls=tuple(entry.get("peerURLs") or ()),
        client_urls=tuple(entry.get("clientURLs") or ()),
        is_learner=bool(entry.get("isLearner")),
    )


def listing_from(reply: Message) -> Listing:
    header = reply.get("header") or {}
    members = tuple(member_from(entry) for entry in reply.get("members") or ())
    return Listing(hex_id(header.get("cluster_id")), hex_id(header.get("member_id")), members)


def alarm_from(entry: Message) -> Alarm:
    kind = entry.get("alarm", "NONE")
    return Alarm(hex_id(entry.get("memberID")), _ALARM_KINDS.get(kind, str(kind)))
