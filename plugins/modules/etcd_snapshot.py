#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_snapshot
short_description: Take a verified snapshot of an etcd cluster
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Streams a snapshot into a folder on the managed host, from a member that has just shown that it is current.
  - The file gets its name only after its checksum is verified. It has mode C(0600), and is a plain etcd snapshot that
    C(etcdutl snapshot restore) takes.
  - Without quorum the snapshot comes from the most advanced member that answers, and its name ends in
    C(-no-quorum.db).
  - Every run takes a new snapshot, and so reports a change.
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
  folder:
    description:
      - Where the snapshots are kept, as C(etcd-CLUSTER_ID-UTC_TIME.db). A missing folder is made with mode C(0700).
      - Its disk needs room for the database and 128 MiB more.
    type: path
    required: true
  keep:
    description:
      - How many snapshots of this cluster to keep, counting the new one. Older ones go once it is safe on disk.
        Without this option, none is deleted.
      - Only snapshots that the new one has grown out of are counted. Those from before a wipe or a restore by hand
        stay, although the cluster has the same ID.
      - Snapshots without quorum are counted apart, so they never displace a good one. Other files are left alone.
    type: int
  member_id:
    description: The hexadecimal ID of the member to stream from if it is healthy. By default, a follower.
    type: str
  cluster_id:
    description: Fail if the endpoints belong to another cluster than the one with this hexadecimal ID.
    type: str
  allow_v2_loss:
    description: Go on although the cluster holds keys of the v2 API, which no snapshot includes.
    type: bool
    default: false
  verify_data:
    description:
      - First compare the voters' data by hash. The snapshot then comes from the majority, whatever O(member_id) says.
        If the data differs and there is no majority, none is taken.
    type: bool
    default: true
    version_added: 2.0.0
"""

EXAMPLES = r"""
- name: Back up etcd
  quorate.etcd.etcd_snapshot:
    folder: /var/backups/etcd
    keep: 14
  register: backup
  run_once: true
"""

RETURN = r"""
path:
  description: The snapshot's file.
  returned: success
  type: str
  sample: /var/backups/etcd/etcd-cdf818194e3a8c32-20260301T020000.125000Z.db
size:
  description: Its size in bytes. In check mode, the size of the database.
  returned: success
  type: int
sha256:
  description: The SHA-256 of the whole file. Empty in check mode.
  returned: success
  type: str
revision:
  description: The snapshot holds every write up to this revision, and may hold later ones.
  returned: success
  type: int
cluster_id:
  description: The cluster's hexadecimal ID.
  returned: success
  type: str
with_quorum:
  description: Whether the member was shown to be current.
  returned: success
  type: bool
pruned:
  description: The older snapshots that were deleted.
  returned: success
  type: list
  elements: str
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..module_utils._base.errors import QuorateError
from ..module_utils._base.outcome import Outcome
from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._etcd_api.client.connection import CONNECTION_ARGUMENTS
from ..module_utils._etcd_api.health.same_data import snapshot_source
from ..module_utils._model.backups.retention import Retention
from ..module_utils._model.operations.maintenance import TakeSnapshot
from ..module_utils._operations.maintenance import take_snapshot
from ..module_utils._operations.step.context import module_context

ARGUMENTS = {
    **CONNECTION_ARGUMENTS,
    "folder": {"type": "path", "required": True},
    "keep": {"type": "int"},
    "member_id": {"type": "str"},
    "cluster_id": {"type": "str"},
    "allow_v2_loss": {"type": "bool", "default": False},
    "verify_data": {"type": "bool", "default": True},
}


def snapshot(params: Mapping[str, Any], check_mode: bool) -> Outcome:
    keep = params["keep"]
    if keep is not None and keep < 1:
        raise QuorateError(f"Keeping {keep} snapshots would delete the new one too. Keep at least 1.")
    context = module_context(params, check_mode)
    member_id = params["member_id"] or ""
    checked = Outcome()
    if params["verify_data"]:
        member_id, checked = snapshot_source(context.connection(), context.cluster_id, member_id)
    operation = TakeSnapshot(params["folder"], Retention(keep or 0), member_id, params["allow_v2_loss"])
    taken = checked + take_snapshot(context, operation)
    return replace(taken, values=taken.values["snapshot"])


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    respond(module, lambda: snapshot(module.params, module.check_mode))


if __name__ == "__main__":
    main()
