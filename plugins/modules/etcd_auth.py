#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_auth
short_description: Turn etcd's authentication on or off
version_added: 1.1.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - It takes effect at once, on all members and with no restart. Run it on one host only.
  - Turning it on needs the user C(root) with the role C(root), and likewise O(user) if that is given.
  - If O(user) or O(client_cert) is given and is not let in afterwards, authentication is turned off again. For that,
    the user C(quorate-etcd-way-back) exists for a moment. With neither option there is no such rollback.
  - From then on every client needs a user, and this module does not look for clients that have none. kube-apiserver
    needs TLS, and a user with the role C(root) that is named as its certificate's CommonName.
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
  enabled:
    description: Whether clients have to log in, or come with the certificate of a user.
    type: bool
    required: true
  cluster_id:
    description: Fail if the endpoints belong to another cluster than the one with this hexadecimal ID.
    type: str
"""

EXAMPLES = r"""
- name: Turn authentication on, unless that would lock root out
  quorate.etcd.etcd_auth:
    enabled: true
    user: root
    password: "{{ vault_etcd_root }}"
  run_once: true
"""

RETURN = r"""
enabled:
  description: Whether authentication is on.
  returned: success
  type: bool
"""

from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._etcd_api.client.connection import CONNECTION_ARGUMENTS
from ..module_utils._model.operations.access import SetAuthentication
from ..module_utils._operations.access import set_authentication
from ..module_utils._operations.step.context import module_context

ARGUMENTS = {
    **CONNECTION_ARGUMENTS,
    "enabled": {"type": "bool", "required": True},
    "cluster_id": {"type": "str"},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    operation = SetAuthentication(module.params["enabled"])
    respond(module, lambda: set_authentication(module_context(module.params, module.check_mode), operation))


if __name__ == "__main__":
    main()
