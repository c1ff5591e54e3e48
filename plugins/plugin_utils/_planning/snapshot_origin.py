"""Telling the operator whose snapshot a restore uses, and what its clients will find changed."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils._base.urls import valid_urls
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.controller import IssueCertificates
from ...module_utils._model.tls_files import CA_KEYS
from .._analysis import pki
from .._analysis.advice import command
from .._analysis.placement import Placement
from .._analysis.wording import duration, listed
from .._analysis.world import World
from .backup_choice import doubts
from .control_plane_files import where_the_files_are
from .newcomer import Newcomer
from .newcomer_template import CLIENT_URLS
from .steps import Draft


def origin(world: World, placement: Placement) -> str:
    """A few sentences, or none where there is no snapshot."""
    snapshot = world.snapshot
    if not snapshot.path:
        return ""
    whose = f"the cluster {snapshot.cluster_id}" if snapshot.cluster_id else "a cluster"
    members = f" with {listed(sorted(member.label for member in snapshot.members))}" if snapshot.members else ""
    when = "was taken" if snapshot.cluster_id else "its file was last changed"
    which = f"The backup {snapshot.backup.name}" if snapshot.backup else "The snapshot"
    told = f"{which} is of {whose}{members}, and {when} {duration(world.now - snapshot.taken)} ago."
    told = " ".join((told, *doubts(world, snapshot)))
    return f"{told} That is NOT the cluster that these hosts hold." if _is_foreign(world, placement) else told


def say_what_changes(draft: Draft, placement: Placement, founder: Newcomer, operations: Sequence[Operation]) -> None:
    world, group = draft.world, draft.world.options.group
    if world.snapshot.path:
        draft.warn(f"{group}: {origin(world, placement)}")
    sentences = where_the_files_are(world, world.snapshot.backup)
    if sentences:
        draft.warn(f"{group}: {' '.join(sentences)}")
    before = (url for member in placement.cluster.members or world.snapshot.members for url in member.client_urls)
    old, new = ({url.scheme for url in valid_urls(urls)} for urls in (before, founder.urls(CLIENT_URLS)))
    if old and old != new and not placement.record.tls_move:
        draft.warn(
            f"{group}: The restored cluster serves {listed(sorted(new))}, the old one served {listed(sorted(old))}. "
            "Its clients need new endpoints. etcd_tls decides this."
        )
    if gets_new_ca(world, operations):
        draft.warn(
            f"{group}: The restored cluster gets a new CA, so no old client certificate works. Give the old CA in "
            f"etcd_ca_cert and etcd_ca_key, or give the clients the files of {command('export', world)} afterwards."
        )
    elif _lacks_the_backups_ca(world, founder, operations):
        draft.warn(
            f"{group}: The restored cluster does not have the CA that it had when the backup was taken. Client "
            f"certificates of that time do not work, and {command('export', world)} gives new ones."
        )


def gets_new_ca(world: World, operations: Sequence[Operation]) -> bool:
    return any(pki.read_all(ca) == pki.read_all(world.fresh_ca) for ca in _signing_cas(operations))


def _signing_cas(operations: Sequence[Operation]) -> list[str]:
    issuing = (operation for operation in operations if isinstance(operation, IssueCertificates))
    return [request.ca for operation in issuing for request in operation.requests]


def _lacks_the_backups_ca(world: World, founder: Newcomer, operations: Sequence[Operation]) -> bool:
    backup, pems = world.snapshot.backup, founder.host.node.certificates.pems
    bundles = (*_signing_cas(operations), world.options.ca_cert, pems.get(founder.values.get(CA_KEYS[0], ""), ""))
    known = {ca.fingerprint for bundle in bundles for ca in pki.read_all(bundle)}
    return bool(backup and backup.cas and known and not known & set(backup.cas))


def _is_foreign(world: World, placement: Placement) -> bool:
    snapshot, cluster = world.snapshot, placement.cluster
    if not cluster.id or snapshot.cluster_id:
        return bool(cluster.id) and snapshot.cluster_id != cluster.id
    known = {entry.id for entry in cluster.members} | {removal.id for removal in placement.record.removals}
    known |= {host.node.data.member_id for host in world.seen}
    return bool(snapshot.members) and not known & {member.id for member in snapshot.members}
