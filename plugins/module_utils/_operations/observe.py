"""Observing a host or a cluster."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from .._base.folders import schedule_folder
from .._base.outcome import Outcome
from .._member.lock import read_lock
from .._model.operations.observe import BackupQuestions, ObserveApiServer, ObserveHost, SurveyCluster
from .context import Context
from .table import handles


@handles(ObserveHost)
def observe_host(context: Context, operation: ObserveHost) -> Outcome:
    from .._member.observe import observe

    local = context.local
    node = observe(
        local,
        local.setup(),
        names=operation.names,
        tls_settings=operation.tls_settings,
        desired_keys=operation.desired_keys,
        details=operation.details,
        compare_data=operation.compare_data,
    )
    # Most runs ask nothing about backups, and a host compiles what it imports at every call.
    if operation.backups != BackupQuestions() or os.access(schedule_folder(node.setup.service), os.R_OK):
        from .._backup.observe import observe_backups

        backups = observe_backups(node, local, context.secrets, operation.backups)
        node = replace(node, backups=backups)
    return Outcome(values={"node": node, "clock": time.time()})


@handles(ObserveApiServer)
def observe_apiserver(context: Context, operation: ObserveApiServer) -> Outcome:
    from .._apiserver.observe import observe

    server = observe(operation.path)
    return Outcome(values={"apiserver": server, "lock": read_lock(operation.lock_name), "clock": time.time()})


@handles(SurveyCluster)
def survey_cluster(context: Context, operation: SurveyCluster) -> Outcome:
    from .._etcd_api.report import cluster_info

    return cluster_info(context.connection(), peer_urls=operation.peer_urls)
