"""What the hosts of a simulated world report of themselves."""

import functools
from dataclasses import replace

from ansible_collections.quorate.etcd.plugins.module_utils._model.apiserver import ApiServer
from ansible_collections.quorate.etcd.plugins.module_utils._model.cluster import Alarm, Cluster, Member
from ansible_collections.quorate.etcd.plugins.module_utils._model.node import (
    Certificates,
    Data,
    Network,
    Node,
    Software,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.setup import Origin, Setup
from ansible_collections.quorate.etcd.plugins.module_utils._model.tls_files import TLS_FILE_KEYS
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.options import options_from
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.world import (
    LEFT_OUT,
    UNREACHABLE,
    Host,
    SnapshotFile,
    World,
)
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.newcomer import tls_layout

from .hosts import NOW, PEER_URLS, public_half

ENV_FILE = "/etc/default/etcd"
SNAPSHOT = SnapshotFile("/backups/etcd.db", "5" * 64, 1 << 20)


def observe(simulated, job, variables, **more):
    """The World that the planner is given. `variables` are extra vars, which beat a machine's own."""
    common = options_from(variables.get)
    view_of = functools.cache(lambda raft: _view(simulated, raft))
    hosts = []
    for machine in (machine for machine in simulated.machines if machine.in_inventory):
        options = options_from({**machine.variables, **variables}.get) if machine.variables else common
        host = Host(machine.name, options=options, address=machine.address)
        if not machine.in_play:
            hosts.append(replace(host, presence=LEFT_OUT))
        elif not (machine.powered and machine.ssh):
            hosts.append(replace(host, presence=UNREACHABLE, error="no route to host"))
        else:
            hosts.append(replace(host, node=_node(simulated, machine, options, view_of)))
    servers = tuple(_server(simulated, server, common) for server in simulated.servers)
    snapshot = SNAPSHOT if common.restore_from else SnapshotFile()
    return World(job, common, tuple(hosts), servers, NOW, f"token-{simulated.draw()}", snapshot=snapshot, **more)


def _node(simulated, machine, options, view_of):
    setup, raft = _setup(machine), _raft_seen_from(simulated, machine)
    sought = {*tls_layout(options).values(), *(machine.settings.get(key) for key in TLS_FILE_KEYS)} - {None}
    on_disk = machine.pems.get(machine.settings.get("ETCD_TRUSTED_CA_FILE"), "")
    return Node(
        Network(machine.name, (machine.address,), machine.address),
        setup,
        Software(setup.binary, machine.binary, machine.running_version if machine.up else ""),
        _data(machine),
        Certificates(
            dict(machine.pems),
            {path: public_half(key) for path, key in machine.keys.items()},
            tuple(sought),
            machine.up and on_disk != machine.trusted,
        ),
        record=machine.record,
        cluster=view_of(raft) if raft else None,
        cluster_error="" if raft else "etcd is not running",
        v2_keys=machine.v2_keys if machine.up else None,
    )


def _setup(machine):
    if not machine.binary:
        return Setup(masked=machine.masked)
    settings, running = dict(machine.settings), machine.running or {}
    differing = (key for key in {**settings, **running} if settings.get(key) != running.get(key))
    return Setup(
        unit_file="/etc/systemd/system/etcd.service",
        binary="/usr/local/bin/etcd",
        config_file=ENV_FILE,
        settings=settings,
        origins=dict.fromkeys(settings, Origin("env_file", ENV_FILE, 1)),
        enabled=machine.enabled,
        masked=machine.masked,
        state="active" if machine.up else "inactive",
        pid=100 * machine.up,
        running=running,
        restart_keys=tuple(key for key in differing if machine.up and not key.startswith("ETCD_INITIAL_")),
    )


def _data(machine):
    disk, path = machine.disk, machine.settings.get("ETCD_DATA_DIR", "/var/lib/etcd")
    if not disk:
        return Data()
    if not disk.readable:
        return Data(path, exists=True)
    untouched = machine.up and not disk.raft.keys
    return Data(path, "", True, disk.member_id, disk.raft.id, untouched, disk.commit)


def _raft_seen_from(simulated, machine):
    """Its own etcd's or, where that does not run, that of a peer which its file lists."""
    if machine.up:
        return machine.raft
    listed = (entry.partition("=")[2] for entry in machine.settings.get("ETCD_INITIAL_CLUSTER", "").split(","))
    peers = (simulated.listening_at(url, PEER_URLS) for url in listed if "localhost" not in url)
    return next((peer.raft for peer in peers if peer), None)


def _view(simulated, raft):
    quorate, members = simulated.has_quorum(raft), []
    for member_id, entry in raft.entries.items():
        clients = (entry.client_url,) if entry.client_url else ()
        member = Member(member_id, entry.name, (entry.peer_url,), clients, entry.learner, error="it does not answer")
        machine = simulated.process_of(raft, member_id)
        if machine and machine.ready:
            member = replace(
                member,
                reachable=True,
                healthy=quorate,
                error="" if quorate else "no leader",
                version=machine.running_version,
                db_size=(100 if machine.disk.wasteful else 10) << 20,
                db_size_in_use=10 << 20,
                raft_index=machine.disk.commit,
            )
        members.append(member)
    alarms = (Alarm(raft.voters[0], "NOSPACE"),) if raft.full else ()
    return Cluster(raft.id, tuple(members), raft.leader if quorate else "", alarms)


def _server(simulated, server, options):
    if not server.ssh:
        return Host(server.name, UNREACHABLE, "no route to host", options)
    return Host(server.name, options=options, apiserver=describe(simulated, server))


def describe(simulated, server):
    answers = {url: simulated.answering(server, url) for url in server.endpoints}
    chain, key = server.pems.get(server.cert_file, ""), server.keys.get(server.key_file)
    return ApiServer(
        "/etc/systemd/system/kube-apiserver.service",
        "unit",
        server.endpoints,
        running=server.running,
        kept_stopped=server.kept_stopped,
        cluster_id=next((machine.raft.id for machine in answers.values() if machine), ""),
        dead=tuple(url for url, machine in answers.items() if not machine),
        ca_pem=server.pems.get(server.ca_file, ""),
        cert_pem=chain,
        key_matches=bool(chain and key) and pki.read_all(chain)[0].public_key == public_half(key),
    )
