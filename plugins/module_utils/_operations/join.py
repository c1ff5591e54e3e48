"""Making a host a member: preparing it, creating a cluster, and joining one."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.files import write_file
from .._base.outcome import Outcome, did
from .._base.progress import measuring
from .._etcd_api.health.survey import survey
from .._etcd_api.membership import membership
from .._etcd_api.membership.promotion import promote
from .._member.config.edit import apply_edits, plan_edits
from .._member.data.datadir import (
    default_place,
    find_data,
    folders_of,
    make_folder,
    read_data,
    require_space,
    set_aside,
    size_of,
)
from .._member.host.software import read_software
from .._member.install import sandbox, unit
from .._member.observe import is_package_cluster
from .._member.service.service import StartWatch, is_stuck_after_snapshot
from .._member.service.start_stop import set_starts_at_boot, start_etcd, stop_before_moving_data, stop_etcd
from .._model.connection import Connection
from .._model.members.cluster import Cluster, Member
from .._model.members.joining import joiner_settings
from .._model.node import Data
from .._model.operations.join import CreateCluster, JoinCluster, PrepareJoiner, SetStaleDataAside
from .._model.operations.member import Configure, EditManifest
from .._model.releases import DEFAULT_RELEASE
from .._model.settings.corruption_checks import checks_for
from .._model.settings.own_settings import LOG_KEYS, paths_in
from .._model.setup import Setup
from .member import configure, edit_manifest
from .step.context import Context
from .step.table import handles


@handles(SetStaleDataAside)
def set_stale_data_aside(context: Context, operation: SetStaleDataAside) -> Outcome:
    setup = context.local.setup()
    data = find_data(setup, context.local.data_dir)
    must_be_kept = data.exists and not data.disposable
    if must_be_kept and (data.path, data.cluster_id) != (operation.path, operation.cluster_id):
        raise QuorateError(f"The data in {data.path} has changed since this run looked at it. Run again.")
    if must_be_kept and operation.disposable:
        own = context.local.connection(setup)
        if not (setup.pid and is_package_cluster(setup, survey(own), own)):
            raise QuorateError(f"The etcd in {data.path} has been used since this run looked at it. Run again.")
    stop_before_moving_data(setup)
    # A service that fails over and over may have made its empty database only now.
    if not data.exists:
        latest = find_data(setup, context.local.data_dir)
        if latest.disposable:
            data = latest
    return set_aside(data) if data.exists else Outcome(changed=bool(setup.pid))


@handles(PrepareJoiner)
def prepare_joiner(context: Context, operation: PrepareJoiner) -> Outcome:
    local = context.local
    setup = local.setup()
    if operation.adds_corruption_checks:
        # In check mode nothing has been installed yet.
        version = read_software(setup).version or DEFAULT_RELEASE
        checks = checks_for(version, {**setup.settings, **operation.settings})
        operation = replace(operation, settings={**operation.settings, **checks})
    if context.check_mode and setup.static_pod:
        return edit_manifest(context, EditManifest(operation.settings))
    if context.check_mode:
        return configure(context, Configure(operation.settings, operation.config_file))
    settings = {"ETCD_DATA_DIR": default_place(setup), **operation.settings}
    path, wal_path = folders_of(setup, {key: value for key, value in {**setup.settings, **settings}.items() if value})
    require_space(path, operation.database_size, "etcd's data")
    edits = plan_edits(setup, settings)
    apply_edits(setup, edits)
    for folder in filter(None, (path, _folder_for_the_log(wal_path), wal_path)):
        make_folder(folder, setup.user)
    logs = [path for key in LOG_KEYS for path in paths_in(settings.get(key) or "")]
    for log in logs:
        if not os.path.exists(os.path.dirname(log)):
            make_folder(os.path.dirname(log), setup.user)
        if not os.path.exists(log):
            write_file(log, "", mode=0o640, owner=setup.user)
    if setup.unit_file:
        sandbox.confine(setup, [path, *map(os.path.dirname, (wal_path.rstrip("/"), *logs))])
        unit.allow_slow_start(setup.service)
    if not setup.enabled:
        set_starts_at_boot(setup, True)
    return Outcome(bool(edits) or not setup.enabled, diffs=tuple(edit.diff() for edit in edits))


def _folder_for_the_log(wal_path: str) -> str:
    """Return the parent of ETCD_WAL_DIR, in which etcd first builds its log. Return "" if it holds other files."""
    above, name = os.path.split(wal_path.rstrip("/"))
    in_use = os.path.isdir(above) and set(os.listdir(above)) - {name, "lost+found"}
    return "" if in_use else above


@handles(CreateCluster)
def create_cluster(context: Context, operation: CreateCluster) -> Outcome:
    setup = context.local.setup()
    _require_own_or_no_data(setup, "")
    _write_settings(setup, {"ETCD_INITIAL_CLUSTER_STATE": "new"})
    watch = StartWatch(setup)
    try:
        start_etcd(setup)
        membership.wait_caught_up(
            context.connection(setup, starting=True),
            member_id=operation.member_id,
            cluster_id=context.cluster_id,
            wait=context.wait,
            alive=watch,
        )
    except QuorateError as error:
        cause = watch.explain(error)
        stop_etcd(setup)
        raise QuorateError(f"The first member did not start. {cause} Fix this and run again.") from None
    finally:
        _write_settings(context.local.setup(), {"ETCD_INITIAL_CLUSTER_STATE": "existing"})
    return did(f"Created the cluster {context.cluster_id}.")


@handles(JoinCluster)
def join_cluster(context: Context, operation: JoinCluster) -> Outcome:
    setup = context.local.setup()
    connection = replace(context.connection(setup), endpoints=context.endpoints)
    data = _require_own_or_no_data(setup, context.cluster_id)
    cluster, member, dummy = membership.register(
        connection,
        name=operation.name,
        peer_urls=operation.peer_urls,
        learner=operation.learner,
        cluster_id=context.cluster_id,
        wait=context.wait,
        allow_downtime=operation.allow_downtime,
    )
    watch = StartWatch(setup)
    started = time.time()
    try:
        _start(setup, cluster, member, operation.name, data)
        is_restored_learner = operation.in_restore and member.is_learner
        if is_restored_learner and not setup.static_pod and is_stuck_after_snapshot(setup, started):
            stop_etcd(setup)
            start_etcd(setup)
        size = max(other.db_size for other in cluster.members)
        with measuring("The new member has received", lambda: size_of(f"{data.path}/member/snap"), size):
            outcome = _become_voter(context, connection, member, watch, data)
    except (QuorateError, OSError) as error:
        cause = watch.explain(error)
        raise QuorateError(
            f"{operation.name} did not join. {cause} {_roll_back_join(context, setup, connection, member)}"
        ) from None
    return did(f"{operation.name} is a voter, with the ID {member.id}.") + Outcome(warnings=outcome.warnings)


def _start(setup: Setup, cluster: Cluster, member: Member, name: str, data: Data) -> None:
    if data.exists and data.member_id != member.id:
        raise QuorateError(f"{data.path} holds the data of the former member {data.member_id}.")
    _write_settings(setup, joiner_settings(cluster, member, name))
    # If etcd runs already, this only clears the count of its earlier failures.
    start_etcd(setup)


def _become_voter(context: Context, connection: Connection, member: Member, watch: StartWatch, data: Data) -> Outcome:
    if not member.is_learner:
        membership.wait_caught_up(
            connection, member_id=member.id, cluster_id=context.cluster_id, wait=context.wait, alive=watch
        )
        return Outcome()
    return promote(
        connection,
        member_id=member.id,
        cluster_id=context.cluster_id,
        start_wait=context.wait,
        stall_wait=context.wait,
        alive=watch,
        progress=lambda: size_of(f"{data.path}/member/snap"),
    )


def _roll_back_join(context: Context, setup: Setup, connection: Connection, member: Member) -> str:
    """Roll back a failed join, unless the promotion went through after all. Return what the operator must know."""
    try:
        now = survey(connection).member(member.id)
        if now and now.started and not now.is_learner:
            return "It is a voter, so it was left running. Fix the cause and run again."
        membership.remove(connection, member_id=member.id, cluster_id=context.cluster_id)
    except QuorateError as error:
        return f"It is still registered, as it could not be removed: {error} Fix the cause and run again."
    stop_before_moving_data(setup)
    set_starts_at_boot(setup, False)
    data = read_data(*folders_of(setup, setup.settings))
    notes = set_aside(data).notes if data.exists and data.member_id in ("", member.id) else ()
    return " ".join(("It was removed from the cluster again.", *notes, "Fix the cause and run again."))


def _require_own_or_no_data(setup: Setup, cluster_id: str) -> Data:
    data = read_data(*folders_of(setup, setup.settings))
    if data.exists and not (cluster_id and data.cluster_id == cluster_id):
        raise QuorateError(
            f"{data.path} holds other data than the plan expected. Run again, so that the host is checked again."
        )
    return data


def _write_settings(setup: Setup, settings: Mapping[str, str]) -> None:
    apply_edits(setup, plan_edits(setup, settings))
