# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible's default output, without the lines that say nothing about this collection's roles."""

from __future__ import annotations

DOCUMENTATION = r"""
name: plain
type: stdout
short_description: Short, plain output for the roles of quorate.etcd
version_added: 2.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - In this collection's roles, a host that had no work in a task prints nothing, and a failure is printed once, as
    plain text.
  - All other tasks are printed as by P(ansible.builtin.default#callback), which has the same options.
  - With C(-v), every task is printed as by that callback.
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
requirements:
  - Set it as the stdout callback in Ansible's configuration.
"""

EXAMPLES = r"""
# In ansible.cfg:
#   [defaults]
#   stdout_callback = quorate.etcd.plain
#
# Or in the shell:
#   export ANSIBLE_STDOUT_CALLBACK=quorate.etcd.plain
"""

# ruff: noqa: E402
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.callback.default import CallbackModule as DefaultCallback
from ansible.utils.display import Display

from ..plugin_utils._engine.ansible_internals import task_of_include, task_of_result, values_of_result
from ..plugin_utils._engine.output import PRINTED, WORKED

_OWN_ACTION = "quorate.etcd._role"
_OWN_ROLES = Path(__file__).resolve().parents[2] / "roles"
# A result with one of these has something to tell the operator.
_NEWS = (WORKED, "changed", "warnings", "deprecations")


class CallbackModule(DefaultCallback):
    """It leaves lines out, and prints nothing that the default callback would hide. So it cannot show a secret."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "quorate.etcd.plain"

    def __init__(self) -> None:
        super().__init__()
        # The messages of the current task. Hosts that stop at a barrier all have the same one.
        self.printed_failures: set[str] = set()

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self.printed_failures.clear()
        super().v2_playbook_on_task_start(task, is_conditional)

    def v2_runner_on_ok(self, result: Any) -> None:
        if not _is_shortened(result) or _has_news(values_of_result(result)):
            super().v2_runner_on_ok(result)

    def v2_runner_item_on_ok(self, result: Any) -> None:
        if not _is_shortened(result) or _has_news(values_of_result(result)):
            super().v2_runner_item_on_ok(result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        if not _is_shortened(result):
            super().v2_runner_on_skipped(result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        values = values_of_result(result)
        # Without that key, the result is censored by no_log, or the failure is one of Ansible's own.
        if not _is_shortened(result) or PRINTED not in values:
            super().v2_runner_on_failed(result, ignore_errors)
            return
        for warning in values.get("warnings", ()):
            Display().warning(warning)
        message = str(values["msg"])
        if values[PRINTED] or message in self.printed_failures:
            return
        self.printed_failures.add(message)
        to_stderr = self.get_option("display_failed_stderr")
        Display().display(f"[ERROR]: {message}", color=constants.COLOR_ERROR, stderr=to_stderr)

    def v2_playbook_on_include(self, included_file: Any) -> None:
        if Display().verbosity or not _is_in_own_role(task_of_include(included_file)):
            super().v2_playbook_on_include(included_file)


def _is_shortened(result: Any) -> bool:
    return not Display().verbosity and task_of_result(result).action == _OWN_ACTION


def _has_news(values: Mapping[str, Any]) -> bool:
    return any(values.get(key) for key in _NEWS)


def _is_in_own_role(task: Any) -> bool:
    """The file decides, because Ansible also counts the user's tasks of `maintain` as tasks of the role."""
    file, dummy, _line = task.get_path().rpartition(":")
    return _OWN_ROLES in Path(file).resolve().parents
