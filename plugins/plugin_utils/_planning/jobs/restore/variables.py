"""The variables that a restore notes in its record, so that a later run can print the command that finishes it."""

from __future__ import annotations

from .....module_utils._model.record import Restore
from ...._analysis.hosts.world import World
from ...._analysis.inputs.options import Options, variable_of
from .survivor import SURVIVOR

# Beside the source and the confirmation, these options say which restore is meant.
_REPEATED = (
    *("restore_revision", "restore_allow_loss", "restore_allow_no_auth"),
    *("allow_v2_loss", "backup_dir", "leave_kubeadm"),
    *("tls", "install", "version", "archive", "archive_checksum", "apiserver_switch_cluster"),
    *("tls_names", "cert_days", "backup_schedule", "backup_keep"),
)


def variables_to_repeat(world: World, restore: Restore) -> dict[str, str]:
    snapshot = world.snapshot
    if restore.source == SURVIVOR:
        variables = {"etcd_restore_survivor": world.options.restore_survivor}
    elif snapshot.backup:
        variables = {"etcd_restore_backup": snapshot.backup.name}
    else:
        variables = {"etcd_restore_from": snapshot.given_path}
    variables["etcd_restore_confirm"] = restore.replaces
    for name in _REPEATED:
        value, *others = {getattr(host.options, name) for host in world.seen}
        # A value that differs between hosts comes from the inventory, and an extra variable would override it.
        if others or value == getattr(Options, name):
            continue
        # A URL's query may hold a signature, and every user of a host can read the record.
        if "?" not in str(value):
            variables[variable_of(name)] = _as_typed(value)
    return variables


def _as_typed(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return "true" if value is True else str(value)
