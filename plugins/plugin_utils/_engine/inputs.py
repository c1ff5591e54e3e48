"""The files on the controller that a job reads."""

from __future__ import annotations

import calendar
import os
import re
import time
from contextlib import suppress
from dataclasses import replace

from ansible.errors import AnsibleError

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.files import read_optional
from ...module_utils._etcd_api.snapshot_facts import snapshot_facts
from ...module_utils._etcd_api.snapshot_file import verified_sha256
from ...module_utils._model.versions import dotted, minor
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
    """Its version is the minor that wrote it, as an older etcd will not start on it."""
    digest, (version, members) = verified_sha256(path), snapshot_facts(path)
    snapshot = SnapshotFile(path, digest, os.path.getsize(path), dotted(minor(version)), members)
    named = re.match(r"etcd-([0-9a-f]+)-(\d{8}T\d{6})\.\d{6}Z", os.path.basename(path))
    with suppress(ValueError):
        if named:
            taken = calendar.timegm(time.strptime(named[2], "%Y%m%dT%H%M%S"))
            return replace(snapshot, cluster_id=named[1], taken=taken)
    return replace(snapshot, taken=os.path.getmtime(path))


def read_exported(folder: str) -> Exported:
    certificate, key = (read_optional(f"{on_controller(folder)}/client.{kind}") or "" for kind in ("crt", "key"))
    with suppress(QuorateError):
        return Exported(certificate, pki.public_half(key))
    return Exported(certificate)
