"""Hosts that get new addresses, and what must be the same afterwards."""

import contextlib
import re
import socket
import threading
from dataclasses import dataclass

from lab import etcd, kube, network
from lab.shell import run
from support.advice import assert_healthy, assert_same_data, follow, status
from support.clusters import assert_unharmed, set_aside
from support.striking import SHORT_WAITS, kill_at


@dataclass(frozen=True)
class Identity:
    cluster_id: str
    member_ids: tuple
    leases: tuple


def identity(hosts, *options):
    leases = hosts[0].etcdctl(*options, "lease", "list").stdout.splitlines()[1:]
    return Identity(
        etcd.status(hosts[0]).cluster_id, tuple(etcd.status(host).member_id for host in hosts), (*sorted(leases),)
    )


def boot_at(hosts, addresses):
    """All lose their power before any comes back."""
    for host in hosts:
        host.power_off()
    for host, address in zip(hosts, addresses, strict=True):
        host.readdress(address)


@contextlib.contextmanager
def witnessed(lab, hosts, addresses, pause=None):
    """A client that knows the old addresses and the new ones."""
    tls = hosts[0].tls.read_from(hosts[0]) if hosts[0].tls else None
    endpoints = dict.fromkeys(f"{address}:2379" for address in (*(host.address for host in hosts), *addresses))
    with lab.witness(endpoints, tls=tls) as witness:
        yield witness
    print(f"The witness: {witness.result.acknowledged} writes, longest pause {witness.result.longest_pause:.2f} s")
    assert_unharmed(witness, pause)


@contextlib.contextmanager
def other_machines_at(addresses):
    """The controller takes these addresses. Gives the lab hosts that have connected to etcd's ports there."""
    callers = set()

    def note_callers(listener):
        with contextlib.suppress(OSError):
            while True:
                connection, (caller, _) = listener.accept()
                connection.close()
                if caller not in (*addresses, network.CONTROLLER):
                    callers.add(caller)

    with contextlib.ExitStack() as stack:
        for address in addresses:
            run("ip", "address", "add", f"{address}/32", "dev", network.BRIDGE)
            stack.callback(run, "ip", "address", "delete", f"{address}/32", "dev", network.BRIDGE)
            for port in (2379, 2380):
                listener = stack.enter_context(socket.create_server((address, port)))
                stack.callback(listener.shutdown, socket.SHUT_RDWR)
                threading.Thread(target=note_callers, args=(listener,), daemon=True).start()
        yield callers


def follow_status(lab, groups, **variables):
    def look():
        return status(lab, groups, **variables)

    report = follow(lab, look(), look)
    assert_healthy(report, groups["etcd"])
    return report


def assert_moved(hosts, before, *options):
    """It is the same cluster, no member has been rebuilt, and no member or file has another address than its host's."""
    assert identity(hosts, *options) == before
    scheme = "https" if hosts[0].tls else "http"
    for host, member in zip(hosts, etcd.members(hosts[0]), strict=True):
        assert list(member.peer_urls) == [f"{scheme}://{host.address}:2380"]
        assert list(member.client_urls) == [f"{scheme}://{host.address}:2379"]
        assert not set_aside(host)
        assert not host.run("ls -d /run/quorate-etcd-relay-*; pgrep relayed-etcd", check=False).stdout
    assert_same_data(hosts, *options)
    assert hosts[-1].etcdctl(*options, "get", "precious", "--print-value-only").stdout == "data\n"


def boot_elsewhere(scene):
    boot_at(scene.hosts, [scene.lab.free_address() for _ in scene.hosts])


def boot_elsewhere_and_interrupt(scene):
    boot_elsewhere(scene)
    kill_at(scene.lab, "readdress", scene.groups, "Register the new peer URLs", SHORT_WAITS)


def kubeadms_commands(lab, host):
    """Those that `status` prints for a control plane whose etcd has moved."""
    (finding,) = (one for one in status(lab).errors if (one["code"], one["host"]) == ("moved", host.name))
    commands = re.findall(r"`([^`]*)`", finding["remedy"])
    assert commands
    return commands


def run_kubeadms_commands(lab, host, commands=None):
    for command in commands or kubeadms_commands(lab, host):
        host.run(command, timeout=400)
    # The finding says to correct the copies of admin.conf.
    host.run(["cp", "/etc/kubernetes/admin.conf", kube.KUBECONFIG])
