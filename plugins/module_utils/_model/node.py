"""The observation of one host."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from .backups.backups import HostBackups
from .disk_times import DiskTimes
from .inspection.speed import Speed
from .lock import Lock
from .members.cluster import Cluster, Member
from .other_members import OtherMember
from .outlook import Outlook
from .permissions import OpenFile
from .record import Record
from .salvage.member_files import MemberFiles
from .settings.tls_files import TlsFiles
from .setup import Setup
from .trial import Trial

if TYPE_CHECKING:
    from .accounts import AccountList

# The parts of an observation that are read on request only.
Detail = Literal[
    "accounts",
    "authentication",
    "certificates",
    "commit",
    "compaction",
    "disk",
    "files",
    "journal",
    "others",
    "peers",
    "permissions",
    "settings",
    "speed",
    "v2",
]
# Why etcd does not serve, as its process, its journal and its files show:
# frozen: the process is stopped by a signal, or answers on no port. A restart helps.
# damaged: it cannot read its data. removed: the cluster has told it that it is no member.
# failed: it exits for another cause, which somebody has to fix on the host.
Failure = Literal["", "frozen", "damaged", "removed", "failed"]


@dataclass(frozen=True)
class Network:
    hostname: str = ""
    addresses: tuple[str, ...] = ()
    default_address: str = ""
    # What this host's resolver gives for each DNS name that the observation met.
    resolved: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def own_address(self, host: str) -> str:
        """The address of this host that `host` stands for, or an empty string."""
        return next((found for found in self.resolved.get(host, (host,)) if found in self.addresses), "")


@dataclass(frozen=True)
class Software:
    binary: str = ""
    version: str = ""
    # Differs from `version` between the installation of a new binary and the restart.
    running_version: str = ""
    etcdctl: str = ""


@dataclass(frozen=True)
class Data:
    path: str = ""
    wal_path: str = ""
    exists: bool = False
    # Both come from the write-ahead log, so they are known while etcd is down. Empty where it cannot be read.
    member_id: str = ""
    cluster_id: str = ""
    # It is shown to hold nothing: what a failed start leaves, or the unused cluster that a package starts.
    disposable: bool = False
    # The last committed raft index on disk. Read on request only.
    commit: int = 0
    # False where the log shows that no client has written since the cluster was created or restored.
    written: bool = True
    # The database includes entries that cannot be read from the log. Read together with `commit`.
    log_is_short: bool = False
    # The index of the log's first entry. Read with the detail `files`.
    first_index: int = 0
    # The member list in the database. It is read only while the member does not serve.
    members: tuple[Member, ...] = ()
    # It is the cluster that a package starts, and its files show that nobody has stored anything or added a member.
    unused: bool = False


@dataclass(frozen=True)
class Certificates:
    """Public material only, by the path of its file."""

    pems: dict[str, str] = field(default_factory=dict)
    # The public half of each private key. Empty where the file exists and openssl cannot read it.
    public_keys: dict[str, str] = field(default_factory=dict)
    # Every file that was looked for, also those that are missing.
    sought: tuple[str, ...] = ()
    # The trusted CAs on disk are not the ones that the running etcd loaded.
    trust_changed: bool = False
    # A short digest of each other file that a setting names. It is empty for a folder or a large file.
    digests: dict[str, str] = field(default_factory=dict)
    # Read on request only: the certificates in the same folders that no setting names, and the former CA files.
    beside: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Node:
    network: Network = field(default_factory=Network)
    setup: Setup = field(default_factory=Setup)
    software: Software = field(default_factory=Software)
    data: Data = field(default_factory=Data)
    certificates: Certificates = field(default_factory=Certificates)
    # The files with which this host talks to the cluster.
    access: TlsFiles = field(default_factory=TlsFiles)
    record: Record = field(default_factory=Record)
    lock: Lock = field(default_factory=Lock)
    trial: Trial | None = None
    # The cluster as this host sees it, or None with the reason in `cluster_error`.
    cluster: Cluster | None = None
    cluster_error: str = ""
    # While a restore is unfinished: the old data that it has set aside here.
    set_aside: Data = field(default_factory=Data)
    backups: HostBackups = field(default_factory=HostBackups)
    # `maintain` has stopped the member, and has not seen it back.
    suspended: bool = False
    outlook: Outlook = field(default_factory=Outlook)
    # Data that etcd has left behind, because the name of its data directory follows a name that has changed.
    left_behind: tuple[Data, ...] = ()
    # The addresses on which the settings have etcd listen, and which this host does not have.
    lost_listeners: tuple[str, ...] = ()
    # The host has lost its member's address, and the member is in no quorum. So it has asked no other host.
    has_left_address: bool = False
    # The rest is read on request only.
    # What the member's files hold, unless it is part of a quorum. And the same for `set_aside`.
    files: MemberFiles | None = None
    files_set_aside: MemberFiles | None = None
    open_files: tuple[OpenFile, ...] = ()
    # The cluster has the key in which kube-apiserver notes its compactions.
    is_compacted_by_kubernetes: bool | None = None
    v2_keys: int | None = None
    accounts: AccountList | None = None
    disk_times: DiskTimes | None = None
    speed: Speed | None = None
    other_members: tuple[OtherMember, ...] = ()
    # Members' peer URLs to which this host cannot connect.
    unreachable_peers: tuple[str, ...] = ()
    # And their client URLs.
    unreachable_clients: tuple[str, ...] = ()
    # The settings that this host's etcd does not know, each with the nearest one that it does.
    unknown_settings: dict[str, str] = field(default_factory=dict)
    # What the journal says, where etcd holds data or has failed, and does not serve.
    last_error: str = ""
    failure: Failure = ""

    @property
    def is_running(self) -> bool:
        """Whether etcd has a process, and not only one that systemd restarts over and over."""
        return bool(self.setup.pid) and self.failure != "failed"

    @property
    def has_unusable_data(self) -> bool:
        """Whether etcd has said that it will never start on this data."""
        return self.failure in ("damaged", "removed")
