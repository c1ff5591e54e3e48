# SPDX-License-Identifier: GPL-3.0-or-later
"""The roles' way into Python: observe, plan, take a turn, finish."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._base.errors import QuorateError
from ..module_utils._base.startup.garbage import rare_collections
from ..plugin_utils._engine import output
from ..plugin_utils._engine.barrier import FailedElsewhere
from ..plugin_utils._engine.decide import decide
from ..plugin_utils._engine.finish import RunFailed, conclude, finish
from ..plugin_utils._engine.fleet import phases as fleet
from ..plugin_utils._engine.observe import observe, observe_other
from ..plugin_utils._engine.task import Task
from ..plugin_utils._engine.turn import rescue, take_lock, take_turn
from ..plugin_utils._engine.verdict import verdict

_PHASES = {
    "observe": observe,
    "observe_other": observe_other,
    "plan": decide,
    "lock": take_lock,
    "turn": take_turn,
    "rescue": rescue,
    "finish": finish,
    "conclude": conclude,
    "verdict": verdict,
}


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        task = Task(self, task_vars)
        try:
            # In a forked worker, each collection also copies the pages that it shares with Ansible.
            with rare_collections():
                phases = fleet.PHASES if fleet.serves_fleet(task) else _PHASES
                result = phases[self._task.args["phase"]](task)
        except RunFailed as error:
            return output.run_failure(task.result, str(error), task.can_be_rescued)
        except FailedElsewhere as error:
            return output.host_failure(task.result, str(error))
        except (QuorateError, OSError) as error:
            return output.host_failure(task.result, task.failure_text(error))
        result = {**task.result, **result}
        if task.notes:
            result["msg"] = " ".join(task.notes)
        return result
