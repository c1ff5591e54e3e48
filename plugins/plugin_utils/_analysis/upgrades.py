"""The advice that leads to a newer etcd."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from ...module_utils._model.versions import matches
from .advice import command, command_for_settings
from .options import version_in_name
from .world import World


def upgrade_variables(world: World, version: str) -> dict[str, str]:
    """The run's archive goes with the step that it is for, unless the hosts have different ones."""
    archives = {(host.options.archive, host.options.archive_checksum) for host in world.seen}
    archive, checksum = archives.pop() if len(archives) == 1 else ("", "")
    # A query may hold a secret.
    if "?" in archive or not archive or not matches(version_in_name(archive) or world.options.version, version):
        return {"etcd_version": version}
    return {
        "etcd_version": version,
        "etcd_archive": archive,
        **({"etcd_archive_checksum": checksum} if checksum else {}),
    }


def upgrade_commands(world: World, versions: Sequence[str]) -> str:
    return ", then ".join(command("upgrade", world, **upgrade_variables(world, version)) for version in versions)


def v2_cure(world: World) -> str:
    """Deleted keys stay in the log until the next raft snapshot, which a low ETCD_SNAPSHOT_COUNT brings at once."""
    setting = partial(command_for_settings, world)
    return (
        f"etcd_allow_v2_loss does not help here. Turn the v2 API on with {setting(ETCD_ENABLE_V2='true')}. Copy what "
        "you need, and delete each key that `ETCDCTL_API=2 etcdctl ls /` lists with `ETCDCTL_API=2 etcdctl rm "
        f"--recursive KEY`. To get them out of the log, run {setting(ETCD_ENABLE_V2=None, ETCD_SNAPSHOT_COUNT='1')}, "
        f"then {setting(ETCD_SNAPSHOT_COUNT=_usual_snapshot_count(world))}. Then upgrade again."
    )


def _usual_snapshot_count(world: World) -> str | None:
    counts = (host.node.setup.settings.get("ETCD_SNAPSHOT_COUNT") for host in world.seen)
    return next((count for count in counts if count not in (None, "1")), None)
