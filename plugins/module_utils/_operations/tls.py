"""The host's share of certificate work. The controller signs; keys are made here and stay here."""

from __future__ import annotations

import os
import tempfile
import time
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.files import write_file
from .._base.folders import RUN_FOLDER
from .._base.outcome import Outcome, did
from .._base.pem_files import certificates_in
from .._base.urls import valid_urls
from .._etcd_api.client.connect import connect, connect_as_grpc_client
from .._etcd_api.health.proof import refused_connection
from .._etcd_api.wire.errors import EtcdError, UnusableTransportError
from .._member.host.network import source_addresses
from .._member.host.ownership import let_read
from .._member.tls.certificates import public_key
from .._member.tls.kept_files import kept_path, replace_file, write_certificate
from .._member.tls.new_keys import new_private_key
from .._model.connection import Connection
from .._model.operations.tls import (
    LetServiceRead,
    MakeKeys,
    ProveClientCertificate,
    ReadKeyPair,
    ReadPrivateFile,
    SetCaKeyAside,
    WriteCaKey,
    WriteCertificates,
    WritePrivateFile,
)
from .step.context import Context
from .step.table import handles


@handles(MakeKeys)
def make_keys(context: Context, operation: MakeKeys) -> Outcome:
    """A renewal keeps the key. etcd reads both files at each handshake, and only one file can change atomically."""
    public_keys = {}
    changed = False
    for path in operation.paths:
        public_keys[path] = public_key(path) if os.path.exists(path) else ""
        if not public_keys[path]:
            changed |= _put(path, new_private_key(), 0o600)
            public_keys[path] = public_key(path)
    return Outcome(
        changed, values={"public_keys": public_keys, "sources": source_addresses(valid_urls(operation.peers))}
    )


@handles(LetServiceRead)
def let_service_read(context: Context, operation: LetServiceRead) -> Outcome:
    user = context.local.setup().user if operation.user is None else operation.user
    changed = False
    for path in operation.paths:
        changed |= let_read(path, user)
    return Outcome(changed)


@handles(WriteCertificates)
def write_certificates(context: Context, operation: WriteCertificates) -> Outcome:
    changed = False
    for path, text in operation.files.items():
        changed |= write_certificate(path, text)
    return Outcome(changed)


@handles(WriteCaKey)
def write_ca_key(context: Context, operation: WriteCaKey) -> Outcome:
    changed = _put(operation.path, context.secrets[operation.path], 0o600)
    if operation.drop and os.path.exists(operation.drop):
        os.unlink(operation.drop)
        changed = True
    return Outcome(changed)


@handles(SetCaKeyAside)
def set_ca_key_aside(context: Context, operation: SetCaKeyAside) -> Outcome:
    kept = kept_path(operation.path)
    os.rename(operation.path, kept)
    return did(f"Moved the old CA's key to {kept}.")


@handles(ReadPrivateFile)
def read_private_file(context: Context, operation: ReadPrivateFile) -> Outcome:
    pad = bytes.fromhex(context.secrets["pad"])
    with open(operation.path, "rb") as file:
        content = file.read(len(pad) + 1)
    if len(content) > len(pad):
        raise QuorateError(f"{operation.path} is over {len(pad) >> 10} KiB. Copy it to the other hosts yourself.")
    return Outcome(values={"padded": bytes(one ^ other for one, other in zip(content, pad)).hex()})


@handles(WritePrivateFile)
def write_private_file(context: Context, operation: WritePrivateFile) -> Outcome:
    changed = replace_file(operation.path, bytes.fromhex(context.secrets[operation.path]), 0o600)
    return Outcome(let_read(operation.path, context.local.setup().user) or changed)


@handles(ProveClientCertificate)
def prove_client_certificate(context: Context, operation: ProveClientCertificate) -> Outcome:
    os.makedirs(RUN_FOLDER, 0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=RUN_FOLDER) as folder:
        paths = {name: f"{folder}/{name}" for name in ("ca_cert", "client_cert", "client_key")}
        for path, text in zip(paths.values(), (operation.ca, operation.certificate, context.secrets["client_key"])):
            write_file(path, text, mode=0o600)
        connection = replace(
            context.connection(),
            user="",
            password="",
            ca_cert=paths["ca_cert"],
            client_cert=paths["client_cert"],
            client_key=paths["client_key"],
        )
        for endpoint in context.endpoints:
            try:
                used = _keys_seen(connection, endpoint, operation.for_kubernetes)
            except QuorateError as error:
                cause = f"{error} Nothing was exported. quorate.etcd.status shows what is wrong with the members."
                if not refused_connection(connection, [endpoint]):
                    cause = (
                        "It is not allowed to read /registry/, so nothing was exported. With authentication on, its "
                        "common name must be a user with the role root. Add that to etcd_users, and run "
                        "quorate.etcd.access first."
                    )
                raise QuorateError(f"The client certificate does not work on {endpoint}: {cause}") from None
            if used and not operation.allow_used:
                raise QuorateError(
                    f"This etcd already holds {used} keys of a Kubernetes cluster under /registry/, and two clusters "
                    "must not share them. If the export is for that same cluster, set etcd_export_allow_used=true."
                )
    return Outcome()


def _keys_seen(connection: Connection, endpoint: str, for_kubernetes: bool) -> int:
    """How many keys Kubernetes has. An application's certificate need only be accepted, as it may log in as well."""
    try:
        with connect(connection, endpoint) as client:
            used = client.count("/registry/")
        return used if for_kubernetes else 0
    except EtcdError as error:
        if not for_kubernetes and (error.denied or not refused_connection(connection, [endpoint])):
            return 0
        if not isinstance(error, UnusableTransportError):
            raise
    # With authentication on, the gateway refuses a certificate that has a common name.
    with connect_as_grpc_client(connection, endpoint) as client:
        return client.count("/registry/")


def _put(path: str, text: str, mode: int) -> bool:
    return replace_file(path, text.encode("utf-8", "surrogateescape"), mode)


@handles(ReadKeyPair)
def read_key_pair(context: Context, operation: ReadKeyPair) -> Outcome:
    path = operation.path
    key_path = operation.key_path
    if not (os.path.isabs(path) and os.path.isabs(key_path)) or os.path.realpath(path) == os.path.realpath(key_path):
        raise QuorateError("Give the absolute paths of two different files in path and key_path.")
    if os.path.exists(key_path) and not os.access(key_path, os.R_OK):
        raise QuorateError(f"{key_path} cannot be read. Run with become: true.")
    return Outcome(
        values={
            "path": path,
            "key_path": key_path,
            "clock": time.time(),
            "certificate": certificates_in(path) if os.path.exists(path) else "",
            "public_key": public_key(key_path) if os.path.exists(key_path) else "",
        }
    )
