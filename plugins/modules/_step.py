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
  digest:
    description: The digest of the code that carries out the operations.
    type: str
    required: true
  code:
    description: That code, as a zip file in base64. Without it, a host that lacks the code says so and does nothing.
    type: str
"""

EXAMPLES = r"""
- name: Use the role, which calls this module
  ansible.builtin.include_role:
    name: quorate.etcd.etcd
"""

import base64
import importlib
import sys
from typing import Any

from ..module_utils._base.startup.code_cache import PACKAGE, find_code, store_code
from ..module_utils._base.startup.garbage import rare_collections
from ..module_utils._base.startup.module import MaskingModule

ARGUMENTS: dict[str, dict[str, Any]] = {
    # It holds settings and URLs, and a URL's query may be a secret.
    "request": {"type": "str", "required": True, "no_log": True},
    "secrets": {"type": "str", "required": True, "no_log": True},
    "digest": {"type": "str", "required": True},
    # It is no secret, and far too long for a log.
    "code": {"type": "str", "no_log": True},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    digest = module.params["digest"]
    folder = find_code(digest)
    if not folder and not module.params["code"]:
        module.exit_json(lacks_code=True)
    if not folder:
        try:
            folder = store_code(digest, base64.b64decode(module.params["code"]))
        except OSError as error:
            module.fail_json(msg=f"The step's code cannot be unpacked: {error}. Fix this and run again.")
    sys.path.insert(0, folder)
    with rare_collections():
        importlib.import_module(f"{PACKAGE}.module_utils._operations.step.runner").run_step(module)


if __name__ == "__main__":
    main()
