"""The task `lab`: has the lab that started molecule run a method of tests/lab/molecule_actions.py."""

from __future__ import annotations

import json
import os
import socket
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        if "LAB_SOCKET" not in os.environ:
            raise AnsibleActionFail("This scenario needs the lab's hosts. Start it with `python -m lab molecule`.")
        with socket.socket(socket.AF_UNIX) as lab:
            lab.connect(os.environ["LAB_SOCKET"])
            lab.sendall(json.dumps(self._task.args).encode() + b"\n")
            return {"changed": False, **json.load(lab.makefile())}
