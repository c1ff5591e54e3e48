# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible skips a play that has no hosts or no tasks, and exits with 0. The playbooks' `hosts` fails instead."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ansible.errors import AnsibleFilterError

from ..plugin_utils._analysis.report.input_warnings import no_such_group
from ..plugin_utils._engine.ansible_internals import command_line_option
from ..plugin_utils._engine.command_line import why_skipped

DOCUMENTATION = r"""
name: _with_hosts
short_description: Private to this collection's playbooks
description:
  - Gives back the name of an inventory group, and fails if a play on it would be skipped. Do not call it yourself.
author: The quorate.etcd maintainers (!UNKNOWN)
"""

# These run nothing, and often have no inventory.
_DRY_OPTIONS = ("syntax", "listhosts", "listtasks", "listtags")


def with_hosts(group: str, groups: Mapping[str, Sequence[str]]) -> str:
    group = str(group).strip()
    if any(command_line_option(name) for name in _DRY_OPTIONS):
        return group
    if not groups.get(group):
        raise AnsibleFilterError(f"{no_such_group(group, groups)} Name etcd's group with -e etcd_group=NAME.")
    cause = why_skipped(group, groups)
    if cause:
        raise AnsibleFilterError(cause)
    return group


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"_with_hosts": with_hosts}
