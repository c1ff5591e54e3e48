"""The plan, the result and a refusal as plain text, under any callback.

Ansible's default callback shows a task's result as JSON, or not at all. So this text goes to Ansible's display.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ansible import constants
from ansible.utils.display import Display

# These keys of a task's result are for the callback quorate.etcd.plain.
# The host has carried out a step.
WORKED = "worked"
# Every failure of the roles has this key. It is true if the reason has been printed already.
PRINTED = "printed"

_SEE_ABOVE = "The reason is printed above."


def say(lines: Iterable[str], color: str | None = None) -> None:
    # A callback that prints JSON has the lines in the task's result, and text beside that would spoil the JSON.
    if _prints_json():
        return
    colors = dict.fromkeys(("ERROR", "FAILED", "NO-QUORUM"), constants.COLOR_ERROR)
    colors["WARNING"] = constants.COLOR_WARN
    for line in lines:
        first_word = line.partition(" ")[0]
        Display().display(line, color=color or colors.get(first_word))


def host_failure(result: dict[str, Any], reason: str) -> dict[str, Any]:
    """The result of a task that has failed on one host. The callback prints the reason."""
    return {**result, "failed": True, "msg": reason, PRINTED: False}


def run_failure(result: dict[str, Any], reason: str, can_be_rescued: bool) -> dict[str, Any]:
    """Print why the run as a whole fails, and give the failed task's result."""
    say(reason.splitlines(), constants.COLOR_ERROR)
    return printed_failure(result, reason, can_be_rescued)


def printed_failure(result: dict[str, Any], reason: str, can_be_rescued: bool) -> dict[str, Any]:
    """The default callback prints a failed task's result, so it repeats the text only where it is needed as data."""
    if can_be_rescued or _prints_json() or Display().verbosity:
        return {**result, "failed": True, "msg": reason, PRINTED: True}
    without_text = {key: value for key, value in result.items() if key != "lines"}
    return {**without_text, "failed": True, "msg": _SEE_ABOVE, PRINTED: True}


def _prints_json() -> bool:
    return "json" in constants.DEFAULT_STDOUT_CALLBACK
