"""Changing, stopping and starting this host's API server."""

from __future__ import annotations

from .._apiserver import stop_start
from .._apiserver.update import update
from .._base.outcome import Outcome
from .._model.operations.apiserver import StartApiServer, StopApiServer, UpdateApiServer
from .context import Context
from .table import handles


@handles(UpdateApiServer)
def update_apiserver(context: Context, operation: UpdateApiServer) -> Outcome:
    return update(
        endpoints=operation.endpoints,
        path=operation.path,
        cluster_id=context.cluster_id,
        member_urls=operation.member_urls,
        ca_file=operation.tls.ca_file,
        cert_file=operation.tls.cert_file,
        key_file=operation.tls.key_file,
        switch_cluster=operation.switch_cluster,
        rollout=operation.rollout,
        restart=operation.restart,
        wait=operation.wait,
        kubeadm_config=operation.kubeadm_config,
        check_mode=context.check_mode,
    )


@handles(StopApiServer)
def stop_apiserver(context: Context, operation: StopApiServer) -> Outcome:
    return stop_start.stop(path=operation.path)


@handles(StartApiServer)
def start_apiserver(context: Context, operation: StartApiServer) -> Outcome:
    return stop_start.start(path=operation.path, wait=operation.wait)
