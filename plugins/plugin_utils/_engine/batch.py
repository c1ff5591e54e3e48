"""One host's work in one step. Operations in a row travel in one module call."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...module_utils._base.digest import sha256_of
from ...module_utils._base.folders import progress_path
from ...module_utils._model.lock import LockGuard
from ...module_utils._model.operations.base import Operation, WithArchive, WithSource
from ...module_utils._model.operations.maintain import ResumeMember
from .inputs import existing_file
from .run import APISERVER_LOCK, Run, Turn
from .task import Task


class OperationBatch:
    def __init__(self, task: Task, run: Run, turn: Turn) -> None:
        self.task = task
        self.run = run
        self.turn = turn
        self.options = task.of_target.options()
        self.values: dict[str, Any] = {}
        self._queued: list[Operation] = []
        self._secrets: dict[str, str] = {}

    def queue(self, operation: Operation, **secrets: str) -> None:
        if isinstance(operation, WithSource) and operation.upload:
            operation = self._uploaded(operation)
        elif isinstance(operation, WithArchive) and operation.source.endswith("?"):
            # The plan lacks the URL's query, which may be a secret.
            operation = replace(operation, source=self.task.of_target.text("etcd_archive").strip())
        self._queued.append(operation)
        self._secrets.update(secrets)

    def flush(self) -> dict[str, Any]:
        """Run what is queued, and return the values of all operations so far."""
        step = self.turn.step
        queued = self._queued
        secrets = self._secrets
        self._queued = []
        self._secrets = {}
        if queued:
            self.values.update(
                self.task.call(
                    queued,
                    self.options,
                    secrets=secrets,
                    cluster_id=step.cluster_id,
                    endpoints=step.endpoints,
                    member_ids=step.member_ids,
                    guard=self._guard(),
                    progress_file=progress_path(self.run.claim.token),
                )
            )
        return self.values

    def _uploaded(self, operation: WithSource) -> WithSource:
        path = existing_file(self.task, operation.upload, "etcd_archive")
        if isinstance(operation, WithArchive) and not operation.checksum:
            with open(path, "rb") as file:
                operation = replace(operation, checksum=sha256_of(file))
        return replace(operation, source=self.task.upload(path))

    def _guard(self) -> LockGuard | None:
        turn = self.turn
        if not turn.guarded:
            return None
        if turn.delegate and self.task.host in turn.workers:
            # An API server outside the play is locked for this step alone.
            return LockGuard(APISERVER_LOCK, self.run.claim, briefly=True) if turn.step.on_apiserver else None
        name = self.run.lock_names.get(self.task.host)
        if not name:
            return None
        own_work = turn.step.work.get(self.task.host, ())
        after_reboot = any(isinstance(operation, ResumeMember) for operation in own_work)
        return LockGuard(name, self.run.claim, after_reboot=after_reboot)
