"""Everything that the planner is told: observations, options, and what this run has done so far."""

from __future__ import annotations

from dataclasses import dataclass, field

from ....module_utils._model.backups.backups import Backup, RepositoryListing
from ....module_utils._model.findings import Fix
from ....module_utils._model.inspection.diagnostics import Diagnostics
from ....module_utils._model.inspection.space import Space
from ....module_utils._model.kubernetes.apiserver import ApiServer
from ....module_utils._model.lock import Lock
from ....module_utils._model.members.cluster import Cluster, Member
from ....module_utils._model.node import Node
from ....module_utils._model.salvage.rebuilt import Rebuilt
from ....module_utils._model.undelete import ReadBack, Undeleted
from ..core.steps_taken import StepTaken
from ..inputs.accounts import DesiredAccounts
from ..inputs.options import Options

SEEN = "seen"
UNREACHABLE = "unreachable"
LEFT_OUT = "left out"
# The host answers, and cannot be read.
FAILED = "failed"
# The host's variables are wrong.
INVALID = "invalid"


@dataclass(frozen=True)
class Host:
    """A host of the etcd group, with `node`, or of the API servers' group, with `apiserver`."""

    name: str
    presence: str = SEEN
    error: str = ""
    options: Options = field(default_factory=Options)
    # ansible_host
    address: str = ""
    node: Node = field(default_factory=Node)
    apiserver: ApiServer = field(default_factory=ApiServer)
    lock: Lock = field(default_factory=Lock)
    # --limit excludes it, so it may be looked at through delegation but not changed.
    off_limits: bool = False
    # Its variables that look like misspellings of ours, each with the one that was probably meant.
    near_misses: dict[str, str] = field(default_factory=dict)
    # Seconds by which its clock is ahead: of the controller's as observed, and of `now` in a World.
    clock_offset: float = 0
    # When its observation began, by its own monotonic clock.
    observed_at: float = 0

    @property
    def seen(self) -> bool:
        return self.presence == SEEN

    @property
    def absence(self) -> str:
        if self.presence == LEFT_OUT:
            return "is not in this play (--limit, serial, or an earlier failure)"
        if self.presence == UNREACHABLE:
            return f"is unreachable ({self.error})"
        return f"cannot be observed ({self.error})"


@dataclass(frozen=True)
class SnapshotFile:
    path: str = ""
    sha256: str = ""
    size: int = 0
    version: str = ""
    members: tuple[Member, ...] = ()
    # Both are known from the name that `backup` gives. For any other file, the time is that of its last change.
    cluster_id: str = ""
    taken: float = 0
    revision: int = 0
    # The last log entry that it includes, or 0 where that shows only once it has been downloaded.
    index: int = 0
    # For one that is not on the controller: the backup and, unless every host can get it, the host that can.
    backup: Backup | None = None
    holder: str = ""
    # The repository that it is in, without its login.
    repository: str = ""
    # None where that shows only once it has been downloaded.
    auth_enabled: bool | None = None
    # As in DatabaseFacts.
    accounts: str = ""
    # Sentences on why a newer backup may exist, where the user has not named this one.
    doubts: tuple[str, ...] = ()
    # For one on the controller: the file that the user has named. `path` is the snapshot that was made of it.
    given_path: str = ""
    # That file holds a copy of a member's database, which has no checksum.
    is_bare: bool = False


@dataclass(frozen=True)
class Exported:
    """What etcd_export_dir holds already."""

    certificate: str = ""
    public_key: str = ""


@dataclass(frozen=True)
class World:
    job: str
    # Those of the first host. They decide what concerns the whole run.
    options: Options
    hosts: tuple[Host, ...]
    # None until they have been observed, which happens only for plans that ask.
    observed_servers: tuple[Host, ...] | None = ()
    # By the clocks of most of the hosts. The controller's judges no certificate.
    now: float = 0
    # Drawn for this round, in case the plan creates a cluster or needs a new CA.
    fresh_token: str = ""
    fresh_ca: str = ""
    snapshot: SnapshotFile = field(default_factory=SnapshotFile)
    exported: Exported = field(default_factory=Exported)
    # The steps that this run has taken in earlier rounds.
    taken: tuple[StepTaken, ...] = ()
    # The survivors whose data this run has tried, each with what has come of its copy.
    rebuilt: dict[str, Rebuilt] = field(default_factory=dict)
    # What `undelete` has found and written in this run, and what the API server has made of that.
    undeleted: Undeleted | None = None
    read_back: ReadBack | None = None
    # What the steps of `inspect` have read, by the host's name.
    spaces: dict[str, Space] = field(default_factory=dict)
    diagnostics: dict[str, Diagnostics] = field(default_factory=dict)
    check_mode: bool = False
    # In check mode, the cluster as an earlier role's plan would leave it.
    forecast: Cluster | None = None
    # The inventory's files, for the commands that are printed.
    inventory: tuple[str, ...] = ()
    # The job wants the members' hashes, and no host has been told yet to get them in the leader's place.
    may_ask_for_hashes: bool = False
    # `fresh_ca` with the same key, for a cluster in which only some hosts may have that.
    fresh_ca_kept: str = ""
    # The SHA-256 of this release's program for the backup timer. Empty where no host has one.
    backup_program: str = ""
    # What each host that has looked into the backup repository has found there.
    listings: dict[str, RepositoryListing] = field(default_factory=dict)
    # The absolute path of the file in etcd_maintain_tasks.
    task_file: str = ""
    accounts: DesiredAccounts = field(default_factory=DesiredAccounts)
    # --limit leaves out an API server. That is known before they are observed.
    limit_excludes_servers: bool = False
    # A host was told to compare the members' data in this observation, so asking again would give no more hashes.
    has_compared: bool = False
    # A fix that would pause writes. The command that is printed for it has etcd_allow_downtime.
    pausing_fix: Fix | None = None

    @property
    def servers(self) -> tuple[Host, ...]:
        if self.observed_servers is None:
            raise NeedServers
        return self.observed_servers

    @property
    def seen(self) -> tuple[Host, ...]:
        return tuple(host for host in self.hosts if host.seen)

    @property
    def clocks(self) -> dict[str, float]:
        """The time on each host that has been observed."""
        hosts = (*self.hosts, *(self.observed_servers or ()))
        return {host.name: self.now + host.clock_offset for host in hosts if host.seen}

    @property
    def earliest(self) -> float:
        return min(self.clocks.values(), default=self.now)


class NeedServers(Exception):
    """Observe the API servers, and plan again."""


class NeedCertificates(Exception):
    """Read the files that these settings name on each of these hosts, and plan again."""

    def __init__(self, settings: dict[str, dict[str, str]]) -> None:
        super().__init__()
        self.settings = settings


class NeedHashes(Exception):
    """Have this host compare the members' data, and plan again."""

    def __init__(self, host: str) -> None:
        super().__init__()
        self.host = host


class NeedListing(Exception):
    """Have these hosts list the backups in the repository, and plan again."""

    def __init__(self, *hosts: str) -> None:
        super().__init__()
        self.hosts = hosts
