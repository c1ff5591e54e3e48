"""Observing a host or a cluster."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.folders import schedule_folder
from .._base.outcome import Outcome
from .._base.packing import pack
from .._base.process import read_process
from .._member.service.local_member import LocalMember
from .._member.state.lock import read_lock
from .._model.backups.backups import Schedule
from .._model.members.cluster import DEFAULT_MEMBER_ID
from .._model.node import Node
from .._model.operations.observe import (
    BackupQuestions,
    CollectDiagnostics,
    MeasureSpace,
    ObserveApiServer,
    ObserveHost,
    SurveyCluster,
    WatchMember,
)
from .step.context import Context
from .step.table import handles

# A member that keeps exiting is observed this many more times, and is then reported as it is.
_FURTHER_LOOKS = 2
_SECONDS_BETWEEN_LOOKS = 1
# A process that is younger may not have opened its ports yet.
_STARTING_SECONDS = 3
# Reading a large database keeps a core busy, which etcd may need.
_NICENESS = 10


@handles(ObserveHost)
def observe_host(context: Context, operation: ObserveHost) -> Outcome:
    local = context.local
    node = _observe_node(local, operation)
    for dummy in range(_FURTHER_LOOKS):
        if not _was_restarting(node):
            break
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        node = _observe_node(local, operation)
    # Most runs ask nothing about backups, and a host compiles what it imports at every call.
    if operation.backups != BackupQuestions() or os.access(schedule_folder(node.setup.service), os.R_OK):
        from .._backup.observe import observe_backups

        backups = observe_backups(node, local, context.secrets, operation.backups)
        node = replace(node, backups=backups)
    if "permissions" in operation.details and node.setup.exists:
        from .._member.data.permissions import find_open_files

        folder = operation.backup_folder or (node.backups.schedule or Schedule()).folder
        node = replace(node, open_files=find_open_files(node.setup, node.data, folder))
    return Outcome(values={"node": node, "clock": time.time()})


def _observe_node(local: LocalMember, operation: ObserveHost) -> Node:
    from .._member.observe import observe
    from .._member.service.outlook import with_outlook

    node = observe(
        local,
        local.setup(),
        names=operation.names,
        tls_settings=operation.tls_settings,
        desired_keys=operation.desired_keys,
        details=operation.details,
        compare_data=operation.compare_data,
    )
    if node.data.member_id == DEFAULT_MEMBER_ID:
        from .._member.data.unused import is_unused

        node = replace(node, data=replace(node.data, unused=is_unused(node.data)))
    return with_outlook(node)


def _was_restarting(node: Node) -> bool:
    """Whether etcd exited or had only just started. systemd restarts a member without quorum at every start timeout."""
    if not node.setup.pid:
        return False
    process = read_process(node.setup.pid)
    if process is None:
        return True
    return node.cluster is None and time.time() - process.started < _STARTING_SECONDS


@handles(ObserveApiServer)
def observe_apiserver(context: Context, operation: ObserveApiServer) -> Outcome:
    from .._apiserver.observe import observe

    server = observe(operation.path)
    return Outcome(values={"apiserver": server, "lock": read_lock(operation.lock_name), "clock": time.time()})


@handles(SurveyCluster)
def survey_cluster(context: Context, operation: SurveyCluster) -> Outcome:
    from .._etcd_api.health.report import cluster_info

    return cluster_info(context.connection(), peer_urls=operation.peer_urls)


@handles(WatchMember)
def watch_member(context: Context, operation: WatchMember) -> Outcome:
    from .._member.inspection.speed import measure_speed

    local = context.local
    speed = measure_speed(local, local.setup(), operation.member, operation.peers, operation.seconds)
    return Outcome(values={"speed": pack(speed)} if speed else {})


@handles(MeasureSpace)
def measure_database(context: Context, operation: MeasureSpace) -> Outcome:
    """A file that cannot be read fails no step, so that the rest is still reported."""
    from .._member.data.datadir import find_data
    from .._model.inspection.space import Space
    from .._storage.space import measure_space

    os.nice(_NICENESS)
    path = f"{find_data(context.local.setup(), context.local.data_dir).path}/member/snap/db"
    try:
        with open(path, "rb") as file:
            space = measure_space(file)
    except OSError as error:
        space = Space(error=f"{path} cannot be read: {error.strerror}.")
    except QuorateError as error:
        space = Space(error=f"{path} cannot be read. {error}")
    return Outcome(values={"space": pack(space)})


@handles(CollectDiagnostics)
def collect(context: Context, operation: CollectDiagnostics) -> Outcome:
    from .._member.inspection.diagnostics import collect_diagnostics

    diagnostics = collect_diagnostics(context.local, context.local.setup(), operation.member_id)
    return Outcome(values={"diagnostics": pack(diagnostics)})
