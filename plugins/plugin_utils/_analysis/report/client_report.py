"""The lines that say how clients reach the cluster."""

from __future__ import annotations

from ..advice.etcdctl import endpoints_of, etcdctl_command
from ..hosts.placement import Placement
from ..hosts.setups import is_stacked
from ..hosts.world import World


def apiserver_lines(world: World) -> list[str]:
    servers = (host for host in world.servers if host.seen and host.apiserver.path)
    return [f"The API server on {host.name} uses {','.join(host.apiserver.endpoints)}" for host in servers]


def client_lines(placement: Placement) -> list[str]:
    checking = etcdctl_command(placement, "endpoint", "health")
    if not checking:
        return []
    host = checking.host
    opening = "To use etcdctl," if host.node.software.etcdctl or is_stacked(host) else "Install etcdctl, and"
    return [f"Endpoints: {endpoints_of(placement)}", f"{opening} run this on {host.name}:", checking.line]
