#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_restore
short_description: Build a data directory from an etcd snapshot
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Verifies a snapshot on the managed host, and builds from it the data directory of a new cluster of one member. Grow
    that with M(quorate.etcd.etcd_member).
  - The directory appears whole or not at all, and one that holds anything else is never overwritten. No service is
    stopped, configured or started. The playbook C(quorate.etcd.restore) does the whole job.
  - It notes in the directory what it restored. Repeating the task changes nothing, also after etcd has written there.
  - Where etcd can, the revision is raised and marked as compacted, so that Kubernetes drops its caches.
requirements:
  - C(etcdutl) or C(etcdctl) on the managed host
extends_documentation_fragment:
  - quorate.etcd.attributes
  - quorate.etcd.requirements
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  snapshot:
    description: The snapshot file on the managed host.
    type: path
    required: true
  data_dir:
    description: The data directory. It must be missing or empty, and may be a mount point.
    type: path
    required: true
  name:
    description: The member's name.
    type: str
    required: true
  peer_urls:
    description: The peer URLs that the member will advertise.
    type: list
    elements: str
    required: true
  token:
    description:
      - The cluster token, from which the new IDs follow. By default a random one, so that no member of the old
        cluster can mix with the new.
    type: str
  owner:
    description: The user that etcd runs as, who gets the files. By default, the user that runs this module.
    type: str
  replaced_revision:
    description:
      - The revision of the cluster that this one replaces. The new cluster begins one billion above it, or above the
        snapshot's if that is higher.
      - Give it if that cluster was itself restored after the snapshot was taken. Otherwise the revision goes back, and
        its watchers miss writes.
    type: int
    version_added: 2.0.0
"""

EXAMPLES = r"""
- name: Unpack a snapshot
  quorate.etcd.etcd_restore:
    snapshot: /var/backups/etcd/latest.db
    data_dir: /var/lib/etcd/restored
    name: etcd1
    peer_urls: [https://192.0.2.11:2380]
    owner: etcd
  become: true
"""

RETURN = r"""
cluster_id:
  description: The new cluster's hexadecimal ID. Empty in check mode until the directory exists.
  returned: success
  type: str
member_id:
  description: The member's hexadecimal ID. Empty in check mode until the directory exists.
  returned: success
  type: str
sha256:
  description: The SHA-256 of the snapshot file.
  returned: success
  type: str
revision_bumped:
  description: Whether the revision was raised, which needs etcd 3.4.27, 3.5.10 or later.
  returned: changed, except in check mode
  type: bool
"""

from typing import Any

from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._model.operations.restore import UnpackSnapshot
from ..module_utils._operations.restore import unpack_snapshot
from ..module_utils._operations.step.context import Context

ARGUMENTS: dict[str, dict[str, Any]] = {
    "snapshot": {"type": "path", "required": True},
    "data_dir": {"type": "path", "required": True},
    "name": {"type": "str", "required": True},
    "peer_urls": {"type": "list", "elements": "str", "required": True},
    "token": {"type": "str", "no_log": False},
    "owner": {"type": "str"},
    "replaced_revision": {"type": "int"},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    params = module.params
    operation = UnpackSnapshot(
        snapshot=params["snapshot"] or "",
        data_dir=params["data_dir"] or "",
        name=params["name"] or "",
        peer_urls=tuple(params["peer_urls"] or ()),
        token=params["token"] or "",
        owner=params["owner"] or "",
        replaced_revision=params["replaced_revision"] or 0,
    )
    respond(module, lambda: unpack_snapshot(Context(check_mode=module.check_mode), operation))


if __name__ == "__main__":
    main()
