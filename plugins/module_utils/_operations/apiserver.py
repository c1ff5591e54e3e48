"""Changing, stopping and starting this host's API server."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from dataclasses import replace

from .._apiserver import rollback_journal, stop_start
from .._apiserver.other_clusters import new_refusal, require_still_served
from .._apiserver.ready import wait_ready
from .._apiserver.rollout import is_running
from .._apiserver.source import discover
from .._apiserver.source.flag_source import FlagSource
from .._apiserver.update import update
from .._base.errors import QuorateError
from .._base.files import FileEdit, read_optional, read_text, write_file
from .._base.outcome import Outcome
from .._member.tls.kept_files import write_certificate
from .._model.operations.apiserver import (
    AwaitApiServer,
    StartApiServer,
    StopApiServer,
    SwapInClientCertificate,
    UpdateApiServer,
    WriteApiServerCa,
)
from .._model.settings.tls_files import TlsFiles
from .step.context import Context
from .step.table import handles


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
        leave_loopback=operation.leave_loopback,
        scheme=operation.scheme,
        check_mode=context.check_mode,
    )


@handles(StopApiServer)
def stop_apiserver(context: Context, operation: StopApiServer) -> Outcome:
    return stop_start.stop(path=operation.path)


@handles(StartApiServer)
def start_apiserver(context: Context, operation: StartApiServer) -> Outcome:
    return stop_start.start(path=operation.path, wait=operation.wait)


@handles(AwaitApiServer)
def await_apiserver(context: Context, operation: AwaitApiServer) -> Outcome:
    source = discover.require(operation.path)
    return wait_ready(source, source.runtime, operation.wait, time.time()) if source.runtime else Outcome()


@handles(SwapInClientCertificate)
def swap_in_client_certificate(context: Context, operation: SwapInClientCertificate) -> Outcome:
    source = discover.require(operation.path)
    text = read_text(operation.candidate)
    coming = replace(source.tls, cert_file=operation.candidate, ca_file=operation.ca_file or source.tls.ca_file)
    endpoints = (*operation.endpoints, *source.flags.endpoints)
    try:
        cause = _try_files(source, endpoints, coming)
    finally:
        os.unlink(operation.candidate)
    if cause:
        raise QuorateError(
            f"etcd rejects the API server's new certificate ({cause}), so it keeps its old one. Check that the CA may "
            "issue client certificates, and run again."
        )
    return Outcome(write_certificate(source.tls.cert_file, text))


@handles(WriteApiServerCa)
def write_apiserver_ca(context: Context, operation: WriteApiServerCa) -> Outcome:
    source = discover.require(operation.path)
    before = read_optional(operation.ca_file)
    is_in_use = source.tls.ca_file == operation.ca_file and is_running(source)
    if is_in_use and before not in (None, operation.text):
        _require_still_trusted(source, operation)
        # The restart that follows puts the old text back if the server does not get ready.
        rollback_journal.begin(source, [FileEdit(operation.ca_file, before, operation.text)])
    return Outcome(write_certificate(operation.ca_file, operation.text))


def _try_files(source: FlagSource, endpoints: Sequence[str], coming: TlsFiles) -> str:
    """Why the server would lose its main cluster with these files. It raises an error if it would lose another."""
    cause = new_refusal(source, endpoints, coming)
    if not cause:
        require_still_served(source, (urls for dummy, urls in source.flags.overrides), coming)
    return cause


def _require_still_trusted(source: FlagSource, operation: WriteApiServerCa) -> None:
    """The server reads the file at any start, so the new text is tried under another name first."""
    candidate = f"{operation.ca_file}.new"
    write_file(candidate, operation.text, mode=0o644)
    try:
        cause = _try_files(source, source.flags.endpoints, replace(source.tls, ca_file=candidate))
    finally:
        os.unlink(candidate)
    if cause:
        raise QuorateError(
            f"With its new CA file the API server could not connect to etcd ({cause}), so it keeps the old one. Run "
            "quorate.etcd.status to see which certificates the members serve."
        )
