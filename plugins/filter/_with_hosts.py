# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible skips a play that has no hosts or no tasks, and exits with 0. The playbooks' `hosts` fails instead."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ansible.errors import AnsibleFilterError

from ..module_utils._base.errors import QuorateError
from ..plugin_utils._analysis.inputs.groups import named_groups
from ..plugin_utils._analysis.report.input_warnings import no_such_group
from ..plugin_utils._engine.ansible_internals import command_line_option
from ..plugin_utils._engine.command_line import why_skipped

DOCUMENTATION = r"""
name: _with_hosts
short_description: Private to this collection's playbooks
description:
  - Gives back the names of inventory groups, and fails if a play on them would be skipped. Do not call it yourself.
author: The quorate.etcd maintainers (!UNKNOWN)
"""

# These run nothing, and often have no inventory.
_DRY_OPTIONS = ("syntax", "listhosts", "listtasks", "listtags")


def with_hosts(given: Any, groups: Mapping[str, Sequence[str]]) -> str:
    try:
        named = named_groups(given)
    except QuorateError as error:
        raise AnsibleFilterError(str(error)) from None
    pattern = ",".join(named)
    if any(command_line_option(name) for name in _DRY_OPTIONS):
        return pattern
    for group in named:
        if not groups.get(group):
            raise AnsibleFilterError(f"{no_such_group(group, groups)} Name etcd's group with -e etcd_group=NAME.")
    # If only some clusters of a fleet are left out, the run itself names them.
    causes = [why_skipped(group, groups) for group in named]
    if all(causes):
        raise AnsibleFilterError(causes[0])
    return pattern


class FilterModule:
    def filters(self) -> dict[str, Callable[..., str]]:
        return {"_with_hosts": with_hosts}
