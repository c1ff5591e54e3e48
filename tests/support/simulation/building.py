"""Simulated clusters as people build them by hand, and the things that happen to them."""

from ansible_collections.quorate.etcd.plugins.module_utils._model.accounts import ROOT
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import Record
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.identity import founder_ids
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import Options
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.joiner.template import tls_layout

from .authentication import Accounts, User
from .hosts import CLIENT_URLS, NOW, PEER_URLS, Disk, Entry, Machine, Raft, Server, SimulatedHosts, public_half

PKI = "/etc/etcd/pki"
API_SERVER_USER = "kube-apiserver-etcd-client"
LOGIN = {"etcd_auth_user": ROOT, "etcd_auth_password": "the password of root"}
# As extra vars, these take away the login that the inventory has.
NO_LOGIN = dict.fromkeys(LOGIN, "")


def build(members, *, empty=0, servers=0, version="3.5.30", tls=False, expired=False, auth=False):
    """The members are node1, node2 and so on, at 192.0.2.1 and so on. Empty hosts follow them.

    With `auth`, authentication is on, in the snapshot too, and the inventory has the login.
    """
    simulated = SimulatedHosts([Machine(f"node{n}", f"192.0.2.{n}") for n in range(1, members + empty + 1)])
    scheme = "https" if tls else "http"
    founders = simulated.machines[:members]
    if not founders:
        return simulated
    simulated.raft = Raft("c1", "precious")
    for machine in founders:
        _configure(machine, version, scheme, machine.address)
        machine.disk = Disk(simulated.raft, simulated.draw())
        simulated.raft.entries[machine.disk.member_id] = Entry(machine.settings[PEER_URLS])
    listing = ",".join(f"{machine.name}={machine.settings[PEER_URLS]}" for machine in founders)
    endpoints = tuple(machine.settings[CLIENT_URLS] for machine in founders)
    simulated.servers = [Server(f"api{n}", endpoints) for n in range(1, servers + 1)]
    if tls:
        simulated.ca_has_expired = expired
        issued = NOW - 4000 * pki.DAY if expired else NOW
        _secure(founders, simulated.servers, issued)
    for machine in founders:
        machine.settings.update(ETCD_INITIAL_CLUSTER=listing, ETCD_INITIAL_CLUSTER_STATE="existing")
        simulated.start(machine)
    if auth:
        turn_authentication_on(simulated)
        save_snapshot(simulated)
    simulated.let_time_pass()
    return simulated


def turn_authentication_on(simulated):
    """Do it as an administrator does with etcdctl, and put the login into the inventory."""
    users = {ROOT: User(LOGIN["etcd_auth_password"], (ROOT,))}
    if simulated.servers:
        assert all(server.cert_file for server in simulated.servers), "an API server needs TLS to log in"
        users[API_SERVER_USER] = User(roles=(ROOT,))
    simulated.raft.accounts = Accounts(enabled=True, users=users)
    simulated.variables.update(LOGIN)


def save_snapshot(simulated):
    """The snapshot on the controller gets the accounts that the cluster has now."""
    simulated.snapshot_accounts = simulated.raft.accounts


def build_stacked(members, *, empty=0, auth=False):
    """As kubeadm leaves them after an upgrade: each manifest lists its own member alone."""
    simulated = build(members, empty=empty, servers=members, tls=True, auth=auth)
    for machine, server in zip(simulated.machines, simulated.servers, strict=False):
        machine.stacked = True
        server.name = machine.name
        server.endpoints = ("https://127.0.0.1:2379",)
        del machine.settings["ETCD_INITIAL_CLUSTER_STATE"]
        machine.settings["ETCD_INITIAL_CLUSTER"] = f"{machine.name}={machine.settings[PEER_URLS]}"
        simulated.start(machine)
    simulated.let_time_pass()
    return simulated


def restart_with(simulated, settings, version=""):
    """Every member gets these settings, and this etcd, as by an operator's own hand."""
    for machine in simulated.machines:
        if machine.disk:
            machine.binary = version or machine.binary
            machine.settings.update(settings)
            simulated.start(machine)
    simulated.let_time_pass()
    return simulated


def new_ca(now=NOW):
    key = pki.new_key()
    return pki.new_ca(key, now), key


def certify(holder, stem, ca, ca_key, names=(), *, days=365, now=NOW, usages=("serverAuth", "clientAuth"), user=""):
    key = holder.keys[f"{PKI}/{stem}.key"] = pki.new_key()
    details = {"common_name": user, "unit": "", "names": names, "usages": usages, "days": days, "now": now}
    holder.pems[f"{PKI}/{stem}.crt"] = pki.issue(pki.read_all(ca)[0], ca_key, public_half(key), **details)


def stop(simulated, machine):
    machine.running = None


def mask(simulated, machine):
    machine.masked = True


def stop_and_mask(simulated, machine):
    stop(simulated, machine)
    mask(simulated, machine)


def power_off(simulated, machine):
    machine.powered = False


def power_on(simulated, machine):
    """The host boots. An enabled etcd starts with the files that it finds, unless `maintain` has it stopped."""
    if machine.powered:
        return
    machine.powered = True
    machine.running = machine.routes = None
    if machine.enabled and machine.disk and not machine.suspended:
        simulated.start(machine)


def reboot(simulated, machine):
    power_off(simulated, machine)
    power_on(simulated, machine)


def boot_at(simulated, **addresses):
    """These hosts lose their power together, and come back at these addresses alone."""
    for name in addresses:
        power_off(simulated, simulated[name])
    for name, address in addresses.items():
        simulated[name].address = address
        simulated[name].more_addresses = ()
        power_on(simulated, simulated[name])
    simulated.let_time_pass()
    return simulated


def plan_move(simulated, **addresses):
    """These hosts get a second address, which the inventory gives them as etcd_address."""
    for name, address in addresses.items():
        simulated[name].more_addresses += (address,)
        simulated[name].variables["etcd_address"] = address
    return simulated


def cut_ssh(simulated, machine):
    for unreachable in (machine, *(server for server in simulated.servers if server.name == machine.name)):
        unreachable.ssh = False


def leave_out(simulated, machine):
    machine.in_play = False


def unlist(simulated, machine):
    machine.in_inventory = False


def wipe(simulated, machine):
    machine.running = machine.disk = None


def unlink_data(simulated, machine):
    machine.unlinked = True


def reinstall(simulated, machine):
    machine.stacked = False
    wipe(simulated, machine)
    machine.trial = None
    machine.binary = ""
    machine.enabled = False
    machine.record = Record()
    machine.settings = {}
    machine.pems = {}
    machine.keys = {}


def damage(simulated, machine):
    machine.running = None
    machine.disk.readable = False


def remove_by_hand(simulated, machine):
    if len(simulated.raft.voters) > 1:
        del simulated.raft.entries[machine.disk.member_id]


def demote(simulated, machine):
    """Leave it as a learner that nobody has promoted."""
    if _takes_a_learner(simulated) and len(simulated.raft.voters) > 1:
        simulated.raft.entries[machine.disk.member_id].learner = True


def add_voter(simulated, machine):
    """Register it, and never start it."""
    scheme = next(iter(simulated.raft.entries.values())).peer_url.partition(":")[0]
    member_id = simulated.draw()
    simulated.raft.entries[member_id] = Entry(f"{scheme}://{machine.address}:2380")
    return member_id


def add_learner(simulated, machine):
    if _takes_a_learner(simulated):
        simulated.raft.entries[add_voter(simulated, machine)].learner = True


def install_package(simulated, machine):
    """The package starts a cluster of its own, on localhost."""
    found_alone(simulated, machine, keys="", address="localhost")


def found_alone(simulated, machine, keys="somebody's", address=""):
    version = next((other.binary for other in simulated.machines if other.binary), "3.5.30")
    _configure(machine, version, "http", address or machine.address)
    member_id, cluster_id = founder_ids([machine.settings[PEER_URLS]], "etcd-cluster")
    machine.disk = Disk(Raft(cluster_id, keys, {member_id: Entry(machine.settings[PEER_URLS])}), member_id)
    simulated.start(machine)


def inject_faults(simulated, **faults):
    """As in `inject_faults(simulated, node2=stop)`."""
    for name, fault in faults.items():
        fault(simulated, simulated[name])
        simulated.let_time_pass()
    return simulated


def _takes_a_learner(simulated):
    old = any(machine.binary.startswith("3.3") for machine in simulated.machines)
    return not old and len(simulated.raft.voters) == len(simulated.raft.entries)


def _configure(machine, version, scheme, address):
    machine.binary = version
    machine.enabled = True
    machine.settings = {
        "ETCD_NAME": machine.name,
        "ETCD_DATA_DIR": "/var/lib/etcd",
        PEER_URLS: f"{scheme}://{address}:2380",
        CLIENT_URLS: f"{scheme}://{address}:2379",
        "ETCD_LISTEN_PEER_URLS": f"{scheme}://{address}:2380",
        "ETCD_LISTEN_CLIENT_URLS": f"{scheme}://{address}:2379,{scheme}://127.0.0.1:2379",
    }


def _secure(machines, servers, now):
    ca, key = new_ca(now)
    for machine in machines:
        machine.settings.update(tls_layout(Options()))
        machine.pems[f"{PKI}/ca.crt"] = ca
        machine.keys[f"{PKI}/ca.key"] = key
        for stem in ("server", "peer"):
            certify(machine, stem, ca, key, [machine.address], now=now)
    for server in servers:
        server.ca_file = f"{PKI}/ca.crt"
        server.cert_file = f"{PKI}/client.crt"
        server.key_file = f"{PKI}/client.key"
        server.pems[server.ca_file] = ca
        certify(server, "client", ca, key, now=now, user=API_SERVER_USER)
