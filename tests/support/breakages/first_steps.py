"""The mistakes of somebody who builds a first cluster from Debian's package."""

from lab import etcd, handbuilt, wait_until
from lab.shell import in_parallel
from support.clusters import boot

from .units import ENV, restart

LOCAL = "http://127.0.0.1:2379"


def start_as_the_package_does(host):
    handbuilt.install(host)
    handbuilt.start(host)


def started_by_the_package(lab, used, count=3, **options):
    """Every host runs a cluster of its own on localhost. Those with an index in `used` hold keys."""
    hosts = boot(lab, count, **options)
    in_parallel(start_as_the_package_does, hosts)
    for index in used:
        etcd.put(hosts[index], "precious", "data", endpoint=LOCAL)
        etcd.put(hosts[index], "written-on", hosts[index].name, endpoint=LOCAL)
    return hosts


def configure_too_late(hosts, members=None):
    """Give them the settings of one cluster, and restart them. etcd ignores the member list once it has data."""
    listing = ",".join(f"{member.name}=http://{member.address}:2380" for member in members or hosts)
    for host in hosts:
        _configure(host, f"http://{host.address}:2380", listing, "new")
    restart(*hosts)


def add_at_the_client_port(host, via, *, pasted=False):
    """`member add` with the port 2379. With `pasted`, the host gets the settings that this command prints."""
    url = f"http://{host.address}:2379"

    def added():
        done = via.etcdctl("member", "add", host.name, f"--peer-urls={url}", endpoint=LOCAL, check=False)
        return done.returncode == 0

    wait_until(added, f"{via.name} to accept a member", interval=0.25)
    if pasted:
        members = etcd.members(via, endpoint=LOCAL)
        listing = ",".join(f"{member.name or host.name}={member.peer_urls[0]}" for member in members)
        _configure(host, url, listing, "existing")


def _configure(host, peer_url, listing, state):
    settings = {
        "NAME": host.name,
        "LISTEN_PEER_URLS": f"http://{host.address}:2380",
        "LISTEN_CLIENT_URLS": f"http://{host.address}:2379,http://127.0.0.1:2379",
        "ADVERTISE_CLIENT_URLS": f"http://{host.address}:2379",
        "INITIAL_ADVERTISE_PEER_URLS": peer_url,
        "INITIAL_CLUSTER": listing,
        "INITIAL_CLUSTER_STATE": state,
    }
    host.write(ENV, "".join(f'ETCD_{key}="{value}"\n' for key, value in settings.items()))
