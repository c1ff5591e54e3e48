"""What the hosts of a simulated world report of themselves."""

from dataclasses import replace

from ansible_collections.quorate.etcd.plugins.module_utils._model.accounts import UNPROVED
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import RepositoryListing
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.history import HistoryMarks
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.apiserver import ApiServer
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Member
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import (
    Certificates,
    Data,
    Network,
    Node,
    Software,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.tls_files import TLS_FILE_KEYS, TlsFiles
from ansible_collections.quorate.etcd.plugins.module_utils._model.setup import Origin, Setup
from ansible_collections.quorate.etcd.plugins.module_utils._model.trial import Trial
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import (
    LEFT_OUT,
    UNREACHABLE,
    Host,
    SnapshotFile,
    World,
)
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.accounts import desired_accounts
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import options_from
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.declaration.job_inputs import (
    BackupFolders,
    SourceBackup,
)
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.joiner.template import tls_layout

from .authentication import Accounts
from .files import files_of
from .hosts import NOW, PEER_URLS, host_of, public_half
from .survey import Surveys

PROGRAM = "this release's"
ENV_FILE = "/etc/default/etcd"
SNAPSHOT = SnapshotFile("/backups/etcd.db", "5" * 64, 1 << 20, given_path="/backups/etcd.db")
_JOURNAL = {"damaged": "walpb: crc mismatch", "removed": "the member has been permanently removed from the cluster"}


def observe(simulated, job, variables, comparer="", listers=(), **more):
    """The World that the planner is given. `variables` are extra vars, which beat a machine's own.

    `comparer` is the host that compares the members' data in the leader's place. `listers` are those that the
    planner has asked to list the repository.
    """
    shared = {**simulated.variables, **variables}
    common = options_from(shared.get)
    compares = JOBS[job].compares_data and common.verify_data
    surveys = Surveys(simulated, compares, comparer, variables)
    hosts = []
    for machine in (machine for machine in simulated.machines if machine.in_inventory):
        options = options_from(simulated.variables_of(machine, variables).get) if machine.variables else common
        host = Host(machine.name, options=options, address=machine.address, clock_offset=machine.clock_offset)
        if not machine.in_play:
            hosts.append(replace(host, presence=LEFT_OUT))
        elif not (machine.powered and machine.ssh):
            hosts.append(replace(host, presence=UNREACHABLE, error="no route to host"))
        else:
            listed = (
                any(isinstance(one, (BackupFolders, SourceBackup)) for one in JOBS[job].inputs)
                or options.accept_history_reset
            )
            node = _node(machine, options, surveys, JOBS[job].details_for(options))
            node = replace(node, backups=_backups(machine, node, surveys, listed), set_aside=_set_aside(machine))
            hosts.append(replace(host, node=node))
    servers = tuple(_server(simulated, server, common) for server in simulated.servers)
    snapshot = _snapshot(simulated) if common.restore_from else SnapshotFile()
    if job == "access":
        more.setdefault("accounts", desired_accounts(shared.get))
    more["may_ask_for_hashes"] = compares and not comparer
    more["has_compared"] = bool(comparer)
    more["task_file"] = common.maintain_tasks
    more["backup_program"] = PROGRAM
    more["listings"] = {name: _listing(simulated, simulated[name]) for name in listers}
    return World(job, common, tuple(hosts), servers, NOW, f"token-{simulated.draw()}", snapshot=snapshot, **more)


def _snapshot(simulated):
    accounts = simulated.snapshot_accounts
    if accounts is None:
        return SNAPSHOT
    return replace(SNAPSHOT, auth_enabled=accounts.enabled, accounts=accounts.digest)


def _backups(machine, node, surveys, listed):
    backups = replace(machine.backups, in_folder=machine.folder if listed else None)
    disk = machine.disk or _disk_set_aside(machine)
    if listed and disk and disk.readable:
        backups = replace(backups, database=_with_accounts(backups.database, disk.accounts))
    login = surveys.login_of(machine)
    if not backups.has_credentials or not login.user or login == machine.timer_login:
        return backups
    # A host can tell that the timer's login is rejected only where this run's own is accepted.
    is_rejected = _is_let_in(node) and surveys.is_denied(machine, machine.raft, node.cluster, machine.timer_login)
    return replace(backups, access_differs=True, login_is_rejected=is_rejected)


def _with_accounts(database, accounts):
    """For a cluster that has never had an account, a test says itself what the database shows."""
    if accounts == Accounts():
        return database
    marks = database.marks or HistoryMarks(10)
    return replace(database, marks=marks, auth_enabled=accounts.enabled, accounts=accounts.digest)


def _is_let_in(node):
    """Whether the host's own member is a healthy voter that accepts this run."""
    if not node.cluster or node.cluster.denied:
        return False
    return any(voter.id == node.data.member_id for voter in node.cluster.healthy_voters)


def _listing(simulated, machine):
    return RepositoryListing((*simulated.repository, *machine.local_repository))


def _disk_set_aside(machine):
    disks = (disk for disk in reversed(machine.aside) if disk.readable)
    return next((disk for disk in disks if disk.raft.id in machine.record.old_cluster_ids), None)


def _set_aside(machine):
    disk = _disk_set_aside(machine)
    return Data("/var/lib/etcd.aside-1", "", True, disk.member_id, disk.raft.id) if disk else Data()


def _node(machine, options, surveys, details):
    setup = _setup(machine)
    has_left_address = _has_left_address(surveys.simulated, machine, options)
    cluster = None if has_left_address else surveys.view_from(machine)
    failure = _failure(machine)
    sought = {*tls_layout(options).values(), *(machine.settings.get(key) for key in TLS_FILE_KEYS)} - {None}
    on_disk = machine.pems.get(machine.settings.get("ETCD_TRUSTED_CA_FILE"), "")
    node = Node(
        Network(machine.name, machine.addresses, machine.address),
        setup,
        Software(setup.binary, machine.binary, machine.running_version if machine.up else ""),
        _data(machine),
        Certificates(
            dict(machine.pems),
            {path: public_half(key) for path, key in machine.keys.items()},
            tuple(sought),
            machine.up and on_disk != machine.trusted,
        ),
        access=_client_files(machine),
        record=machine.record,
        trial=_trial(machine),
        cluster=cluster,
        cluster_error="" if cluster else _why_no_cluster(machine),
        v2_keys=machine.v2_keys if machine.up else None,
        unreachable_peers=surveys.closed_peer_urls(machine, cluster) if cluster and "peers" in details else (),
        last_error=_JOURNAL.get(failure, ""),
        failure=failure,
        suspended=machine.suspended,
        lost_listeners=machine.lost_listeners,
        has_left_address=has_left_address,
    )
    if "files" in details and not (cluster and cluster.quorum == "yes" and machine.up):
        node = _with_files(node, machine)
    if not _is_let_in(node):
        return node
    accounts = machine.raft.accounts.listed()
    if "accounts" in details or ("authentication" in details and UNPROVED in accounts.roles):
        return replace(node, accounts=accounts)
    return node


def _with_files(node, machine):
    aside = _disk_set_aside(machine)
    files = files_of(machine.disk) if node.data.exists and not node.data.disposable else None
    failure = "damaged" if files and files.damage and not machine.up and node.failure != "removed" else node.failure
    return replace(node, files=files, files_set_aside=aside and files_of(aside), failure=failure)


def _has_left_address(simulated, machine, options):
    entry = machine.raft.entries.get(machine.disk.member_id) if machine.has_sound_data else None
    if not entry or machine in simulated.quorum_of(machine.raft):
        return False
    named = {host_of(url) for url in (entry.peer_url, machine.settings.get(PEER_URLS, "")) if "//192." in url}
    return bool(named & set(machine.lost_listeners) or named - {*machine.addresses, options.address})


def _failure(machine):
    if machine.up and machine.frozen:
        return "frozen"
    return machine.failure if machine.disk else ""


def _trial(machine):
    if not machine.trial:
        return None
    has_restarted = machine.up and machine.trial.starts != machine.starts
    return Trial(machine.trial.change, has_restarted)


def _why_no_cluster(machine):
    return "No member gave the member list." if machine.up else "etcd is not running"


def _state(machine):
    if machine.up:
        return "active"
    return "activating" if machine.stacked and machine.enabled else "inactive"


def _client_files(machine):
    """A host talks to its cluster with its member's own certificate."""
    settings = machine.running or machine.settings
    if not settings.get("ETCD_CERT_FILE"):
        return TlsFiles()
    return TlsFiles(*(settings.get(f"ETCD_{name}_FILE", "") for name in ("TRUSTED_CA", "CERT", "KEY")))


def _setup(machine):
    if not machine.binary:
        return Setup(masked=machine.masked)
    settings = dict(machine.settings)
    running = machine.running or {}
    differing = (key for key in {**settings, **running} if settings.get(key) != running.get(key))
    return Setup(
        unit_file="" if machine.stacked else "/etc/systemd/system/etcd.service",
        static_pod="/etc/kubernetes/manifests/etcd.yaml" if machine.stacked else "",
        binary="/usr/local/bin/etcd",
        config_file=ENV_FILE,
        settings=settings,
        origins=dict.fromkeys(settings, Origin("env_file", ENV_FILE, 1)),
        enabled=machine.enabled,
        masked=machine.masked,
        state=_state(machine),
        pid=100 if machine.up else 0,
        running=running,
        variables=dict(machine.others),
        restart_keys=tuple(key for key in differing if machine.up and not key.startswith("ETCD_INITIAL_")),
    )


def _data(machine):
    disk = machine.disk
    path = machine.settings.get("ETCD_DATA_DIR", "/var/lib/etcd").rstrip("/")
    if not disk or machine.unlinked:
        return Data()
    if not disk.readable:
        return Data(path, exists=True, commit=disk.commit)
    is_alone_on_localhost = all("localhost" in entry.peer_url for entry in disk.raft.entries.values())
    unused = not disk.raft.keys and is_alone_on_localhost
    disposable = unused and machine.up and "localhost" in machine.settings[PEER_URLS]
    data = Data(path, "", True, disk.member_id, disk.raft.id, disposable, disk.commit, log_is_short=disk.short_log)
    data = replace(data, unused=unused)
    if machine.up and machine.ready:
        return data
    entries = disk.raft.entries.items()
    return replace(data, members=tuple(Member(key, entry.name, (entry.peer_url,)) for key, entry in entries))


def _server(simulated, server, options):
    if not server.ssh:
        return Host(server.name, UNREACHABLE, "no route to host", options)
    return Host(server.name, options=options, apiserver=describe(simulated, server))


def describe(simulated, server):
    answers = {url: simulated.answering(server, url) for url in server.endpoints}
    led = {m.raft.id for m in answers.values() if m and m in simulated.quorum_of(m.raft)}
    chain = server.pems.get(server.cert_file, "")
    key = server.keys.get(server.key_file)
    return ApiServer(
        "/etc/systemd/system/kube-apiserver.service",
        "unit",
        server.endpoints,
        running=server.running,
        kept_stopped=server.kept_stopped,
        cluster_id=next((machine.raft.id for machine in answers.values() if machine), ""),
        sees_quorum=tuple(sorted(led)),
        dead=tuple(url for url, machine in answers.items() if not machine),
        ca_file=server.ca_file,
        cert_file=server.cert_file,
        key_file=server.key_file,
        cert_is_own=True,
        kubeadm_etcd_args=dict(simulated.kubeadm.get("local", {})),
        refusals={url: "refused" for url, machine in answers.items() if not machine},
        ca_pem=server.pems.get(server.ca_file, ""),
        cert_pem=chain,
        key_matches=bool(chain and key) and pki.read_all(chain)[0].public_key == public_half(key),
    )
