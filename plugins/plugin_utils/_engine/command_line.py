"""The options of ansible-playbook that would make it skip a whole job, and exit with 0."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from .._analysis.core.wording import listed
from .ansible_internals import command_line_option, is_within_limit, load_playbook

_PLAYBOOKS = Path(__file__).resolve().parents[3] / "playbooks"
_IMPORT_KEYS = ("import_playbook", "ansible.builtin.import_playbook")
# The tags that select a task which has none.
_OF_UNTAGGED_TASKS = {"all", "untagged"}


def why_skipped(group: str, groups: Mapping[str, Sequence[str]]) -> str:
    """Why the play on this group would do nothing, or an empty string.

    A playbook that does other things as well is left alone, as there the options may be meant to select those.
    """
    imports = _own_imports()
    if not imports:
        return ""
    limit = command_line_option("subset")
    if limit and not is_within_limit(group, groups, limit):
        return (
            f"--limit {limit} leaves out every host of the group {group}, so nothing would be done. Run again without "
            f"--limit, or include {listed(groups[group])}."
        )
    if command_line_option("start_at_task"):
        return "--start-at-task would skip a part of the job. Run again without it: an interrupted job continues."
    if any("tags" in entry for entry in imports):
        return ""
    wanted = set(command_line_option("tags") or ["all"])
    unwanted = set(command_line_option("skip_tags") or ())
    if not wanted & _OF_UNTAGGED_TASKS or unwanted & _OF_UNTAGGED_TASKS:
        return "This playbook has no tags, so nothing would be done. Run again without --tags and --skip-tags."
    return ""


def _own_imports() -> list[Mapping[str, Any]]:
    """The run as a list of imports of this collection's playbooks. It is empty if the run holds anything else."""
    entries: list[Any] = []
    for playbook in command_line_option("args") or ():
        if _is_own(str(playbook)):
            entries.append({"import_playbook": playbook})
        else:
            entries += _entries_of(str(playbook))
    if not all(_imports_own(entry) for entry in entries):
        return []
    # They may be for different clusters, among which --limit chooses.
    if len(entries) > 1 and any("vars" in entry for entry in entries):
        return []
    return entries


def _entries_of(playbook: str) -> list[Any]:
    """A playbook that cannot be read here, such as another collection's, counts as one unknown entry."""
    try:
        entries = load_playbook(os.path.abspath(playbook))
    except (AnsibleError, OSError):
        return [None]
    return entries if isinstance(entries, list) else [None]


def _imports_own(entry: Any) -> bool:
    return isinstance(entry, Mapping) and any(_is_own(str(entry[key])) for key in _IMPORT_KEYS if key in entry)


def _is_own(playbook: str) -> bool:
    return playbook.startswith("quorate.etcd.") or Path(playbook).resolve().parent == _PLAYBOOKS
