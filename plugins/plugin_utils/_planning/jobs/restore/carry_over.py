"""What a restore carries over from the cluster that it replaces. It changes the data and nothing else.

The hosts and the record are decided here, the settings in `settings.py` and the revision in `revision.py`.
`differences.py` tells the operator of what cannot be carried over.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .....module_utils._base.masking import MASK
from .....module_utils._model.backups.backups import BACKUP_SOURCE
from .....module_utils._model.node import Data
from .....module_utils._model.record import OldMember, Record, Removal, Restore, RestoreStart
from ...._analysis.hosts.identity import PEER_URLS, founder_ids
from ...._analysis.hosts.kubeadm import JOIN, would_mix
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.recovery import unfinished_restore
from ...._analysis.hosts.world import Host, World
from ...backup.backup_search import has_given_repository
from ...joiner.joiner import Joiner, joiner_on
from ...joiner.template import Template
from .revision import first_revision, listed_backups
from .settings import founder_and_template
from .variables import variables_to_repeat


@dataclass(frozen=True)
class RestoredCluster:
    """The cluster as the restore will create it."""

    record: Record
    template: Template
    founder: Joiner
    # The founder's.
    member_id: str
    # All hosts that take part, the founder among them.
    joiners: tuple[Joiner, ...]
    # For each other host, a sentence on why it does not.
    left_out: dict[str, str]

    @property
    def revision(self) -> int:
        return self.record.restore_start.revision if self.record.restore_start else 0


def restored_cluster(world: World, placement: Placement, restore: Restore) -> RestoredCluster:
    earlier = unfinished_restore(world, placement)
    carried = carried_record(world, placement)
    begun = earlier.restore_start if earlier else None
    if begun:
        old_hosts = [old.host for old in begun.members]
    else:
        old_hosts = [host.name for host in world.seen if _holds_replaced_member(host, restore)]
    removed = removed_hosts(world, placement)
    old_hosts = [name for name in old_hosts if name not in removed]

    founder, template = founder_and_template(world, placement, restore, old_hosts, removed)
    member_id, cluster_id = founder_ids(founder.urls(PEER_URLS), restore.token)

    reasons = {other.name: _why_left_out(world, other, restore, cluster_id, removed) for other in world.hosts}
    taking_part = [host for host in world.hosts if not reasons[host.name]]
    joiners = [founder if host is founder.host else joiner_on(host, template) for host in taking_part]
    record = _noted_record(world, cluster_id, restore)
    if not record:
        members = tuple(_old_member(joiner) for joiner in joiners if joiner.host.name in old_hosts)
        unreadable = {one.host.name: one.host.node.data.path for one in joiners if has_unreadable_data(one.host)}
        uses_repository = restore.source.startswith(BACKUP_SOURCE) or bool(world.options.backup_schedule)
        start = RestoreStart(
            revision=first_revision(world, placement),
            members=begun.members if begun else members,
            variables=variables_to_repeat(world, restore),
            needs_repository=has_given_repository(world) and uses_repository,
            earlier_tries=earlier.new_cluster_ids if earlier else (),
            earlier_tokens=earlier.new_tokens if earlier else (),
            unreadable=begun.unreadable if begun else unreadable,
        )
        record = replace(
            carried, cluster_id=cluster_id, serial=next_serial(world), restore=restore, restore_start=start
        )
    left_out = {name: reason for name, reason in reasons.items() if reason}
    return RestoredCluster(record, template, founder, member_id, tuple(joiners), left_out)


def carried_record(world: World, placement: Placement) -> Record:
    """The hosts keep their files, so a CA rotation or a move to TLS is as unfinished as it was."""
    earlier = unfinished_restore(world, placement)
    if earlier and earlier.restore_start:
        return earlier
    old = earlier.replaced if earlier else _replaced_record(world, placement)
    if not old:
        return Record()
    return Record(
        removals=_lasting_removals(world, replace(placement, record=old)),
        rotation=old.rotation,
        tls_move=old.tls_move,
        accepted_resets=old.accepted_resets,
        keys_left=old.keys_left,
        replaced=old,
        earlier_clusters=old.replaced_cluster_ids,
    )


def removed_hosts(world: World, placement: Placement) -> list[str]:
    """The hosts that were removed from the old cluster, and so stay out of the restored one."""
    carried = replace(placement, record=carried_record(world, placement))
    return [host.name for host in world.hosts if carried.removal_of(host)]


def next_serial(world: World) -> int:
    return 1 + max(host.node.record.serial for host in world.seen)


def had_authentication(world: World) -> bool:
    """By the members' databases or, with none left, by the backups that are newer than the snapshot."""
    databases = [host.node.backups.database for host in world.seen if not host.node.data.disposable]
    if any(database.marks for database in databases):
        return any(database.auth_enabled for database in databases)
    snapshot = world.snapshot
    newer = (one for one in listed_backups(world) if one.cluster_id == snapshot.cluster_id)
    return any(backup.auth_enabled for backup in newer if backup.taken > snapshot.taken)


def has_same_accounts(world: World) -> bool:
    accounts = {host.node.backups.database.accounts for host in world.seen} - {""}
    return accounts == {world.snapshot.accounts}


def has_unreadable_data(host: Host) -> bool:
    data = host.node.data
    return data.exists and not data.disposable and not data.cluster_id


def changed_settings_of(joiner: Joiner) -> dict[str, str | None]:
    """The present value of each setting that the restore changes on this host."""
    setup = joiner.host.node.setup
    present = {**setup.variables, **setup.settings}
    changed = (key for key, value in joiner.settings.items() if (value or None) != (present.get(key) or None))
    return {key: present.get(key) for key in changed if key != "ETCD_INITIAL_CLUSTER_STATE"}


def _replaced_record(world: World, placement: Placement) -> Record | None:
    """Hosts that have lost their data may still have the record."""
    if placement.cluster.id:
        return placement.record if placement.record.serial else None
    records = (host.node.record for host in world.seen if host.node.record.serial and host.node.setup.exists)
    return max(records, key=lambda record: record.serial, default=None)


def _lasting_removals(world: World, placement: Placement) -> tuple[Removal, ...]:
    """The record also names hosts whose member was replaced. Those are members, or at least have etcd enabled."""
    inside = [place.host for place in placement.places if place.member or place.host.node.setup.enabled]
    if all(host not in inside and placement.removal_of(host) for host in world.seen):
        # The inventory has no other hosts, so it is these that the operator means.
        inside += world.seen

    def lasts(removal: Removal) -> bool:
        alone = replace(placement, record=Record(removals=(removal,)))
        return not any(alone.removal_of(host) for host in inside)

    return tuple(filter(lasts, placement.record.removals))


def _noted_record(world: World, cluster_id: str, restore: Restore) -> Record | None:
    """The record that an interrupted run of this restore has written, if there is one."""
    records = (host.node.record for host in world.seen)
    return next((one for one in records if (one.cluster_id, one.restore) == (cluster_id, restore)), None)


def _holds_replaced_member(host: Host, restore: Restore) -> bool:
    data = _old_data(host)
    return data.cluster_id in restore.replaced_ids and not data.disposable


def _old_data(host: Host) -> Data:
    """A restore by an earlier release may have set the data aside, without noting which members it replaced."""
    return host.node.data if host.node.data.exists else host.node.set_aside


def _old_member(joiner: Joiner) -> OldMember:
    node = joiner.host.node
    settings = {**changed_settings_of(joiner), "ETCD_INITIAL_CLUSTER": node.setup.settings.get("ETCD_INITIAL_CLUSTER")}
    settings = {key: value for key, value in settings.items() if MASK not in (value or "")}
    old = _old_data(joiner.host)
    version = node.software.version
    return OldMember(
        joiner.host.name, old.member_id, old.cluster_id, version, node.data.path, node.data.wal_path, settings
    )


def _why_left_out(world: World, host: Host, restore: Restore, cluster_id: str, removed: Sequence[str]) -> str:
    """A host that was away when the restore began may hold a cluster that etcd_restore_confirm does not name."""
    data = host.node.data
    noted = host.node.record.restore
    if host.name in removed:
        return "This host was removed from the cluster, and stays out."
    if not host.seen:
        return (
            f"This host {host.absence}. Its old member cannot mix with the new cluster, but stop it if it comes back."
        )
    if would_mix(world, host):
        return f"This host has no static pod for etcd, and is left out. Run {JOIN} there later."
    # A host that has the record has passed the next check before. It could fail it now, because a package's empty
    # cluster no longer looks empty once it is stopped.
    if host.name == restore.founder or (noted and not noted.finished):
        return ""
    if data.disposable or data.cluster_id in ("", cluster_id, *restore.replaced_ids):
        return ""
    return f"This host holds the cluster {data.cluster_id}, and is left out of the restore."
