#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_user
short_description: Manage an etcd user, its password and its roles
version_added: 1.1.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Creates, changes or removes one user. Run it on one host only.
  - O(user) and O(password) are those with which the module logs in. O(name) and O(new_password) belong to the user that
    it manages.
extends_documentation_fragment:
  - quorate.etcd.attributes
  - quorate.etcd.requirements
  - quorate.etcd.connection
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
    details: It shows that a password changes, and never the password.
options:
  name:
    description: The user's name. For a client that comes with a certificate, that is its CommonName.
    type: str
    required: true
  state:
    description: The user C(root) cannot be removed while authentication is on.
    type: str
    default: present
    choices: [present, absent]
  new_password:
    description:
      - The password that the user is to have, of 72 bytes at most.
      - Without it, an existing user keeps its password. A new one gets a random one that nobody knows, and so can come
        only with a certificate.
    type: str
  update_password:
    description: When an existing user gets O(new_password).
    type: str
    default: always
    choices:
      always: If it differs. While authentication is off, it is compared with the hash in a temporary snapshot. If the
        database is over 256 MiB, or the host's libcrypt lacks bcrypt, it is then set at every run.
      on_create: Never.
  roles:
    description: All the roles that the user is to have. Without this option, it keeps those that it has.
    type: list
    elements: str
  cluster_id:
    description: Fail if the endpoints belong to another cluster than the one with this hexadecimal ID.
    type: str
"""

EXAMPLES = r"""
- name: Create the user that authentication needs
  quorate.etcd.etcd_user:
    name: root
    new_password: "{{ vault_etcd_root }}"
    roles: [root]
    user: root
    password: "{{ vault_etcd_root }}"
  run_once: true
"""

RETURN = r"""
user:
  description: The user's C(name) and C(roles). Null for a user that is absent.
  returned: success
  type: dict
"""

from dataclasses import replace

from ..module_utils._base.outcome import Outcome
from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._etcd_api.client.connection import CONNECTION_ARGUMENTS
from ..module_utils._model.operations.access import KeepUser
from ..module_utils._operations.access import keep_user
from ..module_utils._operations.step.context import module_context

ARGUMENTS = {
    **CONNECTION_ARGUMENTS,
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "default": "present", "choices": ["present", "absent"]},
    "new_password": {"type": "str", "no_log": True},
    "update_password": {"type": "str", "default": "always", "choices": ["always", "on_create"], "no_log": False},
    "roles": {"type": "list", "elements": "str"},
    "cluster_id": {"type": "str"},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    params = module.params
    roles = params["roles"]
    if roles is not None:
        roles = tuple(role.strip() for role in roles if role.strip())
    operation = KeepUser(
        name=params["name"],
        present=params["state"] == "present",
        roles=roles,
        update_password=params["update_password"] == "always",
    )

    def work() -> Outcome:
        secrets = {} if params["new_password"] is None else {operation.password_secret: params["new_password"]}
        return keep_user(replace(module_context(params, module.check_mode), secrets=secrets), operation)

    respond(module, work)


if __name__ == "__main__":
    main()
