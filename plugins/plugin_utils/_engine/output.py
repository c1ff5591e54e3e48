"""What the operator reads under Ansible's default callback: plain text, and nothing from a host that had no work.

That callback prints a line for each host and task, and shows any text as JSON. So text goes to Ansible's display, and
a result that says nothing passes for that of a loop with no item, of which the callback prints nothing. A version of
Ansible that ignores this prints its usual lines, and nothing else depends on it. With -v every result is shown.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ansible import constants
from ansible.release import __version__
from ansible.utils.display import Display

from ...module_utils._model.versions import parse_version

# From this version on, Ansible prints the message of every failure itself, as plain text.
_PRINTS_FAILURES = parse_version(__version__) >= (2, 19)
# Ansible takes these from the items of a loop.
_READ_FROM_ITEMS = ("ansible_facts", "ansible_stats")


def say(lines: Iterable[str], color: str | None = None) -> None:
    """A callback that prints JSON has the lines in the task's result, and text beside that would spoil it."""
    colors = {"WARNING": constants.COLOR_WARN, "ERROR": constants.COLOR_ERROR}
    for line in lines if "json" not in constants.DEFAULT_STDOUT_CALLBACK else ():
        Display().display(line, color=color or colors.get(line.partition(" ")[0]))


def silent(ansible_task: Any, result: dict[str, Any]) -> dict[str, Any]:
    if Display().verbosity or ansible_task.loop:
        return result
    ansible_task.loop = [None]
    return {**result, "results": [{key: result[key] for key in _READ_FROM_ITEMS if key in result}]}


def failure(ansible_task: Any, result: dict[str, Any], message: str) -> dict[str, Any]:
    """The message is said once. It stays in `msg`, for a playbook that rescues the role."""
    if _PRINTS_FAILURES:
        # Without this, Ansible quotes the role's own task below the message, which is not where the fault lies.
        ansible_task._ds = None
    else:
        say(message.splitlines(), constants.COLOR_ERROR)
    return silent(ansible_task, {**result, "failed": True, "msg": message})
