"""Simulated clusters as people build them by hand, and the things that happen to them."""

from ansible_collections.quorate.etcd.plugins.module_utils._node.record import Record
from ansible_collections.quorate.etcd.plugins.plugin_utils import _pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._planner.identity import founder_ids
from ansible_collections.quorate.etcd.plugins.plugin_utils._planner.newcomer import tls_layout
from ansible_collections.quorate.etcd.plugins.plugin_utils._planner.wishes import Wishes

from .estate import CLIENT_URLS, NOW, PEER_URLS, Disk, Entry, Estate, Machine, Raft, Server, public_half

PKI = "/etc/etcd/pki"


def build(members, *, empty=0, servers=0, version="3.5.30", tls=False):
    """The members are node1, node2 and so on, at 192.0.2.1 and so on. Empty hosts follow them."""
    estate = Estate([Machine(f"node{n}", f"192.0.2.{n}") for n in range(1, members + empty + 1)])
    scheme, founders = "https" if tls else "http", estate.machines[:members]
    if not founders:
        return estate
    estate.raft = Raft("c1", "precious")
    for machine in founders:
        _configure(machine, version, scheme, machine.address)
        machine.disk = Disk(estate.raft, estate.draw())
        estate.raft.entries[machine.disk.member_id] = Entry(machine.settings[PEER_URLS])
    listing = ",".join(f"{machine.name}={machine.settings[PEER_URLS]}" for machine in founders)
    endpoints = tuple(machine.settings[CLIENT_URLS] for machine in founders)
    estate.servers = [Server(f"api{n}", endpoints) for n in range(1, servers + 1)]
    if tls:
        _secure(founders, estate.servers)
    for machine in founders:
        machine.settings.update(ETCD_INITIAL_CLUSTER=listing, ETCD_INITIAL_CLUSTER_STATE="existing")
        estate.start(machine)
    estate.let_time_pass()
    return estate


def new_ca():
    key = _pki.new_key()
    return _pki.new_ca(key, NOW), key


def certify(holder, stem, ca, ca_key, names=(), *, days=365, now=NOW, usages=("serverAuth", "clientAuth")):
    key = holder.keys[f"{PKI}/{stem}.key"] = _pki.new_key()
    details = {"common_name": "", "unit": "", "names": names, "usages": usages, "days": days, "now": now}
    holder.pems[f"{PKI}/{stem}.crt"] = _pki.issue(_pki.read_all(ca)[0], ca_key, public_half(key), **details)


def stop(estate, machine):
    machine.running = None


def mask(estate, machine):
    machine.masked = True


def stop_and_mask(estate, machine):
    stop(estate, machine)
    mask(estate, machine)


def power_off(estate, machine):
    machine.powered = False


def cut_ssh(estate, machine):
    machine.ssh = False


def leave_out(estate, machine):
    machine.in_play = False


def unlist(estate, machine):
    machine.in_inventory = False


def wipe(estate, machine):
    machine.running = machine.disk = None


def reinstall(estate, machine):
    wipe(estate, machine)
    machine.binary, machine.enabled, machine.record = "", False, Record()
    machine.settings, machine.pems, machine.keys = {}, {}, {}


def damage(estate, machine):
    machine.running, machine.disk.readable = None, False


def remove_by_hand(estate, machine):
    if len(estate.raft.voters) > 1:
        del estate.raft.entries[machine.disk.member_id]


def demote(estate, machine):
    """Leave it as a learner that nobody has promoted."""
    if _takes_a_learner(estate) and len(estate.raft.voters) > 1:
        estate.raft.entries[machine.disk.member_id].learner = True


def add_voter(estate, machine):
    """Register it, and never start it."""
    scheme = next(iter(estate.raft.entries.values())).peer_url.partition(":")[0]
    member_id = estate.draw()
    estate.raft.entries[member_id] = Entry(f"{scheme}://{machine.address}:2380")
    return member_id


def add_learner(estate, machine):
    if _takes_a_learner(estate):
        estate.raft.entries[add_voter(estate, machine)].learner = True


def install_package(estate, machine):
    """The package starts a cluster of its own, on localhost."""
    found_alone(estate, machine, keys="", address="localhost")


def found_alone(estate, machine, keys="somebody's", address=""):
    version = next((other.binary for other in estate.machines if other.binary), "3.5.30")
    _configure(machine, version, "http", address or machine.address)
    member_id, cluster_id = founder_ids([machine.settings[PEER_URLS]], "etcd-cluster")
    machine.disk = Disk(Raft(cluster_id, keys, {member_id: Entry(machine.settings[PEER_URLS])}), member_id)
    estate.start(machine)


def befall(estate, **faults):
    """As in `befall(estate, node2=stop)`."""
    for name, fault in faults.items():
        fault(estate, estate[name])
        estate.let_time_pass()
    return estate


def _takes_a_learner(estate):
    old = any(machine.binary.startswith("3.3") for machine in estate.machines)
    return not old and len(estate.raft.voters) == len(estate.raft.entries)


def _configure(machine, version, scheme, address):
    machine.binary, machine.enabled = version, True
    machine.settings = {
        "ETCD_NAME": machine.name,
        "ETCD_DATA_DIR": "/var/lib/etcd",
        PEER_URLS: f"{scheme}://{address}:2380",
        CLIENT_URLS: f"{scheme}://{address}:2379",
        "ETCD_LISTEN_PEER_URLS": f"{scheme}://{address}:2380",
        "ETCD_LISTEN_CLIENT_URLS": f"{scheme}://{address}:2379,{scheme}://127.0.0.1:2379",
    }


def _secure(machines, servers):
    ca, key = new_ca()
    for machine in machines:
        machine.settings.update(tls_layout(Wishes()))
        machine.pems[f"{PKI}/ca.crt"], machine.keys[f"{PKI}/ca.key"] = ca, key
        for stem in ("server", "peer"):
            certify(machine, stem, ca, key, [machine.address])
    for server in servers:
        server.ca_file, server.cert_file, server.key_file = f"{PKI}/ca.crt", f"{PKI}/client.crt", f"{PKI}/client.key"
        server.pems[server.ca_file] = ca
        certify(server, "client", ca, key)
