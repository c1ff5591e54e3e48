"""Which backup etcd_restore_backup means: in the repository if one is given, else in the hosts' folders."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence

from ...module_utils._model.backups import NONE, Backup, newest_first
from ...module_utils._model.cluster import Member
from ...module_utils._model.operations.backup import InstallRestic
from .._analysis.options import Options
from .._analysis.placement import Placement
from .._analysis.recovery import held_clusters
from .._analysis.wording import duration, listed
from .._analysis.world import NeedListing, Refusal, SnapshotFile, World
from .steps import Draft, Plan

LATEST = "latest"


def wanted_backup(options: Options) -> str:
    """`latest`, a cluster's ID or a backup's name. A path, as `backup` prints it, means its name."""
    word = posixpath.basename(options.restore_backup)
    return word.lower() if word.lower() == LATEST or not word.startswith("etcd-") else f"{word.removesuffix('.db')}.db"


def may_mean(wanted: str, name: str) -> bool:
    return wanted in (LATEST, name) or name.startswith(f"etcd-{wanted}-")


def installing_restic(world: World, placement: Placement) -> Plan | None:
    """The round in which the host that is to look into the repository gets the program for it."""
    draft = Draft(world, placement.cluster)
    listings = ((host, host.node.backups.in_repository) for host in world.seen)
    lacking = [host for host, listing in listings if listing and listing.lacks_restic]
    draft.add("Install restic on {hosts}", [(host, [InstallRestic()]) for host in lacking])
    return draft.plan(more=True) if lacking else None


def choose_backup(world: World, placement: Placement, wanted: str, preferred_host: str = "") -> SnapshotFile:
    """`latest` is the newest one that was taken with quorum."""
    holders, where = _available(world, preferred_host)
    found = [backup for backup in newest_first(holders) if may_mean(wanted, backup.name)]
    if world.listing and world.listing.unreadable and not any(backup.name == wanted for backup in found):
        readable = _newest_of_each(world, newest_first(holders))
        raise Refusal(f"{world.options.group}: {world.listing.unreadable}", *readable)
    if not found:
        raise Refusal(f"{world.options.group}: {_not_found(world, wanted, where, newest_first(holders))}")
    if wanted == LATEST:
        found = _of_one_cluster(world, placement, found, where)
    backup = next((backup for backup in found if backup.with_quorum or backup.name == wanted), None)
    if not backup:
        raise Refusal(
            f"{world.options.group}: Each backup {where} was taken without quorum, and may lack the newest writes. To "
            f"use the newest anyway, set etcd_restore_backup={found[0].name}."
        )
    members = tuple(Member("", name, (), backup.client_urls) for name in backup.member_names)
    facts = (backup.sha256, backup.size, backup.version, members, backup.cluster_id, backup.taken, backup.revision)
    return SnapshotFile(backup.path or backup.name, *facts, backup=backup, holder=holders[backup])


def doubts(world: World, chosen: SnapshotFile) -> list[str]:
    """Why a newer backup than the chosen one may exist, where the user has not named it."""
    if not chosen.backup or wanted_backup(world.options) == chosen.backup.name:
        return []
    own = (backup for backup in _available(world, "")[0] if backup.cluster_id == chosen.cluster_id)
    newer = [backup.name for backup in newest_first(own) if backup.taken > chosen.taken]
    away = [host.name for host in world.hosts if not host.seen and chosen.holder]
    return [
        *(
            f"The newer backup {name} was taken without quorum. To use it, give its name in etcd_restore_backup."
            for name in newer[:1]
        ),
        *([f"The folders on {listed(away)} could not be seen, and may hold a newer backup."] if away else []),
    ]


def _available(world: World, preferred_host: str) -> tuple[dict[Backup, str], str]:
    """Each backup with the host that has it, and words for where they were sought."""
    repository = world.options.backup_repository
    if repository in ("", NONE):
        hosts = sorted(world.seen, key=lambda host: host.name != preferred_host)
        holders: dict[Backup, str] = {}
        for host in hosts:
            holders.update({one: host.name for one in host.node.backups.in_folder or () if one not in holders})
        return holders, f"in the backup folders of {listed(host.name for host in world.seen)}"
    lister = next((host for host in world.seen if host.options.backup_repository == repository), None)
    if not lister:
        raise Refusal(
            f"{world.options.group}: No reachable host has etcd_backup_repository. Set it for the whole group."
        )
    if not world.listing:
        raise NeedListing(lister.name)
    if world.listing.error:
        asked = next((host for host in world.seen if host.node.backups.in_repository), lister)
        raise Refusal(f"{asked.name}: {world.listing.error}")
    return dict.fromkeys(world.listing.backups, ""), f"in {repository}"


def _of_one_cluster(world: World, placement: Placement, found: Sequence[Backup], where: str) -> list[Backup]:
    """Among several clusters' backups, only those of the cluster that the hosts hold are no guess."""
    ids = {backup.cluster_id for backup in found}
    ids = ids if len(ids) == 1 else ids & set(held_clusters(world, placement).split(","))
    if len(ids) != 1:
        raise Refusal(
            f"{world.options.group}: There are backups of several clusters {where}, so `latest` is ambiguous. Set "
            "etcd_restore_backup to a cluster's ID, or to one of these names.",
            *_newest_of_each(world, found),
        )
    return [backup for backup in found if backup.cluster_id in ids]


def _not_found(world: World, wanted: str, where: str, backups: Sequence[Backup]) -> str:
    if backups:
        return f"There is no backup {wanted} {where}. These are the newest: {' '.join(_newest_of_each(world, backups))}"
    if world.listing:
        return f"There is no backup {where}. Check etcd_backup_repository."
    return f"There is no backup {where}. Give etcd_backup_repository and its password, or another etcd_backup_dir."


def _newest_of_each(world: World, backups: Sequence[Backup]) -> list[str]:
    newest: dict[str, Backup] = {}
    for backup in sorted(backups, key=lambda backup: not backup.with_quorum):
        newest.setdefault(backup.cluster_id, backup)
    return [
        f"{one.name} is of the cluster {one.cluster_id} with {listed(sorted(one.member_names))}, and "
        f"{duration(world.now - one.taken)} old."
        for one in newest.values()
    ]
