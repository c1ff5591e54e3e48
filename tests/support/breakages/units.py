"""The settings, the unit and the process of a member in Debian's layout."""

import time

from lab import etcd, handbuilt, programs, wait_until
from lab.shell import in_parallel

ENV = "/etc/default/etcd"
CONTAINER_UNIT = "etcd-member"
EVENTS_UNIT, EVENTS_PORT = "etcd-events", 2479

_DOCKER = """#!/bin/sh
# Like Docker, this starts etcd with the settings in the env file, outside the control group of the unit.
[ "$1" = create ] || systemd-run --quiet --scope env $(cat /etc/etcd.env) {etcd}
"""
_OPTIONS = "--name etcd --net=host --env-file /etc/etcd.env -v /var/lib/etcd:/var/lib/etcd"
CONTAINER_FORMS = {
    "run": f"ExecStart=/usr/bin/docker run --rm {_OPTIONS} images.lab.test/etcd:v3.5",
    "run-a-renamed-image": f"ExecStart=/usr/bin/docker run --rm {_OPTIONS} images.lab.test/store:v3.5",
    "create-and-start": (
        f"ExecStartPre=/usr/bin/docker create {_OPTIONS} images.lab.test/etcd:v3.5\n"
        "ExecStart=/usr/bin/docker start --attach etcd"
    ),
}
_EVENTS_SERVICE = """[Service]
Type=notify
User=etcd
StateDirectory=etcd-events
EnvironmentFile=/etc/default/etcd-events
ExecStart=/usr/bin/etcd

[Install]
WantedBy=multi-user.target
"""


def append(host, *lines):
    host.write(ENV, host.read(ENV) + "".join(f"{line}\n" for line in lines))


def set_to(host, key, value):
    """None removes the setting."""
    host.run(["sed", "-i", f"/^{key}=/d", ENV])
    if value is not None:
        append(host, f'{key}="{value}"')


def restart(*hosts):
    in_parallel(lambda host: host.run("systemctl restart etcd"), hosts)


def stop(host):
    host.run("systemctl stop etcd")


def mask(host):
    host.run("systemctl mask --now etcd")


def freeze(host):
    host.run(["kill", "-STOP", host.main_pid()])


def restart_on_failure(host, pause):
    """Have systemd start etcd again after every failure, without ever giving up."""
    text = f"[Unit]\nStartLimitIntervalSec=0\n[Service]\nRestart=on-failure\nRestartSec={pause}\n"
    host.write("/etc/systemd/system/etcd.service.d/restart.conf", text)
    host.run("systemctl daemon-reload")


def add_to_the_service(host, *lines):
    host.write("/etc/systemd/system/etcd.service.d/more.conf", "\n".join(("[Service]", *lines, "")))
    host.run("systemctl daemon-reload")


def start_in_vain(host):
    """Start etcd, and return when it has exited by itself, or its peers have turned it away.

    With no log and the state `new`, etcd works out the IDs from its settings. After a restore they are not the
    cluster's, so it does not see that it was a member. It then runs on, in a cluster that nobody else is in.
    """

    def failures():
        # A removed member may exit with 0.
        signs = ("Main process exited", "Deactivated successfully", "cluster ID mismatch")
        journal = host.journal(lines=100_000)
        return sum(journal.count(sign) for sign in signs)

    before = failures()
    host.run("systemctl start --no-block etcd")
    wait_until(lambda: failures() > before, f"etcd on {host.name} to fail", timeout=20, interval=0.2)


def make_leader(host, hosts):
    leader = etcd.leader(hosts)
    if leader is not host:
        leader.etcdctl("move-leader", etcd.status(host).member_id)
    wait_until(lambda: etcd.status(host).is_leader, f"{host.name} to lead")


def wait_leaderless(*hosts):
    wait_until(lambda: all(etcd.status(host).leader_id == "0" for host in hosts), "the loss of the leader")


def lose_quorum(survivors, lost):
    for host in lost:
        host.power_off()
    wait_leaderless(*survivors)


def hide_from_the_collection(hosts):
    """Leave gRPC as the only way in, and no program on the hosts that speaks it."""
    for host in hosts:
        set_to(host, "ETCD_ENABLE_GRPC_GATEWAY", "false")
        host.run("mv /usr/bin/etcdctl /root/put-away")
    restart(*hosts)


def install_etcdctl(hosts):
    for host in hosts:
        host.run("mv /root/put-away /usr/bin/etcdctl")


def enable_authentication(host, password):
    """Returns the seconds that a login takes, which ETCD_BCRYPT_COST decides."""
    patience = ("--command-timeout=60s", "--dial-timeout=60s")
    for command in (f"user add root:{password}", "role add root", "user grant-role root root", "auth enable"):
        host.etcdctl(*patience, *command.split())
    started = time.monotonic()
    host.etcdctl(*patience, f"--user=root:{password}", "get", "precious")
    return time.monotonic() - started


def add_events_cluster(hosts):
    """A second cluster on the same hosts, with a unit, ports and a data directory of its own."""
    peers = {host.name: f"http://{host.address}:{EVENTS_PORT + 1}" for host in hosts}
    for host in hosts:
        settings = {
            "NAME": host.name,
            "DATA_DIR": "/var/lib/etcd-events",
            "LISTEN_PEER_URLS": peers[host.name],
            "INITIAL_ADVERTISE_PEER_URLS": peers[host.name],
            "LISTEN_CLIENT_URLS": events_url(host),
            "ADVERTISE_CLIENT_URLS": events_url(host),
            "INITIAL_CLUSTER": ",".join(f"{name}={url}" for name, url in peers.items()),
        }
        host.write("/etc/default/etcd-events", "".join(f"ETCD_{key}={value}\n" for key, value in settings.items()))
        host.write(f"/etc/systemd/system/{EVENTS_UNIT}.service", _EVENTS_SERVICE)
    in_parallel(lambda host: host.run(f"systemctl enable --now {EVENTS_UNIT}"), hosts)


def events_url(host):
    return f"http://{host.address}:{EVENTS_PORT}"


def run_in_a_container(host, form):
    """A cluster of one under a unit that calls docker. The lab has no Docker, so a script stands in for it."""
    client, peer = f"http://{host.address}:2379", f"http://{host.address}:2380"
    settings = {
        "NAME": host.name,
        "DATA_DIR": "/var/lib/etcd",
        "LISTEN_PEER_URLS": peer,
        "INITIAL_ADVERTISE_PEER_URLS": peer,
        "INITIAL_CLUSTER": f"{host.name}={peer}",
        "LISTEN_CLIENT_URLS": client,
        "ADVERTISE_CLIENT_URLS": client,
    }
    host.write("/etc/etcd.env", "".join(f"ETCD_{key}={value}\n" for key, value in settings.items()))
    host.write("/usr/bin/docker", _DOCKER.format(etcd=programs.on_host(programs.etcd() / "etcd")), mode=0o755)
    service = f"[Service]\n{CONTAINER_FORMS[form]}\nRestart=always\n[Install]\nWantedBy=multi-user.target\n"
    host.write(f"/etc/systemd/system/{CONTAINER_UNIT}.service", service)
    host.run(f"systemctl enable --now {CONTAINER_UNIT}")
    etcd.wait_healthy(host)


def found_alone(host, **settings):
    """Make a spare host a cluster of its own that holds a key."""
    handbuilt.cluster([host], settings=settings)
    etcd.put(host, "theirs", "data")
