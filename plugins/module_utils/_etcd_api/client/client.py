"""The calls that the collection makes to one member, the same over every transport."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._model.members.cluster import Alarm, Member
from ..._model.releases import LEARNERS
from ..._model.versions import minor
from ..transports.transport import Message
from ..wire.errors import EtcdError
from .link import Link
from .replies import KvHash, Listing, Status, alarm_from, listing_from, member_from, status_from

if TYPE_CHECKING:
    from .accounts import Accounts


class Client:
    """Made by `connect()`. A failed call raises EtcdError. A client belongs to one thread."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self.endpoint = link.endpoint

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        self._link.close()

    @property
    def transport(self) -> str:
        """The name of the transport that the last call used."""
        return self._link.transport_name

    @property
    def has_answered(self) -> bool:
        """Whether the member has said anything yet, if only a refusal."""
        return self._link.has_answered

    def status(self) -> Status:
        return status_from(self._link.read("Maintenance/Status", {}))

    def members(self) -> Listing:
        return listing_from(self._link.read("Cluster/MemberList", {}))

    def add(self, peer_urls: Sequence[str], *, learner: bool) -> Member:
        request: Message = {"peerURLs": list(peer_urls)}
        if learner:
            version = self.status().version
            if minor(version) < LEARNERS:
                raise EtcdError(self.endpoint, f"etcd {version} has no learners, and would add a voter instead")
            request["isLearner"] = True
        return member_from(self._link.change("Cluster/MemberAdd", request)["member"])

    def promote(self, member_id: str) -> None:
        self._link.change("Cluster/MemberPromote", {"ID": _decimal(member_id)})

    def remove(self, member_id: str) -> None:
        self._link.change("Cluster/MemberRemove", {"ID": _decimal(member_id)})

    def update_member(self, member_id: str, peer_urls: Sequence[str]) -> None:
        """Never for a learner, which most versions of etcd then list as a voter that cannot be promoted."""
        self._link.change("Cluster/MemberUpdate", {"ID": _decimal(member_id), "peerURLs": list(peer_urls)})

    def move_leader(self, member_id: str) -> None:
        """Only the leader takes this call."""
        self._link.change("Maintenance/MoveLeader", {"targetID": _decimal(member_id)})

    def alarms(self) -> tuple[Alarm, ...]:
        """This goes through the raft log. From etcd 3.4, `status()` has the alarms without that."""
        reply = self._link.read("Maintenance/Alarm", {"action": "GET"})
        return tuple(alarm_from(entry) for entry in reply.get("alarms") or ())

    def disarm(self, alarm: Alarm) -> None:
        """Over etcdctl this also disarms the other members' alarms of the same kind."""
        request = {"action": "DEACTIVATE", "memberID": _decimal(alarm.member_id), "alarm": alarm.kind}
        self._link.change("Maintenance/Alarm", request)

    def count(self, prefix: str = "", *, serializable: bool = False, revision: int = 0) -> int:
        start = prefix.encode()
        # No UTF-8 text ends in the byte 255. Two zero bytes are etcd's way to say "all keys".
        if start:
            key = start
            end = start[:-1] + bytes([start[-1] + 1])
        else:
            key = end = b"\0"
        request = {"key": _base64(key), "range_end": _base64(end), "count_only": True, "serializable": serializable}
        if revision:
            request["revision"] = str(revision)
        return int(self._link.read("KV/Range", request).get("count", 0))

    def get(self, key: str, *, serializable: bool = False) -> bytes | None:
        found = self._link.read("KV/Range", {"key": _base64(key.encode()), "serializable": serializable}).get("kvs")
        return base64.b64decode(found[0].get("value", "")) if found else None

    def identity(self, key: str) -> Status:
        """The member's and the cluster's ID alone, from a read of `key`, for a user who may not ask for the status."""
        request = {"key": _base64(key.encode()), "serializable": True, "count_only": True}
        return status_from(self._link.read("KV/Range", request))

    def revision(self) -> int:
        """The cluster's revision by a linearizable read, which shows that this member is current and in a quorum."""
        return int(self._link.read("KV/Range", _ANY_KEY)["header"]["revision"])

    def try_write(self, key: str) -> None:
        """A write that passes every check and the raft log, and stores nothing: its condition is never true."""
        version_below_zero = {"key": _base64(key.encode()), "result": _LESS}
        put = {"request_put": {"key": _base64(key.encode()), "value": _base64(b"unused")}}
        self._link.read("KV/Txn", {"compare": [version_below_zero], "success": [put]})

    def put_all_if_absent(self, pairs: Sequence[tuple[bytes, bytes]]) -> int:
        """Write all of these keys and values, and return the revision. If one key exists, write none and return 0."""
        # A key that is absent has the version 0, and a comparison with no other field tests for that.
        absent = [{"key": _base64(key)} for key, dummy in pairs]
        puts = [{"request_put": {"key": _base64(key), "value": _base64(value)}} for key, value in pairs]
        reply = self._link.change("KV/Txn", {"compare": absent, "success": puts}, _WRITE_SECONDS)
        return int(reply["header"]["revision"]) if reply.get("succeeded") else 0

    def delete_if_unchanged(self, key: bytes, revision: int) -> bool:
        unchanged = {"key": _base64(key), "target": _MOD_REVISION, "mod_revision": str(revision)}
        request = {"compare": [unchanged], "success": [{"request_delete_range": {"key": _base64(key)}}]}
        return bool(self._link.change("KV/Txn", request, _WRITE_SECONDS).get("succeeded"))

    def hash_kv(self, revision: int, *, timeout: float) -> KvHash:
        """The hash of all keys up to `revision`, or with 0 up to the newest. The member scans its whole database."""
        reply = self._link.read("Maintenance/HashKV", {"revision": str(revision)}, timeout)
        newest = int((reply.get("header") or {}).get("revision", 0))
        return KvHash(int(reply.get("hash", 0)), revision or newest, max(int(reply.get("compact_revision", 0)), 0))

    def compact(self, revision: int, *, timeout: float | None = None) -> None:
        """Drop the history before `revision`, and wait until this member has done so."""
        self._link.change("KV/Compact", {"revision": str(revision), "physical": True}, timeout)

    def defragment(self, *, timeout: float | None = None) -> None:
        self._link.change("Maintenance/Defragment", {}, timeout)

    def enable_downgrade(self, minor_version: str) -> None:
        """etcd first validates that this is the minor before the cluster's."""
        self._link.change("Maintenance/Downgrade", {"action": _ENABLE_DOWNGRADE, "version": minor_version})

    def cancel_downgrade(self) -> None:
        self._link.change("Maintenance/Downgrade", {"action": _CANCEL_DOWNGRADE})

    def snapshot(self, path: str) -> None:
        """Stream this member's database into a file, which the caller must keep private and verify."""
        self._link.snapshot(path)

    def auth_enabled(self) -> bool:
        return self._link.demands_login("KV/Range", {**_ANY_KEY, "serializable": True})

    def accounts(self) -> Accounts:
        # Few calls need this file, and a host compiles what it imports.
        from .accounts import Accounts

        return Accounts(self._link)

    def holds_accounts_or_leases(self) -> bool:
        """Whether there are users, roles or leases, none of which moves the revision."""
        lists = (("Lease/LeaseLeases", "leases"), ("Auth/UserList", "users"), ("Auth/RoleList", "roles"))
        return any(self._link.read(method, {}).get(name) for method, name in lists)


def _decimal(member_id: str) -> str:
    return str(int(member_id or "0", 16))


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


_ANY_KEY = {"key": _base64(b"health"), "count_only": True}
_ENABLE_DOWNGRADE = 1
_CANCEL_DOWNGRADE = 2
_LESS = 2
_MOD_REVISION = 2
_WRITE_SECONDS = 30
