"""What the operator reads under Ansible's default callback: plain text, and nothing from a host that had no work.

That callback prints a line for each host and task, and shows any text as JSON. So text goes to Ansible's display, and
a result that says nothing passes for that of a loop, of which the callback prints nothing. That
leans on Ansible's insides, so a version newer than the tested ones gets its usual lines. So does a run with -v.
"""

from __future__ import annotations

import copy
from collections.abc import Iterable
from typing import Any

from ansible import constants
from ansible.release import __version__
from ansible.utils.display import Display

from ...module_utils._model.versions import minor

_VERSION = minor(__version__)
# From the first, Ansible prints the message of every failure itself. From the second, it has a class for results.
_PRINTS_FAILURES, _TYPED_RESULTS, _NEWEST_TESTED = (2, 19), (2, 21), (2, 22)
# Ansible takes these from the items of a loop.
_READ_FROM_ITEMS = ("ansible_facts", "ansible_stats")


def say(lines: Iterable[str], color: str | None = None) -> None:
    """A callback that prints JSON has the lines in the task's result, and text beside that would spoil it."""
    colors = {"WARNING": constants.COLOR_WARN, "ERROR": constants.COLOR_ERROR}
    for line in lines if "json" not in constants.DEFAULT_STDOUT_CALLBACK else ():
        Display().display(line, color=color or colors.get(line.partition(" ")[0]))


def silent(ansible_task: Any, result: dict[str, Any]) -> dict[str, Any]:
    if Display().verbosity or ansible_task.loop or _VERSION > _NEWEST_TESTED:
        return result
    if _VERSION >= _TYPED_RESULTS:
        _send_as_loop()
        return result
    ansible_task.loop = [None]
    return {**result, "results": [{key: result[key] for key in _READ_FROM_ITEMS if key in result}]}


def _send_as_loop() -> None:
    """An action can no longer give a loop's items. This worker process sends one result, and then ends."""
    queue = Display()._final_q
    send = queue.send_task_result

    def send_as_loop(host: Any, ansible_task: Any, result: Any) -> None:
        ansible_task.loop, result.loop_results = [None], [copy.copy(result)]
        send(host, ansible_task, result)

    queue.send_task_result = send_as_loop


def failure(ansible_task: Any, result: dict[str, Any], message: str) -> dict[str, Any]:
    """The message is said once. It stays in `msg`, for a playbook that rescues the role."""
    if _VERSION < _PRINTS_FAILURES:
        say(message.splitlines(), constants.COLOR_ERROR)
    elif _VERSION <= _NEWEST_TESTED:
        # Without this, Ansible quotes the role's own task below the message, which is not where the fault lies.
        ansible_task._ds = None
    return silent(ansible_task, {**result, "failed": True, "msg": message})
