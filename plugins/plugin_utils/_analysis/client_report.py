"""The lines that say how clients reach the cluster."""

from __future__ import annotations

import shlex

from ...module_utils._model.cluster import client_endpoints
from .placement import PlacedMember, Placement
from .setups import is_stacked
from .world import World


def apiserver_lines(world: World) -> list[str]:
    servers = (host for host in world.servers if host.seen and host.apiserver.path)
    return [f"The API server on {host.name} uses {','.join(host.apiserver.endpoints)}" for host in servers]


def client_lines(placement: Placement) -> list[str]:
    endpoints = ",".join(client_endpoints(placement.cluster) or placement.cluster.endpoints)
    members = [placed for placed in placement.members if placed.member.healthy]
    if not members:
        return []
    placed = max(members, key=lambda placed: bool(placed.host.node.software.etcdctl) and not is_stacked(placed.host))
    first = (
        "Install etcdctl, and"
        if not (placed.host.node.software.etcdctl or is_stacked(placed.host))
        else "To use etcdctl,"
    )
    return [f"Endpoints: {endpoints}", f"{first} run this on {placed.host.name}:", _etcdctl(placed, endpoints)]


def _etcdctl(placed: PlacedMember, endpoints: str) -> str:
    """A stacked member's host has none, and its pod sees the certificates at the same paths."""
    host, files = placed.host, placed.host.node.access
    program = ["env", "ETCDCTL_API=3", host.node.software.etcdctl or "etcdctl"]
    if is_stacked(host):
        kubectl = ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", "--namespace=kube-system"]
        program = [
            *kubectl,
            "exec",
            *["-it"] * bool(host.options.auth_user),
            f"etcd-{placed.member.name}",
            "--",
            "etcdctl",
        ]
    options = {"cacert": files.ca_file, "cert": files.cert_file, "key": files.key_file} if "https:" in endpoints else {}
    given = {"endpoints": endpoints, **options, "user": host.options.auth_user}
    return shlex.join(
        ["sudo", *program, *(f"--{name}={value}" for name, value in given.items() if value), "endpoint", "health"]
    )
