"""The host's share of certificate work. The controller signs; keys are made here and stay here."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._client.connect import connect
from .._command import run
from .._errors import QuorateError
from .._node.certificates import public_key
from .._node.lock import FOLDER as RUN_FOLDER
from .._node.network import source_addresses
from .._node.ownership import let_read
from .._outcome import Outcome
from .._text.files import read_optional, read_text, write_file
from .._urls import valid_urls
from .context import Context

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----.+?-----END [A-Z ]*PRIVATE KEY-----", re.DOTALL)


def keys(context: Context, *, paths: Sequence[str], peers: Sequence[str]) -> Outcome:
    """Keep each key that can be read, make the others, and give their public halves.

    A renewal keeps the key because etcd reads certificate and key at each handshake: one file changes atomically.
    """
    halves, changed = {}, False
    for path in paths:
        halves[path] = public_key(path) if os.path.exists(path) else ""
        if not halves[path]:
            made = run(["openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256"]).stdout
            changed |= _put(path, made, 0o600)
            halves[path] = public_key(path)
    return Outcome(changed, values={"public_keys": halves, "sources": source_addresses(valid_urls(peers))})


def share(context: Context, *, paths: Sequence[str], user: str | None = None) -> Outcome:
    """Let a service read its certificates and keys: etcd, unless another's user is named."""
    user = context.site.setup().user if user is None else user
    return Outcome(any([let_read(path, user) for path in paths]))  # noqa: C419


def write(context: Context, *, files: Mapping[str, str]) -> Outcome:
    """Write certificates, which are public. A key that somebody keeps in the same file stays there."""
    changed = False
    for path, text in files.items():
        keys_there = "".join(f"{block}\n" for block in _PRIVATE_KEY.findall(read_optional(path) or ""))
        changed |= _put(path, text + keys_there, 0o644)
    return Outcome(changed)


def write_ca_key(context: Context, *, path: str, secret: str, drop: str = "") -> Outcome:
    changed = _put(path, context.secrets[secret], 0o600)
    if drop and os.path.exists(drop):
        os.unlink(drop)
        changed = True
    return Outcome(changed)


def read_ca_key(context: Context, *, path: str) -> Outcome:
    """Give a CA's key under the controller's one-time pad, as Ansible shows a module's raw reply at -vvv."""
    key, pad = read_text(path).encode(), bytes.fromhex(context.secrets["pad"])
    if len(key) > len(pad):
        raise QuorateError(f"{path} is too large for a private key. Give the CA in etcd_ca_cert and etcd_ca_key.")
    return Outcome(values={"padded": bytes(one ^ other for one, other in zip(key, pad)).hex()})


def prove(context: Context, *, ca: str, certificate: str, allow_used: bool) -> Outcome:
    """Show that a client certificate reads from every endpoint, and that no Kubernetes cluster lives there."""
    os.makedirs(RUN_FOLDER, 0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=RUN_FOLDER) as folder:
        paths = {name: f"{folder}/{name}" for name in ("ca_cert", "client_cert", "client_key")}
        for path, text in zip(paths.values(), (ca, certificate, context.secrets["client_key"])):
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
                with connect(connection, endpoint) as client:
                    used = client.count("/registry/")
            except QuorateError as error:
                raise QuorateError(
                    f"The client certificate does not work on {endpoint}: {error} Nothing was exported. "
                    "quorate.etcd.status shows what is wrong with the members."
                ) from None
            if used and not allow_used:
                raise QuorateError(
                    f"This etcd already holds {used} keys of a Kubernetes cluster under /registry/, and two clusters "
                    "must not share them. If the export is for that same cluster, set etcd_export_allow_used=true."
                )
    return Outcome()


def _put(path: str, text: str, mode: int) -> bool:
    """Write a file, and keep the one that it replaces."""
    if os.path.exists(path):
        if read_text(path) == text:
            return False
        kept = time.strftime(f"{path}.replaced-%Y%m%dT%H%M%SZ", time.gmtime())
        write_file(kept, read_text(path), mode=0o600)
        shutil.copymode(path, kept)
    return write_file(path, text, mode=mode)
