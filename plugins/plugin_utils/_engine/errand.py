"""One host's work in one step. Operations in a row travel in one module call."""

from __future__ import annotations

from typing import Any

from ...module_utils._digest import sha256_of
from .._planner.steps import Operation
from .inputs import existing_file
from .run import APISERVER_LOCK, Run, Turn
from .task import Task


def upload_of(operation: Operation) -> str:
    """An operation's `source` is a URL, or a controller file that the host must be given first."""
    source = str(operation.arguments.get("source", ""))
    return "" if "://" in source else source


class Errand:
    def __init__(self, task: Task, run: Run, turn: Turn) -> None:
        self.task, self.run, self.turn = task, run, turn
        self.wishes = task.of_target.wishes()
        self.values: dict[str, Any] = {}
        self._queued: list[Operation] = []
        self._secrets: dict[str, str] = {}

    def queue(self, operation: Operation, **secrets: str) -> None:
        if upload_of(operation):
            path = existing_file(self.task, upload_of(operation), "etcd_archive")
            arguments = {**operation.arguments, "source": self.task.upload(path)}
            if arguments.get("checksum") == "":
                with open(path, "rb") as file:
                    arguments["checksum"] = sha256_of(file)
            operation = Operation(operation.name, arguments)
        self._queued.append(operation)
        self._secrets.update(secrets)

    def flush(self) -> dict[str, Any]:
        """Run what is queued, and return the values of all operations so far."""
        step, queued, secrets = self.turn.step, self._queued, self._secrets
        self._queued, self._secrets = [], {}
        if queued:
            context = {"cluster_id": step.cluster_id, "endpoints": step.endpoints, "lock": self._lock()}
            self.values.update(self.task.call(queued, self.wishes, secrets=secrets, **context))
        return self.values

    def _lock(self) -> dict[str, Any] | None:
        turn, run = self.turn, self.run
        if turn.guarded and turn.delegate and self.task.host in turn.workers:
            # An API server outside the play is locked for this step alone.
            return {"name": APISERVER_LOCK, "claim": run.claim, "briefly": True} if turn.step.on_apiserver else None
        name = run.lock_names.get(self.task.host)
        return {"name": name, "claim": run.claim, "briefly": False} if turn.guarded and name else None
