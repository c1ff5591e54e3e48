#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_config
short_description: Set and remove etcd's settings in place
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Changes each setting where it is in force, whether that is an env file, the YAML file of C(--config-file), an
    C(Environment=) line or a flag. Comments, quoting, line endings and all other settings stay as they are.
  - Reads env files as systemd does, and reads the result again before it writes. If a value would not arrive, or
    another would change, it fails and changes nothing.
  - Refuses a value that etcd would refuse or misread, such as C(8GB) for a number of bytes. It warns of a name that
    etcd does not know, of a file that is missing, and of a change after which etcd would not find its data.
  - Never restarts etcd. It reloads systemd when it has changed a unit or a drop-in.
extends_documentation_fragment:
  - quorate.etcd.attributes
  - quorate.etcd.requirements
  - quorate.etcd.config_files
  - ansible.builtin.files
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
    details: Values of password-like keys and credentials in URLs are masked.
options:
  settings:
    description:
      - The settings by their variable names, such as C(ETCD_INITIAL_CLUSTER), also where etcd takes flags or YAML.
      - A null value removes the key. Booleans and numbers are spelled as etcd wants them, and lists are joined with
        commas. A value with a line break is refused.
    type: dict
    required: true
  path:
    description:
      - The env file or YAML file, as an absolute path. By default, the file that the service reads.
      - If the service reads this file, new keys go here, and the others change where they are in force.
      - If no etcd service reads it, this file alone is edited. Its content tells an env file from YAML.
    type: path
    aliases: [dest]
  service:
    description:
      - The systemd service. By default V(etcd) if that exists, or else the only service that runs etcd.
    type: str
  create:
    description:
      - Create O(path) and its folders if they are missing.
      - Without O(path), a missing file that the unit names is always created. A unit that reads no file gets one
        through a drop-in.
    type: bool
    default: false
  backup:
    description: Keep a copy of each changed file beside it, with the time in its name.
    type: bool
    default: false
notes:
  - The file options apply to RV(path). Files are always replaced atomically, so O(unsafe_writes) has no effect.
  - It refuses kubeadm's static pod, which kubelet would restart at once. The playbook C(quorate.etcd.cluster) changes
    that, one member at a time.
  - The values of password-like keys, and credentials in URLs, are masked in the host's journal and in the result. For
    a secret under any other name, set C(no_log) on the task.
"""

EXAMPLES = r"""
- name: List the members in the file that etcd reads
  quorate.etcd.etcd_config:
    settings:
      ETCD_INITIAL_CLUSTER:
        - etcd1=http://192.0.2.11:2380
        - etcd2=http://192.0.2.12:2380
      ETCD_INITIAL_CLUSTER_STATE: existing

- name: Raise the quota and drop a setting
  quorate.etcd.etcd_config:
    settings:
      ETCD_QUOTA_BACKEND_BYTES: 8589934592
      ETCD_ENABLE_V2: null
    backup: true
  register: config

- name: Write a file before etcd is installed
  quorate.etcd.etcd_config:
    path: /etc/etcd/etcd.conf
    create: true
    mode: "0640"
    settings:
      ETCD_NAME: etcd2
      ETCD_CLIENT_CERT_AUTH: true
"""

RETURN = r"""
changed_keys:
  description: The keys that were set or removed.
  returned: success
  type: list
  elements: str
  sample: [ETCD_INITIAL_CLUSTER]
restart_required:
  description:
    - Whether etcd is running with other settings than it is now configured with, also from an earlier edit.
    - C(ETCD_INITIAL_CLUSTER) and the other bootstrap settings do not count, as a member with data ignores them.
    - Always V(false) for a file that no etcd service reads.
  returned: success
  type: bool
path:
  description: The file where new keys go, or the unit if it reads no file.
  returned: success
  type: str
  sample: /etc/default/etcd
backup_file:
  description: The first of RV(backup_files).
  returned: when O(backup=true) and an existing file changed
  type: str
backup_files:
  description: The copy of each file that changed.
  returned: when O(backup=true) and an existing file changed
  type: list
  elements: str
"""

from typing import Any

from ..module_utils._base.outcome import Outcome
from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._member.config.review import of_open_file
from ..module_utils._member.service.local_member import LocalMember
from ..module_utils._model.operations.member import Configure
from ..module_utils._operations.member import configure
from ..module_utils._operations.step.context import Context

ARGUMENTS: dict[str, dict[str, Any]] = {
    "settings": {"type": "dict", "required": True},
    "path": {"type": "path", "aliases": ["dest"]},
    "service": {"type": "str"},
    "create": {"type": "bool", "default": False},
    "backup": {"type": "bool", "default": False},
}


def main() -> None:
    module = MaskingModule(argument_spec=ARGUMENTS, add_file_common_args=True, supports_check_mode=True)
    params = module.params

    def set_attributes(path: str) -> bool:
        return bool(module.set_fs_attributes_if_different(module.load_file_common_arguments(params, path), False))

    context = Context(
        LocalMember(params["service"] or ""),
        module.check_mode,
        back_up=module.backup_local if params["backup"] else None,
        set_attributes=set_attributes,
        review_settings=True,
    )
    operation = Configure(
        params["settings"], path=params["path"] or "", create=params["create"], private=params["mode"] is not None
    )

    def work() -> Outcome:
        outcome = configure(context, operation)
        return outcome if module.check_mode else outcome + of_open_file(operation.settings, outcome.values["path"])

    respond(module, work)


if __name__ == "__main__":
    main()
