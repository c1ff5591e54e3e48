"""The lines that say how clients reach the cluster."""

from __future__ import annotations

import shlex

from ....module_utils._model.members.cluster import client_endpoints
from ..hosts.placement import PlacedMember, Placement
from ..hosts.setups import is_stacked
from ..hosts.world import World


def apiserver_lines(world: World) -> list[str]:
    servers = (host for host in world.servers if host.seen and host.apiserver.path)
    return [f"The API server on {host.name} uses {','.join(host.apiserver.endpoints)}" for host in servers]


def client_lines(placement: Placement) -> list[str]:
    endpoints = ",".join(client_endpoints(placement.cluster) or placement.cluster.endpoints)
    members = [placed for placed in placement.members if placed.member.healthy]
    if not members:
        return []
    placed = max(members, key=lambda placed: bool(placed.host.node.software.etcdctl) and not is_stacked(placed.host))
    has_etcdctl = placed.host.node.software.etcdctl or is_stacked(placed.host)
    opening = "To use etcdctl," if has_etcdctl else "Install etcdctl, and"
    return [f"Endpoints: {endpoints}", f"{opening} run this on {placed.host.name}:", _etcdctl(placed, endpoints)]


def _etcdctl(placed: PlacedMember, endpoints: str) -> str:
    """The command line that checks the endpoints' health from this member's host."""
    host = placed.host
    if is_stacked(host):
        # The host has no etcdctl. The pod has one, and sees the certificates at the same paths.
        program = ["kubectl", "--kubeconfig=/etc/kubernetes/admin.conf", "--namespace=kube-system", "exec"]
        if host.options.auth_user:
            # etcdctl needs a terminal to ask for the password.
            program.append("-it")
        program += [f"etcd-{placed.member.name}", "--", "etcdctl"]
    else:
        program = ["env", "ETCDCTL_API=3", host.node.software.etcdctl or "etcdctl"]
    options = {"endpoints": endpoints}
    if "https:" in endpoints:
        files = host.node.access
        options.update(cacert=files.ca_file, cert=files.cert_file, key=files.key_file)
    options["user"] = host.options.auth_user
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    return shlex.join(["sudo", *program, *flags, "endpoint", "health"])
