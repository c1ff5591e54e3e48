"""The operations that need the controller: signing, moving CA keys, and writing files there."""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleError

from ...module_utils._cluster.snapshot_file import verified_sha256
from ...module_utils._errors import QuorateError
from ...module_utils._text.files import read_text, write_file
from .. import _pki
from .._planner.steps import op
from . import exports, safe
from .errand import Errand
from .inputs import on_controller

_PAD_BYTES = 16384


def borrow_ca_key(errand: Errand, *, ca: str, path: str) -> None:
    pad = secrets.token_bytes(_PAD_BYTES)
    errand.queue(op("tls.read_ca_key", path=path), pad=pad.hex())
    padded = bytes.fromhex(errand.flush().pop("padded"))
    safe.put(errand.run, ca, bytes(one ^ other for one, other in zip(padded, pad)).decode())


def copy_ca_key(errand: Errand, *, ca: str, path: str, drop: str = "") -> None:
    errand.queue(op("tls.write_ca_key", path=path, secret=path, drop=drop), **{path: safe.get(errand.run, ca)})


def issue(errand: Errand, *, requests: Sequence[Mapping[str, Any]], days: int, peers: Sequence[str] = ()) -> None:
    """The host makes the keys and gives their public halves. It also tells the addresses that `peers` will see."""
    errand.queue(op("tls.keys", paths=[request["key_file"] for request in requests], peers=peers))
    values, files = errand.flush(), {}
    for request in requests:
        files[request["cert_file"]] = _pki.issue(
            _pki.read_all(request["ca"])[0],
            safe.get(errand.run, request["ca"]),
            values["public_keys"][request["key_file"]],
            common_name=request["common_name"],
            unit=request["unit"],
            names=[*request["names"], *values["sources"]],
            usages=request["usages"],
            days=days,
            now=time.time(),
        )
    errand.queue(op("tls.write", files=files))


def fetch_snapshot(errand: Errand, *, folder: str) -> None:
    """Ansible's own `fetch` would hold the whole file in memory under become."""
    snapshot, lent = errand.flush()["snapshot"], errand.task.remote_path("snapshot")
    target = os.path.join(on_controller(folder), os.path.basename(snapshot["path"]))
    partial = os.path.join(os.path.dirname(target), f".{os.path.basename(target)}.partial")
    errand.queue(op("maintenance.lend", path=snapshot["path"], target=lent))
    errand.flush()
    try:
        os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
        os.close(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
        errand.task.download(lent, partial)
        if verified_sha256(partial) != snapshot["sha256"]:
            raise QuorateError("The file changed on the way.")
        os.chmod(partial, 0o600)
        os.replace(partial, target)
    except (AnsibleError, QuorateError, OSError) as error:
        with suppress(OSError):
            os.unlink(partial)
        raise QuorateError(f"{snapshot['path']} is good, but could not be fetched to {target}: {error}") from None
    snapshot["fetched"] = target
    errand.task.notes.append(f"Fetched it to {target}.")


def export(
    errand: Errand, *, bundle: str, ca: str, common_name: str, endpoints: Sequence[str], allow_used: bool
) -> None:
    """With no `ca`, the folder's certificate is still good and is kept."""
    wishes = errand.wishes
    folder = on_controller(wishes.export_dir)
    if ca:
        key = _pki.new_key()
        certificate = _pki.issue(
            _pki.read_all(ca)[0],
            safe.get(errand.run, ca),
            _pki.public_half(key),
            common_name=common_name,
            unit=wishes.export_cluster,
            names=(),
            usages=["clientAuth"],
            days=wishes.cert_days,
            now=time.time(),
        )
    else:
        key, certificate = read_text(f"{folder}/client.key"), read_text(f"{folder}/client.crt")
    errand.queue(op("tls.prove", ca=bundle, certificate=certificate, allow_used=allow_used), client_key=key)
    errand.flush()
    os.makedirs(folder, 0o700, exist_ok=True)
    files = exports.render(folder, bundle, certificate, key, endpoints, wishes.export_cluster, wishes.export_namespace)
    for name, text in files.items():
        path, private = f"{folder}/{name}", name in exports.PRIVATE
        if private and os.path.exists(path):
            os.chmod(path, 0o600)
        errand.task.result["changed"] |= write_file(path, text, mode=0o600 if private else 0o644)
    errand.values["export"] = {"path": folder, "files": sorted(files)}
