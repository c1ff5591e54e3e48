#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_member
short_description: Add, promote or remove a member of an etcd cluster
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Changes etcd's member list while clients keep writing. It neither starts nor stops etcd on any host.
  - A new member joins as a learner, which does not count towards quorum. Start it with RV(settings), then run the
    module again to promote it.
  - It refuses a change that would cost quorum, and moves the leadership away from a member before removing it.
  - Before it adds or promotes a member, it compares the voters' data, and refuses if that differs.
  - Members are matched exactly, by ID, by parsed peer URL or by whole name.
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
    description:
      - The member's name. Adding a member needs both O(name) and O(peer_urls).
      - etcd learns the name only when the member starts. Until then, only O(peer_urls) or O(id) finds it.
    type: str
  peer_urls:
    description:
      - The URLs at which the other members reach this one.
      - Together with O(id), and unless O(state=absent), they replace the peer URLs of that voter.
    type: list
    elements: str
  id:
    description: The hexadecimal ID of an existing member. Quote it, as YAML may take it for a number.
    type: str
  state:
    description: What the member should be.
    type: str
    default: present
    choices:
      present: Register it as a learner, promote it if it has caught up, and warn while it is still a learner.
      learner: Only register it. A member that is already a voter stays one.
      voter: Like V(present), but wait until it has started, has been promoted and serves.
      absent: Remove it. Its host keeps its data, and its etcd exits. If no member fits, the task fails as long as one
        may be meant, such as a member that has not started and so has no name.
  cluster_id:
    description: Fail if the endpoints belong to another cluster than the one with this hexadecimal ID.
    type: str
  allow_downtime:
    description:
      - etcd 3.3 has no learners, so a new member is a voter at once. Added to a lone member, it stops all writes until
        it has started. This option permits that.
    type: bool
    default: false
  wait:
    description:
      - Seconds to wait for etcd to accept a change. It refuses them for 5 seconds after a voter has connected.
      - With O(state=voter), also the seconds that the member has to start, and then from one sign of progress to the
        next. A learner that keeps making progress is waited for as long as it takes.
    type: float
    default: 60
notes:
  - etcd 3.5.1 to 3.5.19 do not save a promotion in the v3 store, which can break the upgrade to 3.6. The module warns
    when it promotes on one of them. Upgrading to 3.5.32 or later first repairs the store.
  - Soon after a host has vanished, the leader can be blocked for seconds in a write to it, and a removal in that time
    pauses all writes. If the task runs on the leader's host, it sees that and waits.
seealso:
  - module: quorate.etcd.etcd_config
  - module: quorate.etcd.etcd_info
"""

EXAMPLES = r"""
- name: Register this host with the cluster
  quorate.etcd.etcd_member:
    endpoints: [http://192.0.2.1:2379]
    name: etcd2
    peer_urls: [http://192.0.2.2:2380]
    state: learner
  register: joiner

- name: Write the settings that it must start with
  quorate.etcd.etcd_config:
    settings: "{{ joiner.settings }}"

- name: Start etcd
  ansible.builtin.systemd_service:
    name: etcd
    state: started
    no_block: true

- name: Wait until it is a voter
  quorate.etcd.etcd_member:
    endpoints: [http://192.0.2.1:2379]
    name: etcd2
    peer_urls: [http://192.0.2.2:2380]
    state: voter

- name: Remove a member, dead or alive
  quorate.etcd.etcd_member:
    name: etcd3
    state: absent
"""

RETURN = r"""
cluster_id:
  description: The cluster's hexadecimal ID.
  returned: success
  type: str
  sample: cdf818194e3a8c32
member:
  description:
    - The member afterwards, with the keys of RV(quorate.etcd.etcd_info#module:members). Null with O(state=absent).
    - In check mode, a member that would be added has an empty ID.
  returned: success
  type: dict
members:
  description: All members afterwards, as in RV(quorate.etcd.etcd_info#module:members).
  returned: success
  type: list
  elements: dict
settings:
  description:
    - What the member must first start with, ready for M(quorate.etcd.etcd_config).
    - Empty with O(state=absent), and for an unstarted member without O(name).
  returned: success
  type: dict
  sample:
    ETCD_NAME: etcd2
    ETCD_INITIAL_CLUSTER: etcd1=http://192.0.2.1:2380,etcd2=http://192.0.2.2:2380
    ETCD_INITIAL_CLUSTER_STATE: existing
    ETCD_INITIAL_ADVERTISE_PEER_URLS: http://192.0.2.2:2380
"""

from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._etcd_api.client.connection import CONNECTION_ARGUMENTS
from ..module_utils._model.operations.membership import EnsureMember
from ..module_utils._operations.membership import ensure_member
from ..module_utils._operations.step.context import module_context

ARGUMENTS = {
    **CONNECTION_ARGUMENTS,
    "name": {"type": "str"},
    "peer_urls": {"type": "list", "elements": "str"},
    "id": {"type": "str"},
    "state": {"type": "str", "default": "present", "choices": ["present", "learner", "voter", "absent"]},
    "cluster_id": {"type": "str"},
    "allow_downtime": {"type": "bool", "default": False},
    "wait": {"type": "float", "default": 60},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    params = module.params
    operation = EnsureMember(
        state=params["state"],
        name=params["name"] or "",
        peer_urls=tuple(params["peer_urls"] or ()),
        member_id=params["id"] or "",
        allow_downtime=params["allow_downtime"],
    )
    respond(module, lambda: ensure_member(module_context(params, module.check_mode), operation))


if __name__ == "__main__":
    main()
