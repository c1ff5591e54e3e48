"""Cancelling an unfinished restore, in any of its phases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .....module_utils._base.urls import schemes_of
from .....module_utils._model.members.cluster import quorum
from .....module_utils._model.operations.apiserver import StartApiServer, StopApiServer
from .....module_utils._model.operations.member import StartMember
from .....module_utils._model.operations.restore import BringOldDataBack, DiscardStagedRestore, SetRestoredDataAside
from .....module_utils._model.record import OldMember, Record
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.recovery import can_regain_quorum, stopped_voters, unfinished_restore
from ...._analysis.hosts.setups import forces_new_cluster, why_it_cannot_start
from ...._analysis.hosts.world import Host, World
from ...._analysis.restore_advice import (
    has_lost_its_configuration,
    has_restores_token,
    has_set_aside,
    holders_of_old_data,
    missed_the_cancellation,
    new_members,
    to_cancel_restore,
    to_finish_restore,
    unseen_founder,
)
from ...clients import apiservers
from ...core.editing import editing
from ...core.guards import require_observable
from ...core.steps import Draft, Plan
from ...joiner.software import minors_ahead
from ...membership import repair
from .carry_over import next_serial
from .first_round import servers_of

_REVISION_GOES_BACK = (
    "The revision goes back to the old cluster's. Restart every client that has watched the new cluster, or it misses "
    "writes."
)


def cluster_has_data(world: World, cluster_id: str) -> bool:
    return any(host.node.data.cluster_id == cluster_id for host in world.seen)


def cancel_restore(world: World, placement: Placement, record: Record | None) -> Plan:
    require_observable(world)
    if not record or not record.restore:
        return _finish_cancelling(world, placement)
    draft = Draft(world, placement.cluster)
    _require_cancellable(world, record)
    if new_members(world.seen, record) or unseen_founder(world, record):
        for server in servers_of(draft, record.restore):
            stopping = StopApiServer(server.options.apiserver_config_file)
            draft.add("Stop the API server on {hosts}", [(server, [stopping])], on_apiserver=True)
        draft.warn(f"{world.options.group}: {_REVISION_GOES_BACK}")
    _bring_old_data_back(draft, record, world.seen)
    if draft.steps:
        return draft.plan(more=True)
    return resume_old_cluster(world, placement, "The restore is cancelled.")


def _finish_cancelling(world: World, placement: Placement) -> Plan:
    """An interrupted run may have cancelled it on some hosts only, and others may have been away."""
    missed = missed_the_cancellation(world, placement)
    if not missed:
        nothing = f"{world.options.group}: No restore is under way, so there is nothing to cancel."
        return Plan(warnings=() if world.taken else (nothing,))
    draft = Draft(world, placement.cluster, placement.record)
    record = max((host.node.record for host in missed), key=lambda one: one.serial)
    if placement.cluster.id in record.old_cluster_ids:
        if new_members(missed, record):
            _require_consent(world, record, [host.name for host in new_members(missed, record)], "")
            draft.warn(f"{world.options.group}: {_REVISION_GOES_BACK}")
        _bring_old_data_back(draft, record, missed)
    if draft.steps:
        return draft.plan(more=True)
    stopped = [placed.host for placed in stopped_voters(placement) if placed.host in missed]
    draft.add("Start etcd on {hosts}", [(host, [StartMember()]) for host in stopped if _may_start(host)])
    _start_servers(draft, placement, record)
    _note_cancelled(draft, missed)
    return draft.plan()


def _require_cancellable(world: World, record: Record) -> None:
    """The new cluster is given up only if the old one can start again."""
    holders = holders_of_old_data(world, record)
    finish = to_finish_restore(world, record)
    if record.old_cluster_ids and not holders:
        raise Refusal(
            f"{world.options.group}: The restore cannot be cancelled, as no reachable host has the old data. {finish}",
            code=RefusalCode.DATA_AT_RISK,
        )
    for host in holders:
        old = _old_member(record, host)
        version = host.node.software.version
        if old and _minors_ahead(host, old) not in (0, 1):
            raise Refusal(
                f"{host.name}: The restore has installed etcd {version}, which does not start on the old data of etcd "
                f"{old.version}. To cancel the restore, first install that version again. {finish}",
                code=RefusalCode.HOST_NOT_READY,
            )
    names = [host.name for host in new_members(world.seen, record)]
    founder = unseen_founder(world, record)
    if not names and founder:
        names = [founder]
    _require_consent(world, record, names, finish)


def _require_consent(world: World, record: Record, names: Sequence[str], finish: str) -> None:
    """Writes that the new cluster has taken on these hosts would be lost."""
    if names and not world.options.restore_allow_loss:
        exists = "exists" if new_members(world.seen, record) else "may run on this host, which cannot be seen"
        fixes = " ".join(filter(None, (finish, to_cancel_restore(world, record))))
        raise Refusal(
            f"{listed(names)}: The new cluster {exists}, and may have taken writes. {fixes}",
            code=RefusalCode.DATA_AT_RISK,
            consent="etcd_restore_allow_loss",
        )


def _warn_of_what_stays(draft: Draft, record: Record) -> None:
    world = draft.world
    for host in holders_of_old_data(world, record):
        old = _old_member(record, host)
        if old and _minors_ahead(host, old):
            draft.warn(
                f"{host.name}: The restore has installed etcd {host.node.software.version}, which stays. Its start "
                f"upgrades the old data from {old.version}."
            )
    unreadable = record.restore_start.unreadable if record.restore_start else {}
    for host in world.seen:
        if host.name in unreadable and not host.node.data.exists:
            path = unreadable[host.name]
            draft.warn(
                f"{host.name}: Its old data, whose log is unreadable, stays in {path}.aside-* or {path}/aside-*."
            )
        elif host.node.set_aside.exists and has_lost_its_configuration(host, record):
            draft.warn(
                f"{host.name}: Its old data stays in {host.node.set_aside.path}, because etcd's configuration is gone."
            )


def _minors_ahead(host: Host, old: OldMember) -> int:
    version = host.node.software.version
    return minors_ahead(version, old.version) if version and old.version else 0


def _bring_old_data_back(draft: Draft, record: Record, hosts: Sequence[Host]) -> None:
    """The new cluster is stopped everywhere before any old member gets its data."""
    new = [host for host in hosts if _has_new_member(host, record)]
    stopping = [(host, [SetRestoredDataAside(host.node.data.cluster_id)]) for host in new]
    draft.add("Stop the restored cluster on {hosts}, and set its data aside", stopping)
    work = []
    for host in hosts:
        if has_set_aside(host, record):
            old = _old_member(record, host)
            settings = old.settings if old else {}
            work.append((host, [editing(host, settings), BringOldDataBack(host.node.set_aside)]))
    draft.add("Bring the old data back on {hosts}", work)


def _has_new_member(host: Host, record: Record) -> bool:
    """Whether it has the new cluster's data, or the restore has begun to make it a member."""
    data = host.node.data
    setup = host.node.setup
    if new_members([host], record):
        return True
    is_blank = not data.exists or data.disposable
    may_have_started = data.exists or setup.enabled or setup.pid
    return bool(is_blank and has_restores_token(host, record) and may_have_started)


def _old_member(record: Record, host: Host) -> OldMember | None:
    return next((old for old in record.old_members if old.host == host.name), None)


def _may_start(host: Host) -> bool:
    return not why_it_cannot_start(host) and not forces_new_cluster(host)


def resume_old_cluster(world: World, placement: Placement, why: str) -> Plan:
    """The old cluster gets its record back, and the members and API servers that the restore stopped are started."""
    noted = unfinished_restore(world, placement)
    earlier = (noted and noted.replaced) or Record(placement.cluster.id)
    draft = Draft(world, placement.cluster, replace(earlier, serial=next_serial(world)))
    draft.warn(f"{world.options.group}: {why}")
    voters = len(draft.cluster.voters)
    if can_regain_quorum(placement) and voters >= quorum(voters + draft.cluster.unlisted):
        repair.revive(draft, placement)
    else:
        # They may not be enough for a quorum, so nothing waits for one.
        hosts = (placed.host for placed in stopped_voters(placement))
        startable = [host for host in hosts if _may_start(host)]
        draft.add("Start etcd on {hosts}", [(host, [StartMember()]) for host in startable])
    if noted:
        _warn_of_what_stays(draft, noted)
        _start_servers(draft, placement, noted)
    _note_cancelled(draft, world.seen)
    return draft.plan()


def _start_servers(draft: Draft, placement: Placement, record: Record) -> None:
    """Start the API servers that the restore stopped. One that it has moved to another scheme is moved back."""
    if not record.restore:
        return
    schemes = schemes_of(draft.cluster.endpoints)
    for server in servers_of(draft, record.restore):
        if not server.apiserver.kept_stopped:
            continue
        if schemes and not schemes & schemes_of(server.apiserver.endpoints):
            apiservers.follow(draft, placement, [server], stopped=True)
        # Without quorum it cannot get ready, so nothing waits for that.
        wait = server.options.apiserver_timeout if draft.cluster.quorum == "yes" else 0
        starting = StartApiServer(server.options.apiserver_config_file, wait)
        draft.add("Start the API server on {hosts}", [(server, [starting])], on_apiserver=True)


def _note_cancelled(draft: Draft, hosts: Sequence[Host]) -> None:
    work = [(host, [DiscardStagedRestore(), *draft.recording(host)]) for host in hosts]
    draft.add("Note on {hosts} that the restore is cancelled", work)
