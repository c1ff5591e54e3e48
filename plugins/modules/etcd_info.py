#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_info
short_description: Report the members and the health of an etcd cluster
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Reads the member list and probes every member from the managed host. It changes no key.
  - It succeeds with members down and with quorum lost, as long as one member gives the list.
  - It warns of members that are down or learners, alarms, a nearly full database, an even size and old versions.
extends_documentation_fragment:
  - quorate.etcd.attributes
  - quorate.etcd.requirements
  - quorate.etcd.connection
attributes:
  check_mode:
    support: full
  diff_mode:
    support: N/A
options:
  peer_urls:
    description:
      - Peer URLs to ask for the member list if no endpoint gives it, with the same certificates.
      - A member that was started without quorum answers only there.
    type: list
    elements: str
    default: []
seealso:
  - module: quorate.etcd.etcd_node_info
"""

EXAMPLES = r"""
- name: Look at the cluster
  quorate.etcd.etcd_info:
    endpoints: [https://192.0.2.1:2379, https://192.0.2.2:2379]
    ca_cert: /etc/kubernetes/pki/etcd/ca.crt
    client_cert: /etc/kubernetes/pki/apiserver-etcd-client.crt
    client_key: /etc/kubernetes/pki/apiserver-etcd-client.key
  register: etcd

- name: Go on only if the cluster can lose a member
  ansible.builtin.assert:
    that: etcd.spare_failures > 0
"""

RETURN = r"""
cluster_id:
  description: The cluster's hexadecimal ID.
  returned: success
  type: str
  sample: cdf818194e3a8c32
has_quorum:
  description: Whether RV(quorum) is V(yes).
  returned: success
  type: bool
quorum:
  description:
    - V(yes) if a voter served a linearizable read, or shows on its C(/health) page that it has quorum.
    - V(unknown) if voters that run and cannot be judged may have a majority. Otherwise V(no).
  returned: success
  type: str
healthy:
  description: Whether every member is healthy and no alarm is raised.
  returned: success
  type: bool
spare_failures:
  description: How many more voters can fail before writes stop.
  returned: success
  type: int
leader:
  description: The leader's entry of RV(members), or null without quorum.
  returned: success
  type: dict
endpoints:
  description: The client URLs that the voters advertise.
  returned: success
  type: list
  elements: str
alarms:
  description: The raised alarms.
  returned: success
  type: list
  elements: dict
  contains:
    member_id:
      description: The member that raised it.
      type: str
    kind:
      description: V(NOSPACE) or V(CORRUPT).
      type: str
members:
  description: The members, by name. What a member says of itself is empty or 0 unless it is reachable.
  returned: success
  type: list
  elements: dict
  contains:
    id:
      description: Its hexadecimal ID.
      type: str
    name:
      description: Its name, which is empty until it has started.
      type: str
    peer_urls:
      description: Where the other members reach it.
      type: list
      elements: str
    client_urls:
      description: The client URLs that it advertises.
      type: list
      elements: str
    is_learner:
      description: Whether it is a learner, and not a voter.
      type: bool
    is_leader:
      description: Whether it leads.
      type: bool
    started:
      description: Whether it has ever joined the cluster.
      type: bool
    reachable:
      description: Whether it answered the managed host.
      type: bool
    endpoint:
      description: The URL at which it answered.
      type: str
    healthy:
      description: For a voter, whether it served a linearizable read. For a learner, whether it knows the leader.
      type: bool
    unknown:
      description: Whether it runs and could not be judged, for example because of a TLS error. It is then not healthy.
      type: bool
    error:
      description: Why it is not healthy.
      type: str
    version:
      description: Its etcd version.
      type: str
    db_size:
      description: The size of its database file in bytes, which is what counts against the quota.
      type: int
    db_size_in_use:
      description: The bytes that defragmenting would leave.
      type: int
    raft_term:
      description: Its raft term.
      type: int
    raft_index:
      description: The last entry of the log that it knows to be committed.
      type: int
    raft_applied_index:
      description: The last entry of the log that it has applied.
      type: int
    revision:
      description: The revision of its key-value store.
      type: int
"""

from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._etcd_api.client.connection import CONNECTION_ARGUMENTS
from ..module_utils._model.operations.observe import SurveyCluster
from ..module_utils._operations.observe import survey_cluster
from ..module_utils._operations.step.context import module_context

ARGUMENTS = {
    **CONNECTION_ARGUMENTS,
    "peer_urls": {"type": "list", "elements": "str", "default": []},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    operation = SurveyCluster(tuple(module.params["peer_urls"] or ()))
    respond(module, lambda: survey_cluster(module_context(module.params, module.check_mode), operation))


if __name__ == "__main__":
    main()
