"""Members that no unit runs: in containerd's containers, and as plain processes."""

from lab import Tls, etcd, programs, wait_until
from lab.shell import in_parallel
from lab.templating import render

# The host's folders, and where a container sees them.
DATA, INNER_DATA = "/srv/kv store", "/etcd-data"
PKI, INNER_PKI = "/srv/pki", "/certs"
TLS = Tls(f"{PKI}/ca.crt", f"{PKI}/member.crt", f"{PKI}/member.key")
_ROOT = "/var/lib/etcd-image"
_LIBRARIES = "/lib64/ld-linux-x86-64.so.2 /lib/x86_64-linux-gnu/libc.so.6"
# Lab hosts may send only to the lab's own subnet, so this is a small part of it that no host has.
INNER_ADDRESS = "10.77.0.246"
_OWN_NETWORK = f"""
ip netns add inner
ip link add outer type veth peer name eth0 netns inner
ip address add 10.77.0.245/30 dev outer
ip link set outer up
ip -n inner address add {INNER_ADDRESS}/30 dev eth0
ip -n inner link set eth0 up
ip -n inner link set lo up
"""


def install(host):
    """containerd, and a root folder that holds nothing but etcd."""
    runtime = programs.on_host(programs.container_runtime())
    program = f"{programs.on_host(programs.etcd(host.etcd))}/etcd"
    host.write("/etc/systemd/system/containerd.service", render("containerd.service"))
    host.run(f"ln -sf {runtime}/containerd* {runtime}/ctr {runtime}/runc /usr/local/bin")
    host.run(f"install -D {program} {_ROOT}/bin/etcd && cp --parents --dereference {_LIBRARIES} {_ROOT}")
    host.run(["mkdir", "-p", DATA, PKI])
    host.run("systemctl enable --now containerd")


def flags(host, hosts, data_dir, *, port=2379, pki=""):
    scheme = "https" if pki else "http"
    members = ",".join(f"{member.name}={scheme}://{member.address}:{port + 1}" for member in hosts)
    words = [
        f"--name={host.name}",
        f"--data-dir={data_dir}",
        f"--listen-client-urls={scheme}://0.0.0.0:{port}",
        f"--listen-peer-urls={scheme}://0.0.0.0:{port + 1}",
        f"--advertise-client-urls={scheme}://{host.address}:{port}",
        f"--initial-advertise-peer-urls={scheme}://{host.address}:{port + 1}",
        f"--initial-cluster={members}",
    ]
    if pki:
        for side in ("--", "--peer-"):
            words += [f"{side}cert-file={pki}/member.crt", f"{side}key-file={pki}/member.key"]
            words += [f"{side}trusted-ca-file={pki}/ca.crt", f"{side}client-cert-auth"]
    return words


def run(host, arguments, *, own_network=False):
    """Run the container `kv`, which containerd starts again whenever it has ended, also after a reboot."""
    if own_network:
        host.run(["sh", "-ec", _OWN_NETWORK])
    options = [
        "--with-ns=network:/run/netns/inner" if own_network else "--net-host",
        f"--mount=type=bind,src={DATA},dst={INNER_DATA},options=rbind:rw",
        f"--mount=type=bind,src={PKI},dst={INNER_PKI},options=rbind:ro",
        "--label=containerd.io/restart.status=running",
    ]
    # A lab host has no CPU controller to hand on.
    options += ["--cgroup=", "--cpu-shares=0"]
    command = ["ctr", "run", "--detach", "--null-io", *options, "--rootfs", _ROOT, "kv", "/bin/etcd"]
    host.run([*command, *arguments])


def cluster(hosts, authority=None, port=2379):
    def start_one(host):
        install(host)
        if authority:
            certificate, key = authority.issue(host)
            for path, text in zip(TLS, (authority.certificate(), certificate, key), strict=True):
                host.write(path, text)
        run(host, flags(host, hosts, INNER_DATA, port=port, pki=INNER_PKI if authority else ""))

    in_parallel(start_one, hosts)
    for host in hosts:
        scheme = "https" if authority else "http"
        etcd.wait_healthy(host, endpoint=f"{scheme}://{host.address}:{port}", tls=TLS if authority else None)


def stop(host):
    host.run("ctr containers label kv containerd.io/restart.status=stopped")
    host.run("ctr tasks kill --signal=KILL kv", check=False)
    wait_until(lambda: "RUNNING" not in host.run("ctr tasks list").stdout, "the container to stop")


def start(host):
    host.run("ctr containers label kv containerd.io/restart.status=running")
    wait_until(lambda: "RUNNING" in host.run("ctr tasks list").stdout, "the container to start")


def remove(host):
    stop(host)
    host.run("ctr tasks delete kv", check=False)
    host.run("ctr containers delete kv")


def start_by_hand(host, arguments, folder="/root"):
    """Returns the process's ID."""
    program = f"{programs.on_host(programs.etcd(host.etcd))}/etcd"
    script = 'cd "$0"; nohup "$@" >etcd.log 2>&1 </dev/null & echo $!'
    return int(host.run(["sh", "-c", script, folder, program, *arguments]).stdout)
