"""What a simulated member's files show, and what can be rebuilt from them."""

from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.lineage import lineage_of
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.member_files import (
    LogPiece,
    LogReport,
    LogRun,
    MemberFiles,
    TreeReport,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.rebuilt import Rebuilt
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.recipes import recipes_for

DATABASE = "/var/lib/etcd/member/snap/db"


def files_of(disk):
    """Nothing is left of a disk that is not `readable`. One that is `torn` looks usable until etcd tries it."""
    if not disk.readable:
        return MemberFiles(("The log is missing.",), highest_index=disk.commit)
    trees = (TreeReport(DATABASE, root=3, index=disk.commit, term=2, revision=disk.commit, digest=hash(disk.flaw)),)
    last = disk.commit - disk.short_log
    log = LogReport((LogRun((LogPiece(2, 2, last),), last),), False, True, last, tuple(disk.raft.voters))
    if disk.torn or disk.spoiled == "log" or last < 2:
        log = LogReport()
    damage = (f"Its {disk.spoiled} is damaged.",) if disk.spoiled else ()
    return MemberFiles(damage, () if disk.spoiled == "database" else trees, log, disk.commit)


def rebuild(name, disk, lent_disks, backups):
    """`lent_disks` are those of the hosts that have lent their logs, by name."""
    disks = {name: disk, **lent_disks} if disk else lent_disks
    lineage = lineage_of({host: files_of(one).log for host, one in disks.items()})
    recipes = recipes_for(files_of(disk).trees if disk and not disk.torn else (), backups, lineage)
    if not recipes:
        return Rebuilt(("A copy of its database cannot be used.",))
    best = recipes[0]
    return Rebuilt(
        kind=best.kind,
        base=best.backup.name if best.backup else DATABASE,
        reach=best.reach,
        worth=best.worth,
        log_hosts=tuple(one.host for one in best.entries),
        revision=best.reach,
        keys=1,
        auth_enabled=next(iter(disks.values())).accounts.enabled,
    )
