#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: _step
short_description: Carry out one step of a plan on a host (private)
description:
  - Runs several operations in one call, under the run's lock. It may change in any release, so use the roles instead.
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
extends_documentation_fragment:
  - quorate.etcd.requirements
options:
  request:
    description: The operations and their context, as JSON.
    type: str
    required: true
  secrets:
    description: The password and private keys that the operations need, as JSON in base64.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Use the role, which calls this module
  ansible.builtin.include_role:
    name: quorate.etcd.etcd
"""

from typing import Any

from ..module_utils._base.startup.garbage import rare_collections
from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._base.startup.zip_import import compile_once

ARGUMENTS: dict[str, dict[str, Any]] = {
    # It holds settings and URLs, and a URL's query may be a secret.
    "request": {"type": "str", "required": True, "no_log": True},
    "secrets": {"type": "str", "required": True, "no_log": True},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    compile_once()
    with rare_collections():
        from ..module_utils._operations.runner import perform

        respond(module, lambda: perform(module.params["request"], module.params["secrets"], module.check_mode))


if __name__ == "__main__":
    main()
