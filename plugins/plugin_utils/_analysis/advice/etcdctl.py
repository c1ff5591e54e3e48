"""A command line that runs etcdctl against the cluster, from a member's host."""

from __future__ import annotations

import shlex
from typing import NamedTuple

from ....module_utils._model.members.cluster import client_endpoints
from ..hosts.placement import Placement
from ..hosts.setups import is_stacked
from ..hosts.world import Host


class EtcdctlCommand(NamedTuple):
    host: Host
    line: str


def endpoints_of(placement: Placement) -> str:
    return ",".join(client_endpoints(placement.cluster) or placement.cluster.endpoints)


def etcdctl_command(placement: Placement, *arguments: str) -> EtcdctlCommand | None:
    """None if no healthy member's host is known."""
    members = [placed for placed in placement.members if placed.member.healthy]
    if not members:
        return None
    placed = max(members, key=lambda placed: bool(placed.host.node.software.etcdctl) and not is_stacked(placed.host))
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
    options = {"endpoints": endpoints_of(placement)}
    if "https:" in options["endpoints"]:
        files = host.node.access
        options.update(cacert=files.ca_file, cert=files.cert_file, key=files.key_file)
    options["user"] = host.options.auth_user
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    return EtcdctlCommand(host, shlex.join(["sudo", *program, *flags, *arguments]))
