"""The fixes for hosts on which a package has started a cluster of one each. All such clusters have the same IDs."""

from __future__ import annotations

from ....module_utils._base.urls import split_list, valid_urls
from ....module_utils._model.members.cluster import DEFAULT_MEMBER_ID
from ....module_utils._model.settings.listeners import open_plain_urls
from ....module_utils._model.setup import in_force
from ..core.wording import listed
from ..hosts.placement import Placement, StaleData
from ..hosts.setups import is_stacked
from ..hosts.world import Host, World
from .advice import Advice, command, run

SAME_ID = "Each has started as a cluster of one with default settings, which gives them all the same ID."


def package_clusters(world: World, placement: Placement) -> list[Host]:
    """The hosts that each hold such a cluster. It is empty unless there are several, and the group's is one."""
    hosts = [host for host in world.seen if _has_default_ids(host)]
    is_ours = any(placed.host in hosts for placed in placement.members)
    if len(hosts) < 2 or not is_ours or len(placement.cluster.members) > 1:
        return []
    return hosts if all(rival.is_lone for rival in placement.rivals) else []


def to_join_package_clusters(world: World, placement: Placement) -> Advice:
    """The fix is automatic only if no data is given up. Otherwise there is one command for each choice."""
    hosts = package_clusters(world, placement)
    used = [host for host in hosts if not host.node.data.unused]
    if len(used) > 1:
        choices = " ".join(_choice(world, placement, host) for host in used)
        return Advice(
            f"{listed(host.name for host in used)} each hold data, and nothing merges it. Copy the keys that you need "
            f"to the one that stays. {choices} The other hosts' data is set aside, and their clients lose it."
        )
    kept = used[0] if used else placement.members[0].host
    unused = listed(host.name for host in hosts if host is not kept)
    variables = _variables(world, placement, kept)
    text = f"Nothing was ever stored on {unused}. {_steps(kept, '{command}')} That keeps the data on {kept.name}."
    advice = run("replace", world, text + _costs(kept, variables), **variables)
    needs_a_person = _costs(kept, variables) or not kept.node.setup.pid
    return Advice(advice.remedy) if needs_a_person else advice


def _has_default_ids(host: Host) -> bool:
    data = host.node.data
    return data.member_id == DEFAULT_MEMBER_ID and not data.disposable and not is_stacked(host)


def _choice(world: World, placement: Placement, kept: Host) -> str:
    variables = _variables(world, placement, kept)
    steps = _steps(kept, command("replace", world, **variables))
    return f"To keep the data on {kept.name}{_revision(kept)}: {steps}{_costs(kept, variables)}"


def _revision(host: Host) -> str:
    # A host whose etcd is stopped may have its view from another host.
    view = host.node.cluster if host.node.setup.pid else None
    own = view.member(DEFAULT_MEMBER_ID) if view else None
    return f", at revision {own.revision}" if own and own.revision else ""


def _steps(kept: Host, joining: str) -> str:
    """`replace` starts no member, and `cluster` does not choose between two clusters."""
    setup = kept.node.setup
    if setup.pid:
        return f"Run {joining}."
    return f"Run `systemctl start {setup.service}` on {kept.name}, and then {joining}."


def _variables(world: World, placement: Placement, kept: Host) -> dict[str, str]:
    """The command names the hosts that give up their data, so it cannot take it from any other."""
    hosts = package_clusters(world, placement)
    joiners = []
    for place in placement.places:
        host = place.host
        is_empty = host.seen and place.stale_data is not StaleData.FOREIGN and not placement.removal_of(host)
        if host is not kept and (host in hosts or is_empty):
            joiners.append(host.name)
    variables = {"etcd_replace": ",".join(joiners), "etcd_reset_stale_data": "true"}
    if _needs_a_restart(kept):
        variables["etcd_allow_downtime"] = "true"
        settings = in_force(kept.node.setup)
        if not open_plain_urls(settings) and not settings.get("ETCD_CERT_FILE"):
            variables["etcd_tls"] = "disabled"
    return variables


def _needs_a_restart(host: Host) -> bool:
    """Whether its process listens or advertises only where no other host can reach it."""
    settings = in_force(host.node.setup)
    for key in ("ETCD_LISTEN_PEER_URLS", "ETCD_LISTEN_CLIENT_URLS", "ETCD_ADVERTISE_CLIENT_URLS"):
        if all(url.is_loopback for url in valid_urls(split_list(settings.get(key, "")))):
            return True
    return False


def _costs(kept: Host, variables: dict[str, str]) -> str:
    costs = ""
    if "etcd_allow_downtime" in variables:
        costs += f" Writes pause while {kept.name} restarts on its real address."
    if "etcd_tls" in variables:
        costs += " Anybody on the network can then read and write all keys, until you run quorate.etcd.enable_tls."
    return costs
