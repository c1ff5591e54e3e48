#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _role
short_description: Run one phase of this collection's roles (private)
description:
  - The roles' task files call this action. It may change in any release, so use the roles instead.
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
extends_documentation_fragment:
  - quorate.etcd.requirements
options:
  phase:
    description: What to do.
    type: str
    required: true
    choices: [observe, observe_other, plan, lock, turn, rescue, finish, conclude, verdict]
  job:
    description: The entry point that the run is for.
    type: str
  again:
    description: Whether this round continues a run.
    type: bool
  with_others:
    description: Whether the hosts of the other group have been observed in this round.
    type: bool
  locking:
    description: Whether the hosts have just tried to take the lock.
    type: bool
  index:
    description: Which step of the plan to take.
    type: int
"""

EXAMPLES = r"""
- name: Use the role, which calls this action
  ansible.builtin.include_role:
    name: quorate.etcd.etcd
"""
