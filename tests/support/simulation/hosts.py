"""The truth of a simulated world: machines, their disks, the clusters that run on them, and API servers."""

import functools
import pickle
import time
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlsplit

from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import HostBackups
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import Record
from ansible_collections.quorate.etcd.plugins.module_utils._model.versions import minor
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki

from .authentication import Accounts, Login, serves_kubernetes

NOW = time.time()
PEER_URLS = "ETCD_INITIAL_ADVERTISE_PEER_URLS"
CLIENT_URLS = "ETCD_ADVERTISE_CLIENT_URLS"
# What is left of a member that runs and gives this collection no status: its /health page and its peer port, its peer
# port alone, or nothing but TLS errors.
HEALTH_PAGE = "health page"
PEER_PORT = "peer port"
TLS_ERRORS = "TLS errors"


@dataclass
class Entry:
    """A line of the member list. It has no name until the member has started."""

    peer_url: str
    name: str = ""
    client_url: str = ""
    learner: bool = False


@dataclass(eq=False)
class Raft:
    """One cluster. Two of them may share an ID."""

    id: str
    # Whose keys it holds, which a restore carries over.
    keys: str
    entries: dict[str, Entry] = field(default_factory=dict)
    leader: str = ""
    index: int = 10
    full: bool = False
    # The members that a CORRUPT alarm names. etcd gives the ID 0 where it does not know whom to blame.
    accused: tuple = ()
    accounts: Accounts = field(default_factory=Accounts)
    # The cluster's minor, below which no member starts, and the one to which an enabled downgrade leads.
    version: tuple = ()
    downgrade: str = ""

    @property
    def voters(self):
        return [member_id for member_id, entry in self.entries.items() if not entry.learner]


@dataclass
class Disk:
    raft: Raft
    member_id: str
    commit: int = 0
    readable: bool = True
    wasteful: bool = False
    # The log still tells whose it is, and etcd exits on it.
    torn: bool = False
    # "log" or "database": reading shows that this file is damaged, and the other is sound. The log is purged.
    spoiled: str = ""
    # The log ends before the database does, which alone shows the commit index.
    short_log: bool = False
    # What is wrong in its values. etcd runs on as if nothing were.
    flaw: str = ""
    # The accounts as of its last commit.
    accounts: Accounts = field(default_factory=Accounts)


class TrialJournal(NamedTuple):
    change: str
    # How often etcd had started before the change. None if the change needs no restart.
    starts: int | None
    # What a rollback puts back.
    settings: dict
    pems: dict
    binary: str


@dataclass(eq=False)
class Machine:
    name: str
    address: str
    powered: bool = True
    ssh: bool = True
    clock_offset: float = 0
    in_inventory: bool = True
    in_play: bool = True
    variables: dict = field(default_factory=dict)
    binary: str = ""
    settings: dict = field(default_factory=dict)
    # Its variables that are no options of etcd.
    others: dict = field(default_factory=dict)
    enabled: bool = False
    masked: bool = False
    # What the process was started with: its settings, its version and its trusted CAs.
    running: dict | None = None
    running_version: str = ""
    starts: int = 0
    trusted: str = ""
    # False for a process that has never seen a quorum, which answers on its peer port only.
    ready: bool = False
    disk: Disk | None = None
    staged: Disk | None = None
    aside: list = field(default_factory=list)
    record: Record = field(default_factory=Record)
    pems: dict = field(default_factory=dict)
    keys: dict = field(default_factory=dict)
    v2_keys: int = 0
    frozen: bool = False
    obscured: str = ""
    trial: TrialJournal | None = None
    # Why etcd last exited, as its journal says.
    failure: str = ""
    # kubelet runs it, whenever it is `enabled`.
    stacked: bool = False
    # Its files were deleted, and the process goes on with them.
    unlinked: bool = False
    suspended: bool = False
    backups: HostBackups = field(default_factory=HostBackups)
    # The login that is stored for its scheduled backups.
    timer_login: Login = field(default_factory=Login)
    # The backups in its folder.
    folder: tuple = ()
    # Those in a repository that only this host has.
    local_repository: tuple = ()
    # The addresses that it has beside `address`.
    more_addresses: tuple = ()
    # While its member runs behind a relay: the relay's routes.
    routes: dict | None = None

    @property
    def addresses(self):
        return (self.address, *self.more_addresses)

    @property
    def lost_listeners(self):
        texts = ",".join(value for key, value in self.settings.items() if key.startswith("ETCD_LISTEN_"))
        listening = dict.fromkeys(host_of(url) for url in texts.split(",") if url.startswith("http"))
        return tuple(name for name in listening if name.startswith("192.") and name not in self.addresses)

    @property
    def in_reach(self):
        is_selected = self.in_inventory and self.in_play
        return is_selected and self.powered and self.ssh

    @property
    def answers(self):
        return self.up and not self.frozen

    @property
    def shows_only(self):
        """Empty for a member that can be judged."""
        return TLS_ERRORS if self.trusted and not trusts(self.trusted, self.certificate()) else self.obscured

    @property
    def up(self):
        return self.powered and self.running is not None

    @property
    def has_sound_data(self):
        return bool(self.disk) and self.disk.readable and not self.disk.torn and not self.disk.spoiled

    @property
    def is_run_by_kubelet(self):
        return self.stacked and self.enabled and self.powered

    @property
    def raft(self):
        return self.disk.raft if self.disk else None

    def certificate(self, side=""):
        return self.pems.get((self.running or self.settings).get(f"ETCD_{side}CERT_FILE"), "")


@dataclass(eq=False)
class Server:
    """A kube-apiserver. It shares a host with the machine of the same name."""

    name: str
    endpoints: tuple
    running: bool = True
    kept_stopped: bool = False
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""
    pems: dict = field(default_factory=dict)
    keys: dict = field(default_factory=dict)
    ssh: bool = True


@dataclass
class SimulatedHosts:
    machines: list = field(default_factory=list)
    servers: list = field(default_factory=list)
    # The cluster that the operator means.
    raft: Raft | None = None
    # The variables that the inventory gives every host. A machine's own and a run's extra vars beat them.
    variables: dict = field(default_factory=dict)
    drawn: int = 0
    # Pairs of host names. The first one's connections to the second are dropped.
    blocked: set = field(default_factory=set)
    # The alarms that were raised when the snapshot was taken.
    snapshot_alarms: tuple = ()
    # The accounts in the snapshot. With None, authentication is off there, and the planner is not told so.
    snapshot_accounts: Accounts | None = None
    # The accounts in the backups of a folder or a repository, by name. Any other has authentication off.
    backup_accounts: dict = field(default_factory=dict)
    # The flaw in the data of each backup that was taken.
    backups: list = field(default_factory=list)
    # The backups in the repository, and the CA and key that they hold.
    repository: tuple = ()
    stored_ca: tuple = ()
    ca_has_expired: bool = False
    # Settings under which a member starts and serves no other host, as pairs of key and value.
    harmful: tuple = ()
    # Only API servers are shut out by them.
    harms_members_hosts: bool = True
    # The hosts on which the user's tasks have run, and those on which they fail.
    maintained: list = field(default_factory=list)
    tasks_fail_on: tuple = ()
    # The part `etcd` of kubeadm's ConfigMap.
    kubeadm: dict = field(default_factory=lambda: {"local": {}})

    def __getitem__(self, name):
        return next(machine for machine in self.machines if machine.name == name)

    def copy(self):
        return pickle.loads(pickle.dumps(self))

    def variables_of(self, host, extra_vars):
        own = host.variables if isinstance(host, Machine) else {}
        return {**self.variables, **own, **extra_vars}

    def draw(self):
        """An ID or a token that nothing else has."""
        self.drawn += 1
        return f"{0xA000 + self.drawn:x}"

    def process_of(self, raft, member_id):
        holders = (machine for machine in self.machines if machine.raft is raft and machine.answers)
        return next((machine for machine in holders if machine.disk.member_id == member_id), None)

    def has_quorum(self, raft):
        return bool(self.quorum_of(raft))

    def quorum_of(self, raft):
        """The machines whose members have a leader, learners too."""
        running = {m.disk.member_id: m for m in self.machines if m.raft is raft and m.answers}
        running = {key: running[key] for key in raft.entries if key in running}
        voters = raft.voters
        for leader in (running[voter] for voter in voters if voter in running):
            # Raft's messages get through as long as one of two members can connect to the other.
            side = [m for m in running.values() if self.dials(leader, m) or self.dials(m, leader)]
            if 2 * sum(m.disk.member_id in voters for m in side) > len(voters):
                return side
        return []

    def takes_writes(self, raft):
        return self.has_quorum(raft) and not raft.full and not raft.accused

    def connects(self, source, target):
        return (source.name, target.name) not in self.blocked

    def dials(self, source, target):
        """Whether one member gets through to the peer URL under which the other is registered."""
        peer_url = target.raft.entries[target.disk.member_id].peer_url
        scheme = peer_url.partition("//")[0]
        has_files = scheme == "http:" or "ETCD_PEER_CERT_FILE" in source.running
        listens = target.running["ETCD_LISTEN_PEER_URLS"].startswith(scheme)
        if source is target:
            return True
        is_there = peer_url.partition("//")[2] in target.running["ETCD_LISTEN_PEER_URLS"]
        is_there = is_there or "0.0.0.0" in target.running["ETCD_LISTEN_PEER_URLS"]
        is_covered = scheme == "http:" or covers(target.certificate("PEER_"), host_of(peer_url))
        return all((self.connects(source, target), listens, has_files, is_there, is_covered))

    def listening_at(self, url, key=CLIENT_URLS):
        def listens(machine):
            also = machine.running["ETCD_LISTEN_CLIENT_URLS"].split(",") if key == CLIENT_URLS else ()
            return url in (machine.running.get(key), *also)

        return next((machine for machine in self.machines if machine.answers and listens(machine)), None)

    def answering(self, server, url):
        """The voter that answers this API server at this endpoint."""
        if "//127.0.0.1:" in url:
            machine = next((machine for machine in self.machines if machine.name == server.name and machine.up), None)
            machine = machine if machine and url in machine.running["ETCD_LISTEN_CLIENT_URLS"] else None
        else:
            machine = self.listening_at(url)
        if not machine or not machine.ready or machine.disk.member_id not in machine.raft.voters:
            return None
        if machine.frozen or not self.connects(server, machine) or self.shuts_out(machine):
            return None
        if not serves_kubernetes(machine, url, server.pems.get(server.cert_file, "")):
            return None
        if url.startswith("http:"):
            return machine
        trusts_server = trusts(machine.trusted, server.pems.get(server.cert_file, ""))
        is_trusted = trusts(server.pems.get(server.ca_file, ""), machine.certificate())
        return machine if trusts_server and is_trusted else None

    def shuts_out(self, machine):
        return any(machine.running.get(key) == value for key, value in self.harmful)

    def is_served(self, server):
        return any(self.answering(server, url) for url in server.endpoints)

    def start(self, machine):
        for side, key in (("", "ETCD_LISTEN_CLIENT_URLS"), ("PEER_", "ETCD_LISTEN_PEER_URLS")):
            has_files = machine.settings.get(f"ETCD_{side}CERT_FILE") in machine.pems
            assert has_files or "https" not in machine.settings[key], f"{machine.name} lacks its certificate"
        assert "ETCD_FORCE_NEW_CLUSTER" not in machine.settings, f"{machine.name} drops all other members"
        machine.routes = None
        if machine.lost_listeners:
            machine.running = None
            machine.failure = "failed"
            return
        machine.running = dict(machine.settings)
        machine.running_version = machine.binary
        machine.ready = False
        machine.frozen = False
        machine.failure = ""
        machine.starts = machine.starts + 1
        machine.trusted = machine.pems.get(machine.settings.get("ETCD_TRUSTED_CA_FILE"), "")

    def let_time_pass(self):
        """Removed members exit, clusters with quorum have a leader, and their clients write."""
        for machine in self.machines:
            disk = machine.disk
            if machine.up and not machine.has_sound_data:
                machine.running = None
                machine.failure = "damaged" if disk else ""
            elif machine.up and disk.member_id not in disk.raft.entries:
                machine.running = None
                machine.failure = "removed"
            if machine.unlinked and not machine.up:
                machine.disk = None
                machine.unlinked = False
            if machine.is_run_by_kubelet and not machine.disk:
                state = machine.settings.get("ETCD_INITIAL_CLUSTER_STATE")
                assert state == "existing", f"kubelet creates a cluster on {machine.name}"
        for raft in dict.fromkeys(machine.raft for machine in self.machines if machine.up):
            side = self.quorum_of(raft)
            if side:
                self._commit(raft, side)

    def _commit(self, raft, side):
        raft.index += 1
        electable = [m.disk.member_id for m in side if not raft.entries[m.disk.member_id].learner]
        if raft.leader not in electable:
            raft.leader = electable[0]
        for machine in side:
            entry = raft.entries[machine.disk.member_id]
            machine.ready = True
            machine.disk.commit = raft.index
            machine.disk.accounts = raft.accounts
            entry.name = machine.running["ETCD_NAME"]
            entry.client_url = machine.running[CLIENT_URLS]
        if len(side) == len(raft.entries):
            minors = {machine.disk.member_id: minor(machine.running_version) for machine in side}
            _decide_version(raft, set(minors.values()), minors[raft.leader])


def _decide_version(raft, minors, leaders_minor):
    """The leader does this only while every member answers."""
    raft.version = minor(raft.downgrade) or max(raft.version, min(minors))
    # A leader on 3.5 does not wait for the other members.
    if minors == {minor(raft.downgrade)} or leaders_minor == (3, 5):
        raft.downgrade = ""


@functools.cache
def host_of(url):
    return urlsplit(url).hostname


@functools.cache
def covers(chain, name):
    return any(certificate.covers(name) for certificate in pki.read_all(chain)[:1])


@functools.cache
def trusts(bundle, chain):
    issuer = pki.issuer_of(chain, bundle)
    return bool(issuer) and issuer.not_after > NOW


public_half = functools.cache(pki.public_half)
