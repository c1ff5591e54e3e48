"""Clusters that were formed by DNS SRV discovery. The first host serves the records, to the lab alone."""

import json
from pathlib import Path

from lab import etcd, handbuilt, wait_until
from lab.shell import in_parallel
from support.breakages import units
from support.clusters import boot
from support.old_clusters import age, stop_watcher

DOMAIN = "etcd.test"
_RECORDS = "/srv/dns/records.json"
_DISCOVERY = f'ETCD_DISCOVERY_SRV="{DOMAIN}"\n'


def member_name(host):
    return host.name.replace("etcd", "infra")


def peer_name(host):
    return f"{member_name(host)}.{DOMAIN}"


def client_name(host):
    return f"{member_name(host)}.clients.{DOMAIN}"


def old_srv_cluster(lab, named_as_hosts=False):
    """Three members with a past and the key `precious`. Their URLs have DNS names that the inventory lacks."""
    hosts = boot(lab, 3)
    _serve_records(hosts)
    in_parallel(lambda host: _lay_out(host, host.name if named_as_hosts else member_name(host)), hosts)
    handbuilt.start(*hosts)
    # No file lists the members, so only the records can have brought them together.
    assert len(etcd.members(hosts[0])) == len(hosts)
    # `age` gives the members a list of each other, which etcd refuses beside discovery.
    for host in hosts:
        host.write(units.ENV, host.read(units.ENV).replace(_DISCOVERY, f"#{_DISCOVERY}"))
    age(hosts)
    stop_watcher(hosts[0])
    for host in hosts:
        host.write(units.ENV, host.read(units.ENV).replace(f"#{_DISCOVERY}", _DISCOVERY))
        host.run("systemctl restart etcd")
    etcd.wait_healthy(*hosts)
    etcd.put(hosts[0], "precious", "data")
    return hosts


def lose_the_data(host, hosts):
    units.make_leader(hosts[0], hosts)
    units.stop(host)
    host.run("rm -r /var/lib/etcd/member")


def lose_the_whole_disk(host, hosts):
    units.make_leader(hosts[0], hosts)
    host.reinstall()
    _use_server(host, hosts[0])


def _serve_records(hosts):
    server = hosts[0]
    addresses = {name(host): host.address for host in hosts for name in (peer_name, client_name)}
    services = {f"_etcd-server._tcp.{DOMAIN}": [(2380, peer_name(host)) for host in hosts]}
    server.write(_RECORDS, json.dumps({"A": addresses, "SRV": services}))
    server.write("/srv/dns/server.py", Path(__file__).with_name("dns_server.py").read_text())
    server.run(["systemd-run", "--unit=dns", "python3", "/srv/dns/server.py", server.address, _RECORDS])
    for host in hosts:
        _use_server(host, server)


def _use_server(host, server):
    host.write("/etc/resolv.conf", f"nameserver {server.address}\n")
    wait_until(
        lambda: host.run(["getent", "hosts", peer_name(host)], check=False).returncode == 0, "an answer from DNS"
    )


def _lay_out(host, name):
    settings = {
        "ETCD_NAME": name,
        "ETCD_INITIAL_CLUSTER": None,
        "ETCD_DISCOVERY_SRV": DOMAIN,
        "ETCD_INITIAL_ADVERTISE_PEER_URLS": f"http://{peer_name(host)}:2380",
        "ETCD_ADVERTISE_CLIENT_URLS": f"http://{client_name(host)}:2379",
        "ETCD_LISTEN_PEER_URLS": f"http://{host.address}:2380",
        "ETCD_LISTEN_CLIENT_URLS": f"http://{host.address}:2379,http://127.0.0.1:2379",
    }
    handbuilt.lay_out(host, settings=settings)
