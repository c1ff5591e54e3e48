"""From a plan's steps to the turns that the play's hosts take, and to the task file that has one task for each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from ...module_utils._base.files import write_file
from ...module_utils._model.operations.base import WithSource
from ...module_utils._model.operations.controller import RunUserTasks
from .._planning.core.steps import Step
from . import key_store
from .run import Run, Turn
from .task import PLAN, Task

_TASKS = Path(__file__).parents[3] / "roles" / "etcd" / "tasks"


def with_turns(task: Task, run: Run, steps: Sequence[Step], guarded: bool) -> Run:
    turns = tuple(_turn(task, run, step, number, guarded) for number, step in enumerate(steps, run.turns_taken + 1))
    return replace(run, turns=turns, turns_taken=run.turns_taken + len(turns), comparer="")


def agenda_of(task: Task, run: Run) -> list[dict[str, Any]]:
    """What the role's tasks are told of each turn."""
    agenda = []
    for index, turn in enumerate(run.turns):
        entry = {"title": turn.step.title, "position": index, "file": "_turn.yml"}
        if turn.delegate:
            entry.update(file="_turn_elsewhere.yml", delegates={turn.workers[0]: turn.delegate})
        elif turn.user_tasks and not task.check_mode:
            entry.update(
                file="_turn_with_tasks.yml",
                files={turn.workers[0]: "_user_tasks.yml"},
                includes=_included_files(turn.user_tasks),
            )
        agenda.append(entry)
    return agenda


def _included_files(user_tasks: RunUserTasks) -> list[str]:
    files = []
    if user_tasks.file:
        files.append(user_tasks.file)
    if user_tasks.reboot:
        files.append("_reboot.yml")
    return files


def write_task_file(run: Run, agenda: Sequence[dict[str, Any]]) -> str:
    """A loop over `include_tasks` would do the same, and print a line for each step before the first one begins."""
    tasks: list[dict[str, Any]] = [
        {
            "ansible.builtin.import_tasks": str(_TASKS / entry["file"]),
            "vars": {"__etcd_step": f"{{{{ {PLAN}.agenda[{entry['position']}] }}}}"},
        }
        for entry in agenda
    ]
    path = key_store.scratch_path(run, f"steps-{run.turns_taken}.yml")
    write_file(path, yaml.safe_dump([*tasks, {"ansible.builtin.import_tasks": str(_TASKS / "_again.yml")}]), mode=0o600)
    return path


def uploads(step: Step) -> list[str]:
    operations = (operation for work in step.work.values() for operation in work)
    return [operation.upload for operation in operations if isinstance(operation, WithSource) and operation.upload]


def _turn(task: Task, run: Run, step: Step, number: int, guarded: bool) -> Turn:
    hosts = task.hosts_in_play
    first = next(iter(step.work))
    elsewhere = first not in hosts or (step.on_apiserver and not run.job.on_apiservers)
    if elsewhere:
        turn = Turn(step, number, workers=(hosts[0],), delegate=first, guarded=guarded)
    else:
        turn = Turn(step, number, workers=tuple(step.work), guarded=guarded)
    waits_for_apiserver = elsewhere and step.on_apiserver
    uploads_to_one_host = len(turn.workers) == 1 and bool(uploads(step))
    if turn.user_tasks:
        keepers = sorted(run.lock_names, key=lambda name: name != first)
    elif waits_for_apiserver or uploads_to_one_host:
        # The keeper comes after the workers, or with too few forks it would wait for one that cannot start.
        keepers = [name for name in hosts[max(map(hosts.index, turn.workers)) + 1 :] if name in run.lock_names]
    else:
        keepers = []
    return replace(turn, keeper=keepers[-1]) if guarded and keepers else turn
