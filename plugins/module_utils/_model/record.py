"""The small record that members keep of what cannot be observed: removals, and the jobs of several runs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum


@dataclass(frozen=True)
class Removal:
    id: str
    name: str
    # The inventory host, where the member had one.
    host: str
    peer_urls: tuple[str, ...] = ()
    client_urls: tuple[str, ...] = ()


@dataclass(frozen=True)
class KeysLeft:
    """A removed host whose private keys have not been seen deleted."""

    # The inventory host or, for a member that had none, the member's name.
    name: str
    member_id: str
    # SHA-256 fingerprints of the CAs that were trusted then. Once none of them is, the keys open nothing.
    cas: tuple[str, ...]


@dataclass(frozen=True)
class Restore:
    # The snapshot's SHA-256, "backup:" and a backup's name, or "survivor".
    source: str
    # What etcd_restore_confirm said.
    replaces: str
    token: str
    # The host that starts the new cluster.
    founder: str
    # The API servers that the restore stops, and so has to start.
    apiservers: tuple[str, ...] = ()
    finished: bool = False

    @property
    def replaced_ids(self) -> list[str]:
        """The IDs of the clusters that it replaces, or the word `empty` where the hosts held none."""
        return self.replaces.split(",")


@dataclass(frozen=True)
class OldMember:
    """A member that a restore replaces, with what it takes to bring it back."""

    host: str
    id: str
    cluster_id: str
    version: str = ""
    data_dir: str = ""
    wal_dir: str = ""
    # The old value of each setting that the restore changes. None stands for one that was not set.
    settings: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class RestoreStart:
    """What was true when a restore began, and cannot be observed once the old data is set aside."""

    # The restored cluster begins at this revision. It alone is kept when the restore is finished.
    revision: int = 0
    members: tuple[OldMember, ...] = ()
    # The variables that run the same restore again. None is a secret.
    variables: dict[str, str] = field(default_factory=dict)
    # It also needs the variables of the backup repository.
    needs_repository: bool = False
    # The IDs of the clusters that earlier, unfinished tries were to create.
    earlier_tries: tuple[str, ...] = ()
    # Their tokens. Where a log is unreadable, only the token in the configuration says whose data it is.
    earlier_tokens: tuple[str, ...] = ()
    # The data directory of each host whose data is set aside although its log does not say whose it is.
    unreadable: dict[str, str] = field(default_factory=dict)


class RotationPhase(str, Enum):
    """The values are stored in the members' record."""

    # The members are being restarted to trust both CAs.
    SPREADING = "spreading"
    # Every member trusts both CAs, and clients can move to the new one.
    TRUSTED = "trusted"
    FINISHING = "finishing"
    FINISHED = "finished"
    CANCELLING = "abandoning"
    # An expired CA is being replaced on all members at once.
    REPLACING = "replacing"


@dataclass(frozen=True)
class Rotation:
    # SHA-256 fingerprints of the CAs that go.
    old: tuple[str, ...]
    # The CA that comes, as PEM text.
    new: str
    phase: RotationPhase = RotationPhase.SPREADING

    @property
    def is_finished(self) -> bool:
        return self.phase == RotationPhase.FINISHED


class TlsMovePhase(str, Enum):
    """The values are stored in the members' record."""

    STARTING = "starting"
    # Every member serves clients over both HTTP and HTTPS.
    BOTH = "both"
    FINISHING = "finishing"
    CANCELLING = "abandoning"


@dataclass(frozen=True)
class TlsMove:
    """An unfinished move from HTTP to TLS."""

    phase: TlsMovePhase = TlsMovePhase.STARTING
    # The sides that had no TLS before it. Only these go back to HTTP if it is cancelled.
    plain_peers: bool = True
    plain_clients: bool = True


@dataclass(frozen=True)
class MovedMember:
    id: str
    # The address or DNS name that it is to have.
    address: str
    # The addresses and names that it leaves.
    old_addresses: tuple[str, ...]
    # By these an API server that has not followed yet is known as this cluster's.
    old_client_urls: tuple[str, ...]


@dataclass(frozen=True)
class AddressMove:
    """The latest run of `readdress`."""

    members: tuple[MovedMember, ...]
    finished: bool = False

    def of_member(self, member_id: str) -> MovedMember | None:
        return next((moved for moved in self.members if moved.id == member_id), None)


@dataclass(frozen=True)
class Downgrade:
    """An unfinished downgrade. Without this note, it could look like an unfinished upgrade.

    etcd does not know of one to an earlier patch, and a leader on 3.5 ends one before all members are done.
    """

    # The release that the members ran before, to which a cancellation leads.
    origin: str
    # The release or the minor that was asked for.
    target: str


@dataclass(frozen=True)
class Record:
    cluster_id: str = ""
    # Among copies of one cluster's record the highest serial counts, as a host may have been down for a change.
    serial: int = 0
    removals: tuple[Removal, ...] = ()
    restore: Restore | None = None
    rotation: Rotation | None = None
    # While a restore is unfinished, the old cluster's record, which comes back if the restore is cancelled.
    replaced: Record | None = None
    tls_move: TlsMove | None = None
    restore_start: RestoreStart | None = None
    # The newest backup of each earlier history that the operator has given up.
    accepted_resets: tuple[str, ...] = ()
    keys_left: tuple[KeysLeft, ...] = ()
    address_move: AddressMove | None = None
    # The IDs of the clusters that the restores before the latest one have replaced. A lost host may come back with one.
    earlier_clusters: tuple[str, ...] = ()
    # A release that does not know this key may drop it, which costs only the advice of `status`.
    downgrade: Downgrade | None = None

    @property
    def format(self) -> int:
        """The number that it is stored with. Releases that know only format 1 refuse format 2.

        They would skip what is tested here, act as if no work were unfinished, and drop it when they write the record.
        """
        if self.rotation and self.rotation.phase in (RotationPhase.CANCELLING, RotationPhase.REPLACING):
            return 2
        if self.unfinished_address_move:
            return 2
        later_parts = (self.replaced, self.tls_move, self.restore_start, self.accepted_resets, self.keys_left)
        return 2 if any(later_parts) else 1

    @property
    def unfinished_restore(self) -> Restore | None:
        return None if self.restore and self.restore.finished else self.restore

    @property
    def unfinished_rotation(self) -> Rotation | None:
        return None if self.rotation and self.rotation.is_finished else self.rotation

    @property
    def unfinished_address_move(self) -> AddressMove | None:
        return None if self.address_move and self.address_move.finished else self.address_move

    @property
    def old_cluster_ids(self) -> tuple[str, ...]:
        """While a restore is unfinished: the clusters whose data it sets aside."""
        if not self.restore or self.restore.finished:
            return ()
        if self.restore_start:
            return tuple(dict.fromkeys(member.cluster_id for member in self.restore_start.members))
        return tuple(word for word in self.restore.replaced_ids if word != "empty")

    @property
    def replaced_cluster_ids(self) -> tuple[str, ...]:
        """The clusters that any restore has replaced on the way to this one."""
        latest = self.restore.replaced_ids if self.restore else []
        return tuple(dict.fromkeys(one for one in (*self.earlier_clusters, *latest) if one != "empty"))

    @property
    def new_cluster_ids(self) -> tuple[str, ...]:
        """While a restore is unfinished: the clusters that it may have created."""
        return (self.cluster_id, *(self.restore_start.earlier_tries if self.restore_start else ()))

    @property
    def new_tokens(self) -> tuple[str, ...]:
        """While a restore is unfinished: the values of ETCD_INITIAL_CLUSTER_TOKEN that it may have written."""
        if not self.restore:
            return ()
        return (self.restore.token, *(self.restore_start.earlier_tokens if self.restore_start else ()))

    def is_cancelled(self, records: Iterable[Record]) -> bool:
        """Whether this is the record of a restore that a replaced cluster has outlived, as on a host that was away."""
        if not self.restore or self.restore.finished:
            return False
        replaced = self.restore.replaced_ids
        return any(other.cluster_id in replaced and other.serial > self.serial for other in records)

    @property
    def old_members(self) -> tuple[OldMember, ...]:
        return self.restore_start.members if self.restore_start else ()
