"""How a whole cluster is retired. `remove` cannot do that, as the last member has no cluster to leave."""

from __future__ import annotations

import shlex

from ..._analysis.advice.advice import command
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import World

_GUIDE = '"Retire a whole cluster" in docs/how-to/remove-and-replace.md'


def way_to_retire(world: World, placement: Placement) -> str:
    backup = command("backup", world, etcd_backup_schedule="none", etcd_backup_fetch="etcd-retired")
    return (
        f"{world.options.group}: To retire the whole cluster instead, stop its clients and run {backup}. That copies a "
        f"last backup to the controller, and removes the backup timer. {_way_to_stop(world, placement)} See {_GUIDE}."
    )


def _way_to_stop(world: World, placement: Placement) -> str:
    hosts = [placed.host for placed in placement.members]
    if any(abilities_of(host).has_kubeadms_settings for host in hosts):
        return "Keep that backup, because `kubeadm reset`, which retires a control plane, deletes etcd's data."
    services = {host.node.setup.service for host in hosts}
    if len(services) != 1:
        return "Then stop and disable etcd's service on each host. The data stays there."
    words = ["ansible"]
    for source in world.inventory:
        words += ["-i", source]
    # Another host of the group may have no such service, or may run another cluster's etcd under that name.
    words.append(",".join(host.name for host in hosts))
    words += ["--become", "-m", "ansible.builtin.service", "-a", f"name={services.pop()} state=stopped enabled=false"]
    return f"Then stop etcd with `{shlex.join(words)}`. The data stays on the hosts."
