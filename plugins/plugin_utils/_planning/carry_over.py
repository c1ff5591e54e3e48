"""What a restore carries over from the cluster that it replaces. It changes the data and nothing else.

All of that is decided here. `restore_differences.py` tells the operator of what cannot be carried over.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...module_utils._base.masking import MASK
from ...module_utils._base.urls import schemes_of, valid_urls
from ...module_utils._model.backups import BACKUP_SOURCE, REVISION_MARGIN, Backup
from ...module_utils._model.cluster import Member
from ...module_utils._model.compaction import HOURLY
from ...module_utils._model.listeners import listening_urls, open_plain_urls
from ...module_utils._model.node import Data
from ...module_utils._model.record import OldMember, Record, Removal, Restore, RestoreStart
from ...module_utils._model.versions import minor
from .._analysis.histories import known_backups
from .._analysis.identity import PEER_URLS, configured_urls, founder_ids
from .._analysis.kubeadm import JOIN, would_mix
from .._analysis.options import Options, variable_of
from .._analysis.placement import Placement
from .._analysis.recovery import unfinished_restore
from .._analysis.refusal import Refusal, RefusalCode
from .._analysis.wording import listed
from .._analysis.world import Host, World
from .backup_search import has_given_repository
from .newcomer import URL_KEYS, Newcomer, is_prepared, newcomer
from .newcomer_software import coming_version, oldest_version
from .newcomer_template import Template, fresh_template, template_of
from .survivor import SURVIVOR

# The snapshot's cluster may be gone, also where another one stands on its hosts. Its revision is taken to have grown by
# this many each second.
REVISIONS_PER_SECOND = 10_000
# Beside the source and the confirmation, these options say which restore is meant.
_REPEATED = (
    *("restore_allow_loss", "restore_allow_no_auth", "allow_v2_loss", "backup_dir", "leave_kubeadm"),
    *("tls", "install", "version", "archive", "archive_checksum", "apiserver_switch_cluster"),
    *("tls_names", "cert_days", "backup_schedule", "backup_keep"),
)


@dataclass(frozen=True)
class RestoredCluster:
    """The cluster as the restore will create it."""

    record: Record
    template: Template
    founder: Newcomer
    # The founder's.
    member_id: str
    # All hosts that take part, the founder among them.
    newcomers: tuple[Newcomer, ...]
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

    host = next(host for host in world.seen if host.name == restore.founder)
    stays_local = _stays_on_loopback(world, host, old_hosts, removed)
    template = _template(world, placement, host, restore, [host.name] if stays_local else old_hosts)
    founder = _on_loopback(newcomer(host, template)) if stays_local else newcomer(host, template)
    _require_no_new_plain_port(world, founder, old_hosts)
    member_id, cluster_id = founder_ids(founder.urls(PEER_URLS), restore.token)

    reasons = {other.name: _why_left_out(world, other, restore, cluster_id, removed) for other in world.hosts}
    newcomers = [founder if one is host else newcomer(one, template) for one in world.hosts if not reasons[one.name]]
    record = _noted_record(world, cluster_id, restore)
    if not record:
        members = tuple(_old_member(joiner) for joiner in newcomers if joiner.host.name in old_hosts)
        unreadable = {one.host.name: one.host.node.data.path for one in newcomers if has_unreadable_data(one.host)}
        uses_repository = restore.source.startswith(BACKUP_SOURCE) or bool(world.options.backup_schedule)
        start = RestoreStart(
            revision=_first_revision(world, placement),
            members=begun.members if begun else members,
            variables=_variables(world, restore),
            needs_repository=has_given_repository(world) and uses_repository,
            earlier_tries=earlier.new_cluster_ids if earlier else (),
            unreadable=begun.unreadable if begun else unreadable,
        )
        record = replace(
            carried, cluster_id=cluster_id, serial=next_serial(world), restore=restore, restore_start=start
        )
    left_out = {name: reason for name, reason in reasons.items() if reason}
    return RestoredCluster(record, template, founder, member_id, tuple(newcomers), left_out)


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
    )


def removed_hosts(world: World, placement: Placement) -> list[str]:
    """Those that stay out of the restored cluster."""
    carried = replace(placement, record=carried_record(world, placement))
    return [host.name for host in world.hosts if carried.removal_of(host)]


def next_serial(world: World) -> int:
    return 1 + max(host.node.record.serial for host in world.seen)


def seen_revision(world: World, placement: Placement) -> int:
    """That of the cluster which is replaced, or 0 where no member and no database shows it."""
    databases = (host.node.backups.database.revision for host in world.seen if not host.node.data.disposable)
    return max((*databases, *(member.revision for member in placement.cluster.members)), default=0)


def had_authentication(world: World) -> bool:
    """By the members' databases or, with none left, by the backups that are newer than the snapshot."""
    databases = [host.node.backups.database for host in world.seen if not host.node.data.disposable]
    if any(database.marks for database in databases):
        return any(database.auth_enabled for database in databases)
    snapshot = world.snapshot
    newer = (one for one in _listed_backups(world) if one.cluster_id == snapshot.cluster_id)
    return any(backup.auth_enabled for backup in newer if backup.taken > snapshot.taken)


def has_same_accounts(world: World) -> bool:
    accounts = {host.node.backups.database.accounts for host in world.seen} - {""}
    return accounts == {world.snapshot.accounts}


def has_unreadable_data(host: Host) -> bool:
    data = host.node.data
    return data.exists and not data.disposable and not data.cluster_id


def changed_settings_of(joiner: Newcomer) -> dict[str, str | None]:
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
    """The one that an interrupted run has written."""
    records = (host.node.record for host in world.seen)
    return next((one for one in records if (one.cluster_id, one.restore) == (cluster_id, restore)), None)


def _holds_replaced_member(host: Host, restore: Restore) -> bool:
    data = _old_data(host)
    return data.cluster_id in restore.replaces.split(",") and not data.disposable


def _old_data(host: Host) -> Data:
    """An earlier release may have set it aside, and has not noted whose it was."""
    return host.node.data if host.node.data.exists else host.node.set_aside


def _old_member(joiner: Newcomer) -> OldMember:
    node = joiner.host.node
    settings = {**changed_settings_of(joiner), "ETCD_INITIAL_CLUSTER": node.setup.settings.get("ETCD_INITIAL_CLUSTER")}
    settings = {key: value for key, value in settings.items() if MASK not in (value or "")}
    old, version = _old_data(joiner.host), node.software.version
    return OldMember(
        joiner.host.name, old.member_id, old.cluster_id, version, node.data.path, node.data.wal_path, settings
    )


def _why_left_out(world: World, host: Host, restore: Restore, cluster_id: str, removed: Sequence[str]) -> str:
    """A host that was away when the restore began may hold a cluster that etcd_restore_confirm does not name."""
    data, noted = host.node.data, host.node.record.restore
    if host.name in removed:
        return "This host was removed from the cluster, and stays out."
    if not host.seen:
        return (
            f"This host {host.absence}. Its old member cannot mix with the new cluster, but stop it if it comes back."
        )
    if would_mix(world, host):
        return f"This host has no static pod for etcd, and is left out. Run {JOIN} there later."
    # One with the record has been through this check. A package's empty cluster cannot be told once it is stopped.
    if host.name == restore.founder or (noted and not noted.finished):
        return ""
    if data.disposable or data.cluster_id in ("", cluster_id, *restore.replaces.split(",")):
        return ""
    return f"This host holds the cluster {data.cluster_id}, and is left out of the restore."


def _template(
    world: World, placement: Placement, founder: Host, restore: Restore, old_hosts: Sequence[str]
) -> Template:
    """The old members' configuration where one is left and etcd_tls agrees with it, with the new token."""

    def rank(host: Host) -> tuple[bool, ...]:
        return host.name not in old_hosts, not is_prepared(host), host is not founder

    def is_model(host: Host) -> bool:
        if is_prepared(host):
            return True
        return host.name in old_hosts and not _would_drop_tls(world, host)

    removed = removed_hosts(world, placement)
    hosts = (host for host in world.seen if host.name not in removed and host.node.setup.exists)
    models = sorted(filter(is_model, hosts), key=rank)
    replaced = placement.cluster.members if placement.cluster.id in restore.replaces.split(",") else ()
    template = _with_old_schemes(founder, (*replaced, *world.snapshot.members))
    if models:
        old, tls = template_of(models[0], None, "", models[1:]), world.options.tls
        if tls == "auto" or ("https://" in old.settings[PEER_URLS]) == (tls != "disabled"):
            template = old
    settings = {**template.settings, "ETCD_INITIAL_CLUSTER_TOKEN": restore.token}
    version = founder.node.software.version if restore.source == SURVIVOR else _version(world, founder)
    return replace(template, settings=settings, version=version, returning=tuple(old_hosts))


def _version(world: World, founder: Host) -> str:
    """The etcd that the founder's must fit. One that has none gets the other hosts', if that reads the snapshot."""
    needed, present = world.snapshot.version, oldest_version(world.seen)
    if needed and present and not coming_version(founder) and 0 <= minor(present)[1] - minor(needed)[1] <= 1:
        return present
    return needed or present


def _with_old_schemes(founder: Host, members: Sequence[Member]) -> Template:
    """A new cluster's configuration, without TLS for the clients or the peers if the old cluster had none for them."""
    template = fresh_template(founder, "", coming_version(founder))
    clients = schemes_of(url for member in members for url in member.client_urls)
    peers = schemes_of(url for member in members for url in member.peer_urls) or clients
    if founder.options.tls != "auto":
        return template
    settings = {}
    for key, value in template.settings.items():
        is_plain = (peers if "PEER" in key else clients) == {"http"}
        if not is_plain or key in ("ETCD_INITIAL_CLUSTER_TOKEN", *HOURLY):
            settings[key] = value
        elif key in URL_KEYS:
            settings[key] = value.replace("https://", "http://")
    return replace(template, settings=settings)


def _stays_on_loopback(world: World, host: Host, old_hosts: Sequence[str], removed: Sequence[str]) -> bool:
    """The only member of a cluster at localhost must not be opened to the network."""
    others = [other for other in world.hosts if other is not host and other.name not in removed]
    if others or host.options.address or not host.node.setup.unit_file or not _is_on_loopback(host):
        return False
    if _would_drop_tls(world, host):
        return False
    urls = valid_urls(url for member in world.snapshot.members for url in member.peer_urls or member.client_urls)
    return host.name in old_hosts or (bool(urls) and all(url.is_loopback for url in urls))


def _require_no_new_plain_port(world: World, founder: Newcomer, old_hosts: Sequence[str]) -> None:
    """A cluster that only its own host could reach must not come back open to the network."""
    opened = open_plain_urls(founder.values)
    if not opened or world.options.tls == "disabled":
        return
    setup = founder.host.node.setup
    if open_plain_urls(setup.settings):
        return
    urls = valid_urls(url for member in world.snapshot.members for url in member.client_urls)
    was_local = bool(urls) and all(url.is_loopback for url in urls)
    if founder.host.name in old_hosts and setup.exists:
        was_local = all(url.is_loopback for url in valid_urls(listening_urls(setup.settings)))
    if was_local:
        raise Refusal(
            f"{founder.host.name}: The old cluster served plain HTTP on its own host alone. The restored one would "
            f"serve it at {listed(opened)}, where anybody on the network could read and write all keys. Set "
            "etcd_tls=generate to give it TLS, or accept plain HTTP with etcd_tls=disabled.",
            code=RefusalCode.ACCESS_AT_RISK,
            consent="etcd_tls",
        )


def _is_on_loopback(host: Host) -> bool:
    return all(url.is_loopback for url in configured_urls(host, PEER_URLS))


def _would_drop_tls(world: World, host: Host) -> bool:
    """An etcd on localhost that nobody has configured is no model for a cluster that had TLS."""
    had_tls = "https" in schemes_of(url for member in world.snapshot.members for url in member.client_urls)
    return had_tls and _is_on_loopback(host) and not host.node.setup.settings.get("ETCD_CERT_FILE")


def _on_loopback(founder: Newcomer) -> Newcomer:
    own = founder.host.node.setup.settings
    urls = {key: own.get(key) or f"http://localhost:{2380 if 'PEER' in key else 2379}" for key in URL_KEYS}
    given = {key: value for key, value in founder.host.options.settings.items() if key in URL_KEYS}
    return replace(founder, settings={**founder.settings, **urls, **given})


def _first_revision(world: World, placement: Placement) -> int:
    """A watcher that is ahead of the restored cluster would get no error, and would miss writes."""
    records = (host.node.record.restore_start for host in world.seen)
    highest = max(
        seen_revision(world, placement),
        world.snapshot.revision,
        *(start.revision for start in records if start),
        *(backup.revision for backup in _listed_backups(world)),
    )
    age = max(world.now - (world.snapshot.taken or world.now), 0)
    return highest + REVISION_MARGIN + int(age * REVISIONS_PER_SECOND)


def _listed_backups(world: World) -> list[Backup]:
    return [*known_backups(world), *(backup for listing in world.listings.values() for backup in listing.backups)]


def _variables(world: World, restore: Restore) -> dict[str, str]:
    """A value that differs between hosts comes from the inventory, and an extra variable would override it."""
    snapshot = world.snapshot
    if restore.source == SURVIVOR:
        variables = {"etcd_restore_survivor": world.options.restore_survivor}
    elif snapshot.backup:
        variables = {"etcd_restore_backup": snapshot.backup.name}
    else:
        variables = {"etcd_restore_from": snapshot.path}
    variables["etcd_restore_confirm"] = restore.replaces
    for name in _REPEATED:
        value, *others = {getattr(host.options, name) for host in world.seen}
        # A URL's query may hold a signature, and every user of a host can read the record.
        if not others and value != getattr(Options, name) and "?" not in str(value):
            variables[variable_of(name)] = _as_typed(value)
    return variables


def _as_typed(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return "true" if value is True else str(value)
