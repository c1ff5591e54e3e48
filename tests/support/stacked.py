"""Starting points and watchers for the tests of kubeadm's stacked etcd."""

import http.client
import os
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from lab import control_plane, wait_until
from support.clusters import assert_unharmed, assert_voters, use_own_tls

MANIFESTS = "/etc/kubernetes/manifests"
HELD = f"{MANIFESTS}.held"
PODS = {"etcd.yaml", "kube-apiserver.yaml", "kube-controller-manager.yaml", "kube-scheduler.yaml"}
LOOPBACK = ["https://127.0.0.1:2379"]
LEAVE = {"etcd_leave_kubeadm": True}


def control_planes(lab, count, *others):
    """Their API servers. The cluster holds the ConfigMap `precious`, and no host has a program of etcd."""
    hosts = lab.hosts(*(f"cp{number}" for number in range(1, count + 1)), *others)
    servers = control_plane.cluster(hosts[:count])
    servers[0].create_configmap("precious")
    assert not any(host.run("command -v etcd etcdctl etcdutl", check=False).stdout for host in hosts)
    return servers


def pid_of(host, program):
    return int(host.run(["pgrep", "--newest", "--full", f"^(/bin/)?{program} "], check=False).stdout or 0)


def flags_of(host, program="etcd"):
    """Those of the running process."""
    return host.read(f"/proc/{pid_of(host, program)}/cmdline").split("\0")


def while_stopped(host, action):
    """Stop the member as an administrator would, act, and start it again."""
    host.run(f"mv {control_plane.ETCD_MANIFEST} /root/")
    wait_until(lambda: not pid_of(host, "etcd"), "etcd to stop")
    action()
    host.run(f"mv /root/etcd.yaml {MANIFESTS}/")


def assert_whole(servers):
    """Every member is a voter, and every API server serves the cluster's objects from its own member alone."""
    assert_voters([server.host for server in servers])
    for server in servers:
        assert server.ready()
        assert server.get_configmap("precious") == {"name": "precious"}
        assert server.etcd_servers() == LOOPBACK
        assert set(server.host.run(["ls", "-A", MANIFESTS]).stdout.split()) == PODS
        assert not server.host.exists(HELD)


@contextmanager
def witnessed(lab, hosts, pause=2):
    with lab.witness(hosts, tls=control_plane.HEALTH_CHECK.read_from(hosts[0])) as witness:
        yield witness
    print(f"The witness: {witness.result.acknowledged} writes, longest pause {witness.result.longest_pause:.2f} s")
    assert_unharmed(witness, pause)


@contextmanager
def sampling(look, interval=0.1):
    """Gives the list of what `look` has seen while the block ran."""
    seen, done = [], threading.Event()

    def sample():
        while not done.wait(interval):
            seen.append(look())

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(sample)
        try:
            yield seen
        finally:
            done.set()
        running.result()
    assert seen


@contextmanager
def one_api_server_ready(servers):
    """At each moment of the block one answers /readyz, and the manifests' folders hold nothing but their four pods."""
    roots = [server.host.outside(MANIFESTS) for server in servers]

    def look():
        names = {name for root in roots for name in os.listdir(root) if not name.startswith(".")}
        return any(_is_ready(server) for server in servers), names

    with sampling(look) as seen:
        yield
    assert all(ready for ready, _ in seen)
    assert all(names <= PODS for _, names in seen)


def _is_ready(server):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    connection = http.client.HTTPSConnection(server.host.address, 6443, timeout=3, context=context)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()


def assert_moved(servers, external):
    """The external hosts are the whole cluster, and nothing of kubeadm's leads back to a stacked etcd."""
    use_own_tls(external)
    assert_voters(external)
    urls = sorted(f"https://{host.address}:2379" for host in external)
    for server in servers:
        host = server.host
        assert sorted(server.etcd_servers()) == urls
        assert server.get_configmap("precious") == {"name": "precious"}
        assert not pid_of(host, "etcd")
        assert set(host.run(["ls", "-A", MANIFESTS]).stdout.split()) == PODS - {"etcd.yaml"}
        assert not host.exists(HELD)
        assert host.run("ls /var/lib/etcd.aside-*/member/snap/db /etc/kubernetes/etcd.yaml.aside-*").stdout
    command = control_plane.rendered(servers[0], "control-plane apiserver", "kube-apiserver.yaml")
    assert f"--etcd-servers={','.join(urls)}" in command
    assert "local:" not in control_plane.cluster_configuration(servers[0])
    servers[0].create_configmap("newer")
    assert external[-1].etcdctl("get", "--keys-only", "/registry/configmaps/kube-system/newer").stdout.strip()
