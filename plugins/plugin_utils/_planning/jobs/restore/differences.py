"""Telling the operator whose snapshot a restore uses, and everything that will differ afterwards."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .....module_utils._base.urls import schemes_of, valid_urls
from .....module_utils._model.accounts import LOSES_AUTHENTICATION
from .....module_utils._model.backups.backups import NONE
from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.controller import IssueCertificates
from .....module_utils._model.releases import raises_revision
from .....module_utils._model.settings.compaction import RETENTION, compacts
from .....module_utils._model.settings.tls_files import trusted_ca_file
from .....module_utils._model.versions import matches, parse_version
from ...._analysis.advice.advice import command
from ...._analysis.core import pki
from ...._analysis.core.steps_taken import StepKind, was_taken
from ...._analysis.core.wording import counted, duration, listed
from ...._analysis.hosts.identity import CLIENT_URLS
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import World
from ...certificates import certificates
from ...clients.control_plane_files import where_the_files_are
from ...core.steps import Draft
from ...joiner.joiner import URL_KEYS, Joiner
from ...joiner.software import coming_version
from .carry_over import RestoredCluster, changed_settings_of, had_authentication, has_same_accounts, has_unreadable_data
from .revision import seen_revision
from .rolling_forward import what_is_rolled_forward
from .survivor import survivor_on
from .survivor_copy import report_of

# A restore always writes these settings. One that was unset is not listed as changed: it keeps its default, or the
# operator is told of the new address.
_SPELLED_OUT = ("ETCD_NAME", "ETCD_DATA_DIR", *URL_KEYS)


def differences(world: World, placement: Placement, restored: RestoredCluster) -> list[str]:
    """Each line begins with the group, or with the host that it is about."""
    of_survivor = []
    if not world.snapshot.path:
        of_survivor = report_of(world, survivor_on(world, placement, restored.founder.host.name))
    of_group = (
        *_of_data(world, placement, restored),
        *_of_revision(world, placement, restored),
        *_of_scheme(world, placement, restored),
        *_of_ca(world, placement, restored),
        *_of_authentication(world),
        *_of_schedule(world),
        *_of_compaction(restored),
        *where_the_files_are(world),
    )
    return [
        *of_survivor,
        *(f"{world.options.group}: {sentence}" for sentence in of_group),
        *_of_members(placement, restored),
        *(f"{one.host.name}: {sentence}" for one in restored.joiners for sentence in _of_host(placement, one)),
    ]


def gets_new_ca(world: World, operations: Sequence[Operation]) -> bool:
    return any(pki.read_all(ca) == pki.read_all(world.fresh_ca) for ca in _signing_cas(operations))


def _of_data(world: World, placement: Placement, restored: RestoredCluster) -> Iterator[str]:
    snapshot = world.snapshot
    if not snapshot.path:
        return
    whose = f"the cluster {snapshot.cluster_id}" if snapshot.cluster_id else "a cluster"
    members = f" with {listed(sorted(member.label for member in snapshot.members))}" if snapshot.members else ""
    when = "was taken" if snapshot.cluster_id else "its file was last changed"
    which = f"The backup {snapshot.backup.name}" if snapshot.backup else "The snapshot"
    yield f"{which} is of {whose}{members}, and {when} {duration(world.now - snapshot.taken)} ago."
    if _is_foreign(world, placement):
        yield "That is NOT the cluster that these hosts hold."
    yield from snapshot.doubts
    keys = snapshot.backup.keys if snapshot.backup else None
    counting = "" if keys is None else f" and {counted(keys, 'key')}"
    if world.options.restore_revision:
        yield what_is_rolled_forward(world, restored.founder.host.name)
    else:
        yield f"It has the revision {snapshot.revision}{counting}. Later writes are not in the restored cluster."
    if any(host.node.v2_keys for host in world.seen):
        yield "The keys in etcd's v2 store are lost."


def _of_revision(world: World, placement: Placement, restored: RestoredCluster) -> Iterator[str]:
    version = coming_version(restored.founder.host)
    seen = seen_revision(world, placement)
    restart = "Restart every client that watches, such as Kubernetes' controllers and kubelets, or it misses writes."
    is_known = len(parse_version(version)) == 3
    if is_known and not raises_revision(version):
        yield (
            f"The cluster gets a new ID. etcd {version} cannot raise the revision, which needs 3.4.27 or 3.5.10, so it "
            f"is the snapshot's. {restart}"
        )
        return
    begins = f"The cluster gets a new ID, and begins at the revision {restored.revision}"
    if seen:
        yield f"{begins}, above today's {seen}. Watchers get an error, and must list their keys again."
        if seen < world.snapshot.revision or (_is_foreign(world, placement) and not placement.record.restore):
            yield "The last revision of the snapshot's cluster cannot be seen. If it was higher, restart every client."
    else:
        yield f"{begins}. The old cluster's revision cannot be seen. If it was higher, restart every client."
    if not is_known:
        yield f"If the etcd that is installed is older than 3.4.27 or 3.5.10, it cannot raise the revision. {restart}"


def _of_scheme(world: World, placement: Placement, restored: RestoredCluster) -> Iterator[str]:
    members = placement.cluster.members or world.snapshot.members
    old = schemes_of(url for member in members for url in member.client_urls)
    new = schemes_of(restored.founder.urls(CLIENT_URLS))
    if old and old != new and not restored.record.tls_move:
        yield (
            f"The restored cluster serves {listed(sorted(new))}, the old one served {listed(sorted(old))}. "
            "Its clients need new endpoints. etcd_tls decides this."
        )
    if not placement.cluster.id:
        urls = (url for joiner in restored.joiners for url in joiner.urls(CLIENT_URLS))
        yield f"Clients reach the restored cluster at {listed(urls)}."


def _of_ca(world: World, placement: Placement, restored: RestoredCluster) -> Iterator[str]:
    founder = restored.founder
    backup = world.snapshot.backup
    carried = replace(placement, record=restored.record)
    work = certificates.plan_certificates(
        Draft(world, placement.cluster), carried, restored.joiners, restored.template, ()
    )
    operations = work[founder.host.name]
    if not gets_new_ca(world, operations):
        if _lacks_the_backups_ca(world, founder, operations):
            yield (
                "The restored cluster does not have the CA that it had when the backup was taken. Client certificates "
                f"of that time do not work, and {command('export', world)} gives new ones."
            )
    elif backup and backup.ca_keys and not was_taken(world.taken, StepKind.BRING_BACK_CA, founder.host.name):
        yield "The restored cluster gets the CA that is in the backup, unless that has expired."
    else:
        yield (
            "The restored cluster gets a new CA, so no old client certificate works. Give the old CA in etcd_ca_cert "
            f"and etcd_ca_key, or give the clients the files of {command('export', world)} afterwards."
        )


def _of_authentication(world: World) -> Iterator[str]:
    snapshot = world.snapshot
    was_on = had_authentication(world)
    if not snapshot.path:
        return
    if snapshot.auth_enabled is None:
        yield "Users, passwords and authentication go back to the backup's, which is checked before anything stops."
    elif was_on and not snapshot.auth_enabled and world.options.restore_allow_no_auth:
        yield f"Authentication is OFF afterwards, as in the snapshot. Turn it on again with {command('access', world)}."
    elif was_on and not snapshot.auth_enabled:
        yield LOSES_AUTHENTICATION
    elif snapshot.auth_enabled and not (was_on and has_same_accounts(world)):
        yield (
            "Authentication is on afterwards, with the snapshot's users, roles and passwords. etcd_auth_password must "
            "be the password from when the snapshot was taken."
        )


def _of_schedule(world: World) -> Iterator[str]:
    schedules = (host.node.backups.schedule for host in world.seen)
    has_one = any(schedule and schedule.calendar for schedule in schedules)
    if has_one and world.options.backup_schedule == NONE:
        yield "The backup schedule is removed."
    elif not has_one and not world.options.backup_schedule and world.snapshot.backup:
        yield "These hosts have no backup schedule. To give the restored cluster one, set etcd_backup_schedule."


def _of_compaction(restored: RestoredCluster) -> Iterator[str]:
    founder = restored.founder
    if founder.has_no_model and compacts(founder.values) and RETENTION not in founder.host.options.settings:
        yield (
            "No old member's settings are left, so the cluster gets those of a new one. It compacts its history, with "
            f"{RETENTION}={founder.values[RETENTION]}. etcd_settings can change that."
        )


def _of_members(placement: Placement, restored: RestoredCluster) -> Iterator[str]:
    for name, reason in restored.left_out.items():
        yield f"{name}: {reason}"
    for member in placement.cluster.members:
        if not placement.place_of(member):
            yield f"{member.label}: This member has no host in the group, and is no member afterwards."
        elif any(removal.id == member.id for removal in placement.record.removals):
            yield f"{placement.where(member)}: Its unfinished removal is dropped, and it is a member afterwards."


def _of_host(placement: Placement, joiner: Joiner) -> Iterator[str]:
    host = joiner.host
    member = next((place.member for place in placement.places if place.host.name == host.name), None)
    urls = joiner.urls(CLIENT_URLS)
    if placement.cluster.members and not member:
        yield "This host is no member now, and is one afterwards."
    elif member and member.client_urls and set(valid_urls(member.client_urls)) != set(valid_urls(urls)):
        yield f"Clients reach it at {listed(urls)} afterwards, and no longer at {listed(member.client_urls)}."
    if has_unreadable_data(host):
        yield f"Its data in {host.node.data.path} is set aside. The log there is unreadable, and names no cluster."
    present = host.node.software.version
    coming = coming_version(host)
    if present and not matches(present, coming):
        yield f"It has etcd {present}, and gets {coming}, as etcd_version asks."
    if not member or not host.node.setup.exists:
        return
    changed = [
        key
        for key, value in changed_settings_of(joiner).items()
        if key != "ETCD_INITIAL_CLUSTER_TOKEN" and (value or key not in _SPELLED_OUT)
    ]
    if changed:
        yield f"These settings change: {listed(sorted(changed))}."
    if host.node.trial:
        yield f"An interrupted run was trying {host.node.trial.change} here. That can no longer be rolled back."


def _signing_cas(operations: Sequence[Operation]) -> list[str]:
    issuing = (operation for operation in operations if isinstance(operation, IssueCertificates))
    return [request.ca for operation in issuing for request in operation.requests]


def _lacks_the_backups_ca(world: World, founder: Joiner, operations: Sequence[Operation]) -> bool:
    backup = world.snapshot.backup
    if not backup or not backup.cas:
        return False
    on_host = founder.host.node.certificates.pems.get(trusted_ca_file(founder.values), "")
    bundles = (*_signing_cas(operations), world.options.ca_cert, on_host)
    known = {ca.fingerprint for bundle in bundles for ca in pki.read_all(bundle)}
    return bool(known) and not known & set(backup.cas)


def _is_foreign(world: World, placement: Placement) -> bool:
    """Whether the snapshot is of another cluster than the one that the hosts hold."""
    snapshot = world.snapshot
    cluster = placement.cluster
    if not cluster.id:
        return False
    if snapshot.cluster_id:
        return snapshot.cluster_id != cluster.id
    # The file does not name its cluster, so its members are compared.
    known = {entry.id for entry in cluster.members} | {removal.id for removal in placement.record.removals}
    known |= {host.node.data.member_id for host in world.seen}
    return bool(snapshot.members) and not known & {member.id for member in snapshot.members}
