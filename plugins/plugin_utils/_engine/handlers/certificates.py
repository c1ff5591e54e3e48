"""Signing certificates for members and for clients."""

from __future__ import annotations

import os

from ....module_utils._base.dispatch import HandlerTable
from ....module_utils._base.files import ALL_BUT_OWNER, read_text, write_file
from ....module_utils._model.operations.controller import (
    ExportClientFiles,
    IssueCertificates,
)
from ....module_utils._model.operations.tls import (
    MakeKeys,
    ProveClientCertificate,
    WriteCertificates,
)
from ..._analysis.core import pki
from ..._planning.declaration.job_results import ExportedFiles
from .. import exports, key_store
from ..batch import OperationBatch
from ..inputs import on_controller

HANDLERS: HandlerTable[OperationBatch, None] = HandlerTable()


@HANDLERS.handles(IssueCertificates)
def issue_certificates(batch: OperationBatch, operation: IssueCertificates) -> None:
    """The host makes the keys and gives their public halves. It also tells the addresses that `peers` will see."""
    batch.queue(MakeKeys(paths=tuple(request.key_file for request in operation.requests), peers=operation.peers))
    values = batch.flush()
    files = {}
    for request in operation.requests:
        files[request.cert_file] = pki.issue(
            pki.read_all(request.ca)[0],
            key_store.ca_key(batch.run, request.ca),
            values["public_keys"][request.key_file],
            common_name=request.common_name,
            unit=request.unit,
            names=[*request.names, *values["sources"]],
            usages=request.usages,
            days=operation.days,
            now=operation.now,
        )
        files[request.cert_file] += request.chain
    batch.queue(WriteCertificates(files=files))


@HANDLERS.handles(ExportClientFiles)
def export_client_files(batch: OperationBatch, operation: ExportClientFiles) -> None:
    options = batch.options
    folder = on_controller(options.export_dir)
    if operation.ca:
        key = pki.new_key()
        certificate = pki.issue(
            pki.read_all(operation.ca)[0],
            key_store.ca_key(batch.run, operation.ca),
            pki.public_half(key),
            common_name=operation.common_name,
            unit=operation.unit,
            names=(),
            usages=["clientAuth"],
            days=options.cert_days,
            now=operation.now,
        )
        certificate += operation.chain
    else:
        key = read_text(f"{folder}/client.key")
        certificate = read_text(f"{folder}/client.crt")
    proof = ProveClientCertificate(operation.bundle, certificate, operation.for_kubernetes, operation.allow_used)
    batch.queue(proof, client_key=key)
    batch.flush()
    os.makedirs(folder, 0o700, exist_ok=True)
    files = {"client.key": key, "client.crt": certificate, "ca.crt": operation.bundle}
    if operation.for_kubernetes:
        files.update(
            exports.render(
                folder,
                operation.bundle,
                certificate,
                key,
                operation.endpoints,
                options.export_cluster,
                options.export_namespace,
            )
        )
    else:
        files["endpoints"] = ",".join(operation.endpoints) + "\n"
    for name, text in files.items():
        forbidden = ALL_BUT_OWNER if name in exports.PRIVATE else 0
        batch.task.result["changed"] |= write_file(f"{folder}/{name}", text, forbidden=forbidden)
    batch.values[ExportedFiles.KEY] = {"path": folder, "files": sorted(files)}
