"""The commands and fixes that lead to another etcd."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from functools import partial

from ....module_utils._model.releases import series_of
from ....module_utils._model.versions import matches
from ..hosts.placement import PlacedMember
from ..hosts.world import World
from ..inputs.options import version_in_name
from .advice import Advice, command, command_for_settings, run


def upgrade_variables(world: World, version: str) -> dict[str, str]:
    """The variables for one upgrade. They name this run's archive if it holds that version, and all hosts use it."""
    variables = {"etcd_version": version}
    archives = {(host.options.archive, host.options.archive_checksum) for host in world.seen}
    if len(archives) != 1:
        return variables
    archive, checksum = archives.pop()
    # A URL's query may hold a secret, which must not be printed.
    if "?" in archive or not archive or has_other_archive(world, version):
        return variables
    variables["etcd_archive"] = archive
    if checksum:
        variables["etcd_archive_checksum"] = checksum
    return variables


def has_other_archive(world: World, version: str) -> bool:
    """Whether etcd_archive, if the inventory sets it, would bring another version than this step's."""
    options = world.options
    return bool(options.archive) and not matches(version_in_name(options.archive) or options.version, version)


def upgrade_steps(world: World, versions: Sequence[str]) -> str:
    commands = ", then ".join(command("upgrade", world, **upgrade_variables(world, version)) for version in versions)
    if any(has_other_archive(world, version) for version in versions):
        checksum = " give its SHA-256 in etcd_archive_checksum," if world.options.archive_checksum else ""
        return f"Point etcd_archive at the archive of the version that each step names,{checksum} and run {commands}."
    return f"Run {commands}."


def to_upgrade(world: World, versions: Sequence[str]) -> Advice:
    """The fix is the first of these upgrades, unless somebody has to find another archive for it."""
    first = versions[0]
    fix = None if has_other_archive(world, first) else run("upgrade", world, **upgrade_variables(world, first)).fix
    return Advice(upgrade_steps(world, versions), fix)


def downgrade_command(world: World, version: str, **more: str) -> str:
    return command("upgrade", world, **upgrade_variables(world, version), etcd_allow_downgrade="true", **more)


def log_fix(world: World, version: str) -> str:
    """A start replays only the entries after the newest raft snapshot, which a low ETCD_SNAPSHOT_COUNT brings."""
    setting = partial(command_for_settings, world)
    return (
        f"Take etcd {series_of(version).newest} or later. Or force a raft snapshot with "
        f"{setting(ETCD_SNAPSHOT_COUNT='1')}, then {setting(ETCD_SNAPSHOT_COUNT=_usual_snapshot_count(world))}, and "
        "run again."
    )


def v2_fix(world: World, placed: PlacedMember) -> str:
    """Deleted keys stay in the log until the next raft snapshot, which a low ETCD_SNAPSHOT_COUNT brings at once."""
    setting = partial(command_for_settings, world)
    files = placed.host.node.access
    options = {
        "endpoints": ",".join(placed.member.client_urls),
        "ca-file": files.ca_file,
        "cert-file": files.cert_file,
        "key-file": files.key_file,
    }
    etcdctl = shlex.join(["ETCDCTL_API=2", "etcdctl", *(f"--{key}={value}" for key, value in options.items() if value)])
    return (
        f"etcd_allow_v2_loss does not help here. Turn the v2 API on with {setting(ETCD_ENABLE_V2='true')}. Copy what "
        f"you need. As root on this host, delete each key that `{etcdctl} ls /` lists with `{etcdctl} rm --recursive "
        f"KEY`. The v2 API also has users and roles of its own. With the same command, delete those that `user list` "
        "and `role list` show with `user remove NAME` and `role remove NAME`, apart from the role root. If it asks "
        "for credentials, begin with `--username=root auth disable`. To get all that out of the log, run "
        f"{setting(ETCD_ENABLE_V2=None, ETCD_SNAPSHOT_COUNT='1')}, then "
        f"{setting(ETCD_SNAPSHOT_COUNT=_usual_snapshot_count(world))}. Then upgrade again."
    )


def _usual_snapshot_count(world: World) -> str | None:
    counts = (host.node.setup.settings.get("ETCD_SNAPSHOT_COUNT") for host in world.seen)
    return next((count for count in counts if count not in (None, "1")), None)
