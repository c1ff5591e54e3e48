#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_defrag
short_description: Give back the disk space that etcd no longer uses
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Defragments the voters that have enough waste, one at a time and the leader last. Run it on one host only.
  - A member answers nothing meanwhile. So the others must hold quorum, it hands over the leadership first, and it
    must have caught up before the next one starts.
  - Under a C(NOSPACE) alarm it defragments regardless of the limits, and then disarms the alarm if every database is
    below its quota.
extends_documentation_fragment:
  - quorate.etcd.attributes
  - quorate.etcd.requirements
  - quorate.etcd.connection
attributes:
  check_mode:
    support: partial
    details: It cannot foresee which members the compaction would make worth defragmenting.
  diff_mode:
    support: full
options:
  name:
    description: Defragment only the member with this name, and disarm no alarm.
    type: str
  id:
    description: Defragment only the member with this hexadecimal ID, and disarm no alarm.
    type: str
  min_percent:
    description: Leave a member alone unless this share of its database file is waste.
    type: float
    default: 20
  min_bytes:
    description: Leave a member alone unless this much of its database file is waste. It takes units, as in V(100M).
    type: bytes
    default: 10M
  compact:
    description:
      - First drop the history of all keys, which cannot be undone. Clients that watch from an older revision must list
        again.
      - Kubernetes compacts by itself every five minutes.
    type: bool
    default: false
  cluster_id:
    description: Fail if the endpoints belong to another cluster than the one with this hexadecimal ID.
    type: str
  allow_downtime:
    description: Go on where the other members are no quorum, as in a cluster of one or two. Writes then pause.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Defragment the members that need it
  quorate.etcd.etcd_defrag:
  run_once: true

- name: Get out of a NOSPACE alarm
  quorate.etcd.etcd_defrag:
    compact: true
  run_once: true
"""

RETURN = r"""
cluster_id:
  description: The cluster's hexadecimal ID.
  returned: success
  type: str
defragmented:
  description: The names of the members that were defragmented, in that order.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._etcd_api.client.connection import CONNECTION_ARGUMENTS
from ..module_utils._model.operations.maintenance import ReclaimSpace
from ..module_utils._operations.maintenance import reclaim_space
from ..module_utils._operations.step.context import module_context

ARGUMENTS = {
    **CONNECTION_ARGUMENTS,
    "name": {"type": "str"},
    "id": {"type": "str"},
    "min_percent": {"type": "float", "default": 20},
    "min_bytes": {"type": "bytes", "default": "10M"},
    "compact": {"type": "bool", "default": False},
    "cluster_id": {"type": "str"},
    "allow_downtime": {"type": "bool", "default": False},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    params = module.params
    operation = ReclaimSpace(
        name=params["name"] or "",
        member_id=params["id"] or "",
        min_percent=params["min_percent"],
        min_bytes=params["min_bytes"],
        compact_first=params["compact"],
        allow_downtime=params["allow_downtime"],
    )
    respond(module, lambda: reclaim_space(module_context(params, module.check_mode), operation))


if __name__ == "__main__":
    main()
