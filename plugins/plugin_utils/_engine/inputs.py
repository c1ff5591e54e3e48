"""The files on the controller that a job reads."""

from __future__ import annotations

import os
from contextlib import suppress

from ansible.errors import AnsibleError

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.files import read_optional
from ...module_utils._etcd_api.snapshot_facts import snapshot_facts
from ...module_utils._etcd_api.snapshot_file import verified_sha256
from ...module_utils._model.backups import backup_named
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
    digest, facts, named = verified_sha256(path), snapshot_facts(path), backup_named(os.path.basename(path))
    cluster_id, taken = (named.cluster_id, named.taken) if named else ("", os.path.getmtime(path))
    version = dotted(minor(facts.version))
    return SnapshotFile(path, digest, os.path.getsize(path), version, facts.members, cluster_id, taken, facts.revision)


def read_exported(folder: str) -> Exported:
    certificate, key = (read_optional(f"{on_controller(folder)}/client.{kind}") or "" for kind in ("crt", "key"))
    with suppress(QuorateError):
        return Exported(certificate, pki.public_half(key))
    return Exported(certificate)
