"""Clusters as administrators build them by hand, without the collection."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from . import kubeadm, programs
from .host import Host
from .shell import LabError, in_parallel, wait_until
from .templating import render

Settings = Mapping[str, object]

SLOW_TIMERS = {"ETCD_HEARTBEAT_INTERVAL": 1000, "ETCD_ELECTION_TIMEOUT": 5000}


def _install_debian(host: Host) -> None:
    version = host.etcd or programs.DEFAULT
    packaged = programs.has_packages(version)
    packages = programs.on_host(programs.etcd_packages(version if packaged else "3.4"))
    # Without the policy, the package would start a cluster of its own.
    host.write("/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", mode=0o755)
    host.run(f"dpkg --install {packages}/*.deb && rm /usr/sbin/policy-rc.d")
    if not packaged:
        _copy_programs(host, "/usr/bin")


def _install_rpm(host: Host) -> None:
    _copy_programs(host, "/usr/bin")
    host.run("id etcd || useradd --system --home-dir /var/lib/etcd --shell /usr/sbin/nologin etcd")
    host.run("install --directory --owner=etcd --group=etcd /var/lib/etcd")
    host.write("/usr/lib/systemd/system/etcd.service", render("rpm.service", version=host.etcd))


def _install_beside_kubeadm(host: Host) -> None:
    _copy_programs(host, "/usr/local/bin")
    host.run("mkdir -p /data && install --directory --mode=700 /data/etcd")
    host.write("/etc/systemd/system/etcd.service", render("kubeadm.service"))


def _copy_programs(host: Host, folder: str) -> None:
    host.run(f"install {programs.on_host(programs.etcd(host.etcd or programs.DEFAULT))}/etcd* {folder}")


@dataclass(frozen=True)
class Shape:
    install: Callable[[Host], None]
    config_file: str
    scheme: str


SHAPES = {
    "debian": Shape(_install_debian, "/etc/default/etcd", "http"),
    "rpm": Shape(_install_rpm, "/etc/etcd/etcd.conf", "http"),
    "kubeadm": Shape(_install_beside_kubeadm, "/etc/etcd/etcd.conf", "https"),
}


def install(host: Host, shape: str = "debian") -> None:
    """Put the programs and the unit on a host, with no settings, certificates or data."""
    SHAPES[shape].install(host)
    host.run("systemctl daemon-reload")


def lay_out(
    host: Host,
    shape: str = "debian",
    *,
    members: Sequence[Host] = (),
    state: str = "new",
    names: Mapping[str, str] | None = None,
    settings: Settings | None = None,
) -> None:
    """Install and configure etcd without starting it.

    ``members`` make up ETCD_INITIAL_CLUSTER, and the first of them keeps the CA. ``names`` maps a host's name to
    another name for its member. ``settings`` replace or add lines, and None removes one.
    """
    members = members or [host]
    name_of = {member.name: member.name for member in [*members, host]} | dict(names or {})
    install(host, shape)
    if shape == "kubeadm":
        kubeadm.issue_etcd_certificates(host, authority=members[0])
        host.tls = kubeadm.ETCD_CLIENT
    text = render(
        f"{shape}.env",
        name=name_of[host.name],
        address=host.address,
        initial_cluster=",".join(f"{name_of[member.name]}={_peer_url(member, shape)}" for member in members),
        state=state,
    )
    host.write(SHAPES[shape].config_file, _with_settings(text, settings or {}))


def start(*hosts: Host) -> None:
    """Enable and start etcd on these hosts, and wait until each has quorum."""

    def start_one(host: Host) -> None:
        if host.run("systemctl enable --now etcd", check=False).returncode:
            raise LabError(f"etcd did not start on {host.name}:\n{host.journal()}")

    in_parallel(start_one, hosts)


def cluster(
    hosts: Sequence[Host],
    shape: str = "debian",
    *,
    names: Mapping[str, str] | None = None,
    settings: Settings | None = None,
) -> list[str]:
    """Form a new cluster of these hosts and return its client URLs."""
    if shape == "kubeadm":
        kubeadm.phases(hosts[0], {}, "certs etcd-ca")
    in_parallel(lambda host: lay_out(host, shape, members=hosts, names=names, settings=settings), hosts)
    start(*hosts)
    return [f"{SHAPES[shape].scheme}://{host.address}:2379" for host in hosts]


def register(host: Host, via: Host, shape: str = "debian", *, learner: bool = False) -> None:
    """``etcdctl member add``, again and again while etcd finds its members too newly connected."""
    command = ["member", "add", host.name, f"--peer-urls={_peer_url(host, shape)}", *(["--learner"] if learner else [])]

    def added() -> bool:
        done = via.etcdctl(*command, check=False)
        if done.returncode and "unhealthy cluster" not in done.stderr:
            raise LabError(f"{via.name} did not add {host.name}:\n{done.stderr}")
        return done.returncode == 0

    wait_until(added, f"{via.name} to accept a member", interval=0.25)


def _peer_url(host: Host, shape: str) -> str:
    return f"{SHAPES[shape].scheme}://{host.address}:2380"


def _with_settings(text: str, settings: Settings) -> str:
    for key, value in settings.items():
        line = "" if value is None else f'{key}="{str(value).lower() if isinstance(value, bool) else value}"\n'
        found = re.search(rf"^{key}=.*\n", text, re.MULTILINE)
        text = text[: found.start()] + line + text[found.end() :] if found else text + line
    return text
