"""A cluster whose data has not grown out of its own backups."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.backups.backups import Backup
from .....module_utils._model.findings import ERROR, Finding
from ...advice.advice import command
from ...backups.histories import accept_command, ended_histories, folder_variable, not_accepted, serving_hosts
from ...core.wording import backup_figures
from ...hosts.placement import Placement
from ...hosts.recovery import held_clusters
from ...hosts.world import World


def of_histories(world: World, placement: Placement) -> Iterator[Finding]:
    if placement.cluster.id:
        for backup in not_accepted(world, ended_histories(world, placement.cluster.id, serving_hosts(placement))):
            otherwise = f"If today's data is what you want, accept that with {accept_command(world, [backup])}."
            yield _reset_finding(world, placement, backup, otherwise)
        return
    # A wiped etcd on localhost is as empty as the one that a package starts, and so counts as no cluster.
    for host in world.seen:
        data = host.node.data
        if data.disposable and host.node.setup.pid:
            for backup in ended_histories(world, data.cluster_id, [host]):
                create = command("cluster", world, etcd_bootstrap_size=str(len(world.hosts)))
                yield _reset_finding(world, placement, backup, f"To begin anew instead, run {create}.")


def _reset_finding(world: World, placement: Placement, backup: Backup, otherwise: str) -> Finding:
    cause = (
        f"The cluster's data has not grown out of the backup {backup.name} ({backup_figures(backup, world.now)}), "
        "although its ID is the same. It was wiped, created again, or put back to an earlier state."
    )
    variables = {"etcd_restore_backup": backup.name, "etcd_restore_confirm": held_clusters(world, placement) or "empty"}
    variables.update(folder_variable(world))
    fix = (
        f"To get the earlier data back, run {command('restore', world, **variables)}. That sets today's data aside, "
        f"and stops the API servers meanwhile. {otherwise} The earlier backups are kept either way."
    )
    return Finding(ERROR, "history-reset", world.options.group, cause, fix)
