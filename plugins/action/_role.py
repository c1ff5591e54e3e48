# SPDX-License-Identifier: GPL-3.0-or-later
"""The roles' way into Python: observe, plan, take a turn, finish."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._base.errors import QuorateError
from ..module_utils._base.garbage import rare_collections
from ..plugin_utils._engine.decide import decide
from ..plugin_utils._engine.observe import observe, observe_other
from ..plugin_utils._engine.task import Task
from ..plugin_utils._engine.turn import finish, take_turn

_PHASES = {"observe": observe, "observe_other": observe_other, "plan": decide, "turn": take_turn, "finish": finish}


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        task = Task(self, task_vars)
        try:
            # In a forked worker, each collection also copies the pages that it shares with Ansible.
            with rare_collections():
                result = _PHASES[self._task.args["phase"]](task)
        except (QuorateError, OSError) as error:
            return {**task.result, "failed": True, "msg": " ".join((f"{task.target}:", *task.notes, str(error)))}
        return {**task.result, **result, **({"msg": " ".join(task.notes)} if task.notes else {})}
