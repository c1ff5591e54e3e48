#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_role
short_description: Manage an etcd role and its permissions
version_added: 1.1.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Creates, changes or removes one role. Run it on one host only.
  - New permissions are granted before old ones are revoked. They count only while authentication is on, which
    M(quorate.etcd.etcd_auth) sees to.
extends_documentation_fragment:
  - quorate.etcd.attributes
  - quorate.etcd.requirements
  - quorate.etcd.connection
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  name:
    description: The role's name. The role C(root) may do everything, and takes no permissions.
    type: str
    required: true
  state:
    description: A role that is removed is also taken from its users.
    type: str
    default: present
    choices: [present, absent]
  permissions:
    description: All the permissions that the role is to have. Without this option, it keeps those that it has.
    type: list
    elements: dict
    suboptions:
      prefix:
        description: All keys that begin with this. An empty one means every key.
        type: str
      key:
        description: One key or, with O(permissions[].range_end), the first of a range.
        type: str
      range_end:
        description: The first key after the range. A zero byte means no end.
        type: str
      access:
        description: What the role's users may do with those keys.
        type: str
        required: true
        choices: [read, write, readwrite]
  cluster_id:
    description: Fail if the endpoints belong to another cluster than the one with this hexadecimal ID.
    type: str
"""

EXAMPLES = r"""
- name: Let Patroni use its own keys
  quorate.etcd.etcd_role:
    name: patroni
    permissions:
      - prefix: /service/
        access: readwrite
  run_once: true
"""

RETURN = r"""
role:
  description: The role's C(name), and its C(permissions) in the form of the option. Null for a role that is absent.
  returned: success
  type: dict
"""

from ..module_utils._base.outcome import Outcome
from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._etcd_api.client.connection import CONNECTION_ARGUMENTS
from ..module_utils._model.accounts import ACCESS, permissions_from
from ..module_utils._model.operations.access import KeepRole
from ..module_utils._operations.access import keep_role
from ..module_utils._operations.step.context import module_context

_PERMISSION = {
    "prefix": {"type": "str"},
    "key": {"type": "str", "no_log": False},
    "range_end": {"type": "str"},
    "access": {"type": "str", "required": True, "choices": list(ACCESS)},
}
ARGUMENTS = {
    **CONNECTION_ARGUMENTS,
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
    "permissions": {"type": "list", "elements": "dict", "options": _PERMISSION},
    "cluster_id": {"type": "str"},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    params = module.params

    def work() -> Outcome:
        permissions = None if params["permissions"] is None else permissions_from(params["permissions"])
        operation = KeepRole(params["name"], params["state"] == "present", permissions)
        return keep_role(module_context(params, module.check_mode), operation)

    respond(module, work)


if __name__ == "__main__":
    main()
