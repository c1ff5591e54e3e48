"""Reading a job's inputs on the controller: variables, files, and the values that its steps have given."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from typing import Any, TypeVar

from ansible.errors import AnsibleError

from ...module_utils._base.errors import QuorateError
from ...module_utils._base.files import read_optional
from ...module_utils._base.packing import unpack
from ...module_utils._etcd_api.snapshots.given_file import as_snapshot
from ...module_utils._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ...module_utils._model.backups.backups import backup_named
from ...module_utils._model.versions import dotted, minor
from ...module_utils._storage.bolt import BoltFile
from ...module_utils._storage.key_counts import count_by_prefix
from .._analysis.core import pki
from .._analysis.hosts.world import Exported, SnapshotFile
from .._analysis.salvage.losses import keys_by_prefix
from . import key_store
from .ansible_internals import block_keywords, is_block, parse_action
from .run import Run
from .task import TURN, Task

T = TypeVar("T")


class ControllerReader:
    """The InputReader that a job's inputs are given."""

    def __init__(self, task: Task, run: Run) -> None:
        self._task = task
        self._run = run

    def variable(self, name: str) -> Any:
        return self._task.own.get(name)

    def snapshot(self, path: str, variable: str) -> SnapshotFile:
        return read_snapshot(
            existing_file(self._task, path, variable), key_store.scratch_path(self._run, "snapshot.db")
        )

    def task_file(self, path: str, variable: str) -> str:
        return task_file(self._task, path, variable)

    def client_files(self, folder: str) -> Exported:
        return read_exported(folder)

    def step_value(self, key: str, kind: type[T]) -> dict[str, T]:
        kept = kept_values(self._task, self._run)
        return {host: unpack(kind, values[key]) for host, values in kept.items() if key in values}


def kept_values(task: Task, run: Run) -> dict[str, dict[str, Any]]:
    """The values that each host has kept from this run's steps."""
    if not run.turns_taken:
        return {}
    kept = {}
    for host in task.hosts_in_play:
        mark = task.registered(TURN, host)
        # An earlier role of the same playbook has registered under the same name.
        if mark.get("token") == run.claim.token:
            kept[host] = json.loads(str(mark["kept"]))
    return kept


def on_controller(path: str) -> str:
    """A relative path counts from where Ansible was started: the playbook may lie inside the collection."""
    return os.path.abspath(os.path.expanduser(path))


def existing_file(task: Task, path: str, variable: str, folder: str = "files") -> str:
    if os.path.isfile(on_controller(path)):
        return on_controller(path)
    with suppress(AnsibleError):
        if os.path.isfile(task.find_file(path, folder)):
            return task.find_file(path, folder)
    raise QuorateError(f"{variable}: There is no file {on_controller(path)} on the controller. Check the path.")


def task_file(task: Task, path: str, variable: str) -> str:
    """Ansible ends the whole run on some faults in a task file, which would leave a member stopped."""
    found = existing_file(task, path, variable, "tasks")
    try:
        _parse_tasks(task.load_yaml(found), task.has_handlers)
    except (AnsibleError, QuorateError) as error:
        cause = str(error).strip().splitlines()[0].rstrip(".")
        raise QuorateError(f"{variable}: {found} cannot be included: {cause}. Correct it and run again.") from None
    return found


def _parse_tasks(tasks: Any, has_handlers: bool) -> None:
    if not isinstance(tasks, list) or not all(isinstance(entry, dict) and "hosts" not in entry for entry in tasks):
        raise QuorateError("it must hold a list of tasks, and no play")
    for entry in tasks:
        if entry.get("notify") and not has_handlers:
            raise QuorateError("a task has `notify`, and the play has no handlers")
        if is_block(entry):
            unknown = [key for key in entry if key not in block_keywords()]
            if unknown:
                raise QuorateError(f"a block cannot have the key {unknown[0]}")
            for part in ("block", "rescue", "always"):
                _parse_tasks(entry.get(part) or [], has_handlers)
            continue
        action, arguments = parse_action(entry)
        if action.rpartition(".")[2] == "meta" and str(arguments.get("_raw_params")).startswith("end_"):
            raise QuorateError(f"`meta: {arguments['_raw_params']}` would leave the member stopped")


def read_snapshot(given: str, scratch: str) -> SnapshotFile:
    """Its version is the minor that wrote it, as an older etcd will not start on it."""
    snapshot = as_snapshot(given, scratch)
    facts = snapshot_facts(snapshot.path)
    named = backup_named(os.path.basename(given))
    return SnapshotFile(
        path=snapshot.path,
        sha256=snapshot.sha256,
        size=os.path.getsize(snapshot.path),
        version=dotted(minor(facts.version)),
        members=facts.members,
        cluster_id=named.cluster_id if named else "",
        taken=named.taken if named else os.path.getmtime(given),
        revision=facts.revision,
        index=facts.index,
        auth_enabled=facts.auth_enabled if facts.marks else None,
        accounts=facts.accounts,
        doubts=(_doubt_of_bare(given, snapshot.path),) if snapshot.was_bare else (),
        given_path=given,
        is_bare=snapshot.was_bare,
    )


def _doubt_of_bare(given: str, snapshot: str) -> str:
    with open(snapshot, "rb") as file:
        counts = count_by_prefix(BoltFile(file))
    return (
        f"{given} is a copy of a member's database. Its pages fit together, and it has "
        f"{keys_by_prefix(counts.keys, counts.largest_prefixes)}. It may lack that member's newest writes, and it has "
        "no checksum that would show a changed value."
    )


def read_exported(folder: str) -> Exported:
    certificate = read_optional(f"{on_controller(folder)}/client.crt") or ""
    key = read_optional(f"{on_controller(folder)}/client.key") or ""
    with suppress(QuorateError):
        return Exported(certificate, pki.public_half(key))
    return Exported(certificate)
