"""Which backup etcd_restore_backup means, and the list that a user chooses from."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Sequence

from ....module_utils._model.backups.backups import Backup, newest_first
from ....module_utils._model.backups.retention import histories, is_unreadable, newest_of_each_history
from ....module_utils._model.members.cluster import Member
from ..._analysis.backups.histories import accept_command, known_backups, not_accepted, other_histories
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import backup_figures, listed
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.recovery import held_clusters
from ..._analysis.hosts.world import SnapshotFile, World
from ..._analysis.inputs.options import Options
from .backup_search import (
    FoundBackup,
    Search,
    has_given_repository,
    search_folders,
    search_given_repository,
    search_repository,
    search_schedules_repository,
)

LATEST = "latest"


def wanted_backup(options: Options) -> str:
    """Return `latest`, a cluster's ID or a backup's name. Of a path, as `backup` prints it, only the name counts."""
    word = posixpath.basename(options.restore_backup)
    is_backup_name = word.startswith("etcd-")
    if is_backup_name:
        return f"{word.removesuffix('.db')}.db"
    return word.lower()


def may_mean(wanted: str, name: str) -> bool:
    return wanted in (LATEST, name) or name.startswith(f"etcd-{wanted}-")


def choose_backup(world: World, placement: Placement, wanted: str, preferred_host: str = "") -> SnapshotFile:
    """`latest` is the newest one that was taken with quorum, where the backups are of one cluster and one history."""
    search = _search_for(world, wanted, preferred_host)
    if wanted in search.found:
        return _as_snapshot(search.found[wanted], doubts=())
    # The newest backup may be one that could not be read, so an older one must not be chosen in its place.
    if search.has_unreadable or (search.failures and has_given_repository(world)):
        raise Refusal(*search.failures, *_backup_list(world, search), code=RefusalCode.HOST_NOT_READY)
    matching = [backup for backup in newest_first(search.backups) if may_mean(wanted, backup.name)]
    if not matching:
        raise Refusal(*_not_found(world, wanted, search), code=RefusalCode.BAD_INPUT)
    cluster_id = _choose_cluster(world, placement, matching, search)
    backup = _newest_good(world, placement, [one for one in matching if one.cluster_id == cluster_id], search)
    return _as_snapshot(search.found[backup.name], _doubts(world, backup, search))


def list_of_backups(world: World) -> list[str]:
    """Return lines that list the backups in every place that this run can search."""
    search = Search()
    search_folders(search, world)
    search_repository(search, world)
    if not search.found:
        return [f"There is no backup {search.where}.", *search.failures]
    return [f"These are the newest backups {search.where}.", *_backup_list(world, search), *search.failures]


def _search_for(world: World, wanted: str, preferred_host: str) -> Search:
    search = Search()
    if has_given_repository(world):
        search_given_repository(search, world, preferred_host)
        # `status` prints the names of backups in the folders, so such a name must work with a repository too.
        if wanted.endswith(".db") and wanted not in search.found:
            search_folders(search, world, preferred_host)
        return search
    search_folders(search, world, preferred_host)
    if wanted not in search.found and _may_lack_backups(world, wanted, search):
        search_schedules_repository(search, world, preferred_host)
    return search


def _may_lack_backups(world: World, wanted: str, in_folders: Search) -> bool:
    """Whether the hosts' folders may lack the wanted backup.

    A repository that is down would delay the restore, so it is searched only in that case.
    """
    if not any(may_mean(wanted, name) for name in in_folders.found):
        return True
    if any(backup.name not in in_folders.found for backup in known_backups(world)):
        return True
    return any(not host.seen or not host.node.backups.schedule for host in world.hosts)


def _choose_cluster(world: World, placement: Placement, backups: Sequence[Backup], search: Search) -> str:
    """Return the ID of the backups' cluster. If they are of several, it must be the one that the hosts hold."""
    ids = {backup.cluster_id for backup in backups}
    if len(ids) > 1:
        held = [*held_clusters(world, placement).split(",")]
        held += (old for host in world.seen for old in host.node.record.old_cluster_ids)
        ids &= set(held)
    if len(ids) != 1:
        raise Refusal(
            f"{world.options.group}: There are backups of several clusters {search.where}, so `latest` is ambiguous. "
            "Set etcd_restore_backup to a cluster's ID, or to one of these names.",
            *_backup_list(world, search),
            code=RefusalCode.BAD_INPUT,
        )
    return ids.pop()


def _newest_good(world: World, placement: Placement, backups: Sequence[Backup], search: Search) -> Backup:
    """Choose among one cluster's `backups`, which are sorted with the newest first.

    A history also counts if its backups are known to exist and cannot be reached now.
    """
    group = world.options.group
    cluster_id = backups[0].cluster_id
    good = [backup for backup in backups if backup.with_quorum]
    if not good:
        raise Refusal(
            f"{group}: Each backup {search.where} was taken without quorum, and may lack the newest writes. To use "
            f"the newest anyway, set etcd_restore_backup={backups[0].name}.",
            code=RefusalCode.DATA_AT_RISK,
        )
    if is_unreadable(good[0]):
        # A backup in a repository that every host can reach has no holder.
        where = search.found[good[0].name].holder or world.options.group
        raise Refusal(
            f"{where}: The newest backup, {good[0].path}, is damaged or truncated. Set etcd_restore_backup to the "
            "name of another.",
            *_backup_list(world, search),
            code=RefusalCode.DATA_AT_RISK,
        )
    elsewhere = [] if has_given_repository(world) else known_backups(world)
    known = {backup.name: backup for backup in (*elsewhere, *good)}
    newest = newest_of_each_history(known.values(), cluster_id)
    newest = not_accepted(world, newest) or newest
    if len(newest) > 1:
        raise Refusal(
            f"{group}: The backups of the cluster {cluster_id} belong to {len(newest)} histories, as its data was "
            "wiped, created again, or put back to an earlier state. So `latest` is ambiguous. Set etcd_restore_backup "
            "to one of these, each the newest of its history.",
            *(f"  {backup.name}: {backup_figures(backup, world.now)}" for backup in newest),
            *_how_to_accept_reset(world, placement, known.values(), newest),
            code=RefusalCode.DATA_AT_RISK,
        )
    if newest[0].name not in search.found:
        raise Refusal(
            f"{group}: The newest backup, {newest[0].name}, was stored in the schedule's repository, and is not found "
            f"{search.where}. To restore an older one, set etcd_restore_backup to its name.",
            *search.failures,
            *_backup_list(world, search),
            code=RefusalCode.DATA_AT_RISK,
        )
    return newest[0]


def _how_to_accept_reset(
    world: World, placement: Placement, known: Iterable[Backup], newest: Sequence[Backup]
) -> list[str]:
    """The fix that accepts today's data. It exists only if the running cluster continues one of the histories."""
    others = [backup for backup in other_histories(placement, known) if backup in newest]
    if len(others) != len(newest) - 1:
        return []
    repository = ", and your variables for the backup repository" if has_given_repository(world) else ""
    return [
        f"If today's data is what you want, accept that with {accept_command(world, others)}{repository}. Then "
        "`latest` means the newest backup of today's history. No backup is deleted."
    ]


def _doubts(world: World, chosen: Backup, search: Search) -> tuple[str, ...]:
    """Why a newer backup than the chosen one may exist."""
    doubts = list(search.failures)
    without_quorum = [one for one in search.backups if one.cluster_id == chosen.cluster_id and not one.with_quorum]
    newer = newest_first(one for one in without_quorum if one.taken > chosen.taken)
    if newer:
        name = newer[0].name
        doubts.append(
            f"The newer backup {name} was taken without quorum. To use it, give its name in etcd_restore_backup."
        )
    away = [host.name for host in world.hosts if not host.seen]
    if away and search.found[chosen.name].holder:
        doubts.append(f"The folders on {listed(away)} could not be seen, and may hold a newer backup.")
    return tuple(doubts)


def _as_snapshot(found: FoundBackup, doubts: tuple[str, ...]) -> SnapshotFile:
    backup = found.backup
    return SnapshotFile(
        path=backup.path or backup.name,
        sha256=backup.sha256,
        size=backup.size,
        version=backup.version,
        members=tuple(Member("", name, backup.peer_urls, backup.client_urls) for name in backup.member_names),
        cluster_id=backup.cluster_id,
        taken=backup.taken,
        revision=backup.revision,
        index=backup.marks.index if backup.marks else 0,
        backup=backup,
        holder=found.holder,
        repository=found.repository,
        auth_enabled=backup.auth_enabled,
        accounts=backup.accounts,
        doubts=doubts,
    )


def _not_found(world: World, wanted: str, search: Search) -> list[str]:
    group = world.options.group
    if search.found:
        missing = f"{group}: There is no backup {wanted} {search.where}. These are the newest."
        return [missing, *_backup_list(world, search), *search.failures]
    fix = "Give etcd_backup_repository and its password, or another etcd_backup_dir."
    if has_given_repository(world):
        fix = "Check etcd_backup_repository."
    return [f"{group}: There is no backup {search.where}. {fix}", *search.failures]


def _backup_list(world: World, search: Search) -> list[str]:
    """A heading for each history, and a line for each of its backups."""
    lines = []
    for cluster_id in dict.fromkeys(backup.cluster_id for backup in newest_first(search.backups)):
        own = [backup for backup in search.backups if backup.cluster_id == cluster_id]
        found = histories(backup for backup in own if backup.with_quorum and not is_unreadable(backup))
        for number, history in enumerate(found, 1):
            which = f", history {number} of {len(found)}" if len(found) > 1 else ""
            lines.append(f"The cluster {cluster_id} with {listed(sorted(history[0].member_names))}{which}:")
            lines += (_backup_line(world, backup, search) for backup in history)
        others = [backup for backup in newest_first(own) if not backup.with_quorum or is_unreadable(backup)]
        if others:
            lines.append(f"The cluster {cluster_id}, without quorum or damaged:")
            lines += (_backup_line(world, backup, search) for backup in others)
    return lines


def _backup_line(world: World, backup: Backup, search: Search) -> str:
    figures = "damaged" if is_unreadable(backup) else backup_figures(backup, world.now)
    return f"  {backup.name}: {figures}, {search.found[backup.name].place}"
