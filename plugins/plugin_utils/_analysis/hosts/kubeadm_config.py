"""Where kubeadm's ConfigMap describes another etcd than the one that runs. `kubeadm upgrade` would apply it."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._base.masking import MASK
from ....module_utils._model.kubernetes.desired_endpoints import is_local_only
from ....module_utils._model.kubernetes.kubeadm_flags import StackedFlags, breaks_kubeadm_upgrade, names_another_etcd
from ....module_utils._model.settings.setting_keys import flag_of, is_option
from .kubeadm import place_beside
from .placement import Placement
from .setups import is_stacked
from .shared_settings import names_host
from .world import Host


def stacked_hosts(placement: Placement) -> list[Host]:
    return [placed.host for placed in placement.members if is_stacked(placed.host)]


def stacked_flags(hosts: Sequence[Host]) -> StackedFlags:
    """The flags that the manifests share, and those that cannot go into the ConfigMap.

    A container's environment variable is one of those, because etcd refuses a setting that is also given as a flag.
    So is a flag whose name is outdated.
    """
    shared = {}
    ignored = []
    setups = [host.node.setup for host in hosts]
    for key in sorted({key for setup in setups for key in setup.settings if is_option(key)}):
        values = {setup.settings.get(key, "") for setup in setups}
        value = max(values)
        is_variable = any(key in setup.origins and setup.origins[key].kind == "environment" for setup in setups)
        is_personal = len(values) > 1 or (len(hosts) == 1 and names_host(value, hosts[0]))
        is_outdated = any(breaks_kubeadm_upgrade(flag_of(key), host.node.software.version) for host in hosts)
        if is_variable or is_personal or is_outdated or MASK in value:
            ignored.append(flag_of(key))
        elif value:
            shared[flag_of(key)] = value
    return StackedFlags(shared, tuple(ignored))


def all_members_are_seen(placement: Placement) -> bool:
    """A member that is not seen may be stacked, and may differ in a flag that the others share."""
    return len(placement.members) == len(placement.cluster.members)


def wrongly_says_external(server: Host, placement: Placement) -> bool:
    """This happens when an external etcd's snapshot is restored onto stacked members."""
    if not place_beside(server, placement) or len(stacked_hosts(placement)) != len(placement.cluster.members):
        return False
    return names_another_etcd(server.apiserver.kubeadm_endpoints or (), placement.urls)


def wrongly_says_stacked(server: Host, placement: Placement) -> bool:
    """This happens when a snapshot from before the cluster left kubeadm is restored."""
    apiserver = server.apiserver
    if apiserver.kubeadm_endpoints != () or apiserver.cluster_id != placement.cluster.id or is_local_only(apiserver):
        return False
    return all_members_are_seen(placement) and not stacked_hosts(placement)
