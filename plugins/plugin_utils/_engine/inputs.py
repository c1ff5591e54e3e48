"""The files on the controller that a job reads."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from ansible.errors import AnsibleError

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.files import read_optional
from ...module_utils._etcd_api.snapshot_file import verified_sha256
from ...module_utils._model.versions import dotted, parse_version
from .._analysis import pki
from .._analysis.world import Exported, SnapshotFile
from .task import Task


def on_controller(path: str) -> str:
    """A relative path counts from where Ansible was started: the playbook may lie inside the collection."""
    return os.path.abspath(os.path.expanduser(path))


def existing_file(task: Task, path: str, variable: str) -> str:
    if os.path.isfile(on_controller(path)):
        return on_controller(path)
    with suppress(AnsibleError):
        if os.path.isfile(task.find_file(path)):
            return task.find_file(path)
    raise QuorateError(f"{variable}: There is no file {on_controller(path)} on the controller. Check the path.")


def read_snapshot(path: str) -> SnapshotFile:
    return SnapshotFile(path, verified_sha256(path), os.path.getsize(path), _cluster_version(path))


def read_exported(folder: str) -> Exported:
    certificate, key = (read_optional(f"{on_controller(folder)}/client.{kind}") or "" for kind in ("crt", "key"))
    with suppress(QuorateError):
        return Exported(certificate, pki.public_half(key))
    return Exported(certificate)


def _cluster_version(path: str) -> str:
    """The minor that wrote the snapshot, as an older etcd will not start on it.

    It is the value of the database's key `clusterVersion`. A key or value of the same shape among the users' data
    would follow a revision number and protobuf fields, never a page's element headers, whose last bytes are zero.
    """
    found, shape = set(), re.compile(rb"\0\0\0clusterVersion(3\.\d\d?)\.0")
    with open(path, "rb") as file:
        tail = b""
        for block in iter(lambda: file.read(1 << 22), b""):
            found |= {parse_version(version.decode()) for version in shape.findall(tail + block)}
            tail = block[-32:]
    return dotted(max(found, default=()))
