"""What a host's unit and settings mean for its member."""

from __future__ import annotations

from ...module_utils._cluster.model import Member
from ...module_utils._node.site import in_force
from ...module_utils._urls import same_urls, split_list
from .world import Host

_DEFAULT_QUOTA = 2 << 30


def lists_members(host: Host, members: tuple[Member, ...]) -> bool:
    """Whether ETCD_INITIAL_CLUSTER is the live list, in any order. An unstarted member may have any name."""
    entries = [entry.partition("=") for entry in split_list(host.node.setup.settings.get("ETCD_INITIAL_CLUSTER", ""))]
    live = [(member.name, url) for member in members for url in member.peer_urls]
    return len(entries) == len(live) and all(
        any(name in ("", entry[0]) and same_urls([url], [entry[2]]) for entry in entries) for name, url in live
    )


def keeps_member_list(host: Host) -> bool:
    """etcd refuses a member list beside discovery, and kubeadm owns its own."""
    setup = host.node.setup
    return not (setup.static_pod or setup.settings.get("ETCD_DISCOVERY") or setup.settings.get("ETCD_DISCOVERY_SRV"))


def quota_of(host: Host) -> int:
    """In bytes, or 0 where the quota is turned off."""
    quota = in_force(host.node.setup).get("ETCD_QUOTA_BACKEND_BYTES") or "0"
    return (int(quota) or _DEFAULT_QUOTA) if quota.isdigit() else 0


def forces_new_cluster(host: Host) -> bool:
    return host.node.setup.settings.get("ETCD_FORCE_NEW_CLUSTER", "").lower() in ("1", "t", "true")


def start_obstacle(host: Host) -> tuple[str, str] | None:
    """Why systemd could not start etcd now, and the way forward. A member may well be running all the same."""
    setup = host.node.setup
    if setup.static_pod:
        return None
    if setup.masked:
        return f"The service {setup.service} is masked.", f"Run `systemctl unmask {setup.service}` there."
    if not setup.unit_file:
        return "No systemd unit runs etcd here.", "Give it one, or name the one that it has in etcd_service."
    if setup.binary and not setup.wrapper and not host.node.software.binary:
        return f"{setup.unit_file} runs {setup.binary}, which is missing.", "Install it again."
    return None
