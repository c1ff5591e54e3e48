#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_node_info
short_description: Read how etcd is set up on one host
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Returns the host's unit, effective settings, version, data directory and certificates, and its own view of the
    cluster. This is what the roles plan from.
  - A host with no etcd, or whose etcd does not answer, is a result and not a failure.
  - Connection options that are not set are worked out from etcd's settings, so a cluster with TLS needs none.
  - Private keys never leave the host, and secrets among the settings are masked.
  - It warns of faults in the settings, of a restart that is owed, and of members that are not healthy.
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
  service:
    description: The systemd unit. By default, the host's one unit that runs etcd.
    type: str
  config_file:
    description: The file in which new settings would go. By default, the one that the unit reads.
    type: path
  data_dir:
    description: Where to look for data. By default, where etcd's settings say.
    type: path
  details:
    description: The slower parts to read as well.
    type: list
    elements: str
    default: []
    choices:
      accounts: The cluster's users and roles, in RV(accounts).
      authentication: The same, but only if a run that turned authentication on was interrupted.
      certificates: The other certificates in the same folders, in RV(certificates).
      commit: The last committed raft index on disk, in RV(data).
      compaction: Whether Kubernetes compacts this cluster, in RV(is_compacted_by_kubernetes).
      disk: How long etcd has waited for its disk, in RV(disk_times).
      files: What the database and the log hold, and where they are damaged, in RV(files).
      journal: Why etcd stopped, in RV(last_error).
      others: The other etcds that run on this host, in RV(other_members).
      peers: Whether the members' ports can be reached, in RV(unreachable_peers) and RV(unreachable_clients).
      permissions: The files that other users can read or change, in RV(open_files).
      settings: The settings that this etcd does not know, in RV(unknown_settings).
      speed: How fast the member is at present, in RV(speed). This can take three seconds.
      v2: The keys of the v2 API, in RV(v2_keys).
  endpoints:
    description: Client URLs to ask for the cluster. By default, those on which this host's etcd listens.
    default: []
  ca_cert:
    description: The file with the CAs that sign the members' server certificates. By default, etcd's trusted CA file.
"""

EXAMPLES = r"""
- name: Look at this host's etcd
  quorate.etcd.etcd_node_info:
  become: true
  register: node

- name: Say which settings wait for a restart
  ansible.builtin.debug:
    var: node.setup.restart_keys
"""

RETURN = r"""
setup:
  description:
    - The service, with C(service), C(unit_file), C(state), C(enabled), C(pid), C(user), C(config_file) and C(files).
    - C(unmanaged) says how etcd runs if it has no unit and is not kubeadm's. Otherwise it is empty.
    - C(settings) is what etcd would get if it started now, keyed by variable name, and C(origins) says where each is
      written. C(running) is what the process got, and C(restart_keys) are the keys on which they differ.
    - C(variables) are those beside etcd's options that etcd or etcdctl reads, and C(unit_directives) names what unit
      files under /etc set.
    - For kubeadm's stacked etcd, C(static_pod) is the manifest, C(image) its image, and C(kubelet_stopped) says that
      nothing would start it. Its paths are given as the host has them.
    - C(problems) lists what is wrong, each with C(code), C(cause) and C(remedy).
  returned: success
  type: dict
software:
  description:
    - The C(binary), its C(version), the C(running_version) and the path of C(etcdctl). Each is empty where there is
      none.
  returned: success
  type: dict
data:
  description:
    - The data directory's C(path) and C(wal_path), whether it C(exists), and the C(member_id) and C(cluster_id) in its
      log, which are known while etcd is down. It is C(disposable) if it is shown to hold nothing.
    - With the detail V(commit), C(commit) is the last committed index. For a member that does not serve, its database
      counts too, and C(log_is_short) says that the database has entries which cannot be read from the log.
    - With the detail V(files), C(first_index) is the index of the log's first entry.
    - It is C(unused) if it is a package's cluster in which nothing was ever stored. For a member that does not serve,
      C(members) is the member list in its database.
  returned: success
  type: dict
set_aside:
  description:
    - While a restore is unfinished, the old cluster's data that it has moved aside on this host, with the keys of
      RV(data).
  returned: success
  type: dict
files:
  description:
    - With the detail V(files), for a member that is in no quorum. C(damage) has a sentence for each damaged file.
      C(trees) are the states of its database that can be read, and C(log) has the entries that match their checksums.
  returned: success
  type: dict
files_set_aside:
  description: The same for RV(set_aside), while the restored cluster has no quorum.
  returned: success
  type: dict
network:
  description: The C(hostname), the C(addresses), the C(default_address), and what the members' names C(resolved) to.
  returned: success
  type: dict
certificates:
  description:
    - The certificates (C(pems)) and the keys' public halves (C(public_keys)), by the path of their file. C(digests) has
      a short digest of each other file that a setting names.
    - With the detail V(certificates), C(beside) has the certificates in the same folders that no setting names.
  returned: success
  type: dict
access:
  description: The C(ca_file), C(cert_file) and C(key_file) with which this host talks to the cluster.
  returned: success
  type: dict
cluster:
  description: The cluster's C(id), C(leader), C(members) and C(alarms) as this host sees them, or null.
  returned: success
  type: dict
cluster_error:
  description: Why RV(cluster) is null.
  returned: success
  type: str
record:
  description: What the roles have noted on this host about removals, restores and CA rotations.
  returned: success
  type: dict
lock:
  description:
    - The C(holder) of the roles' lock on this host, and its C(seconds_left).
    - C(extension) is null unless the playbook C(maintain) has extended the lock for the time of your tasks.
  returned: success
  type: dict
trial:
  description:
    - The C(change) that an interrupted run was trying on this member, and whether it is C(in_force). Null if there is
      none.
  returned: success
  type: dict
disk_times:
  description:
    - With the detail V(disk), etcd's histograms C(wal_fsync) and C(backend_commit), which cover the C(seconds) since
      its process started. Null if the member does not serve its metrics.
    - Each has the C(count) of its samples, and C(buckets) as pairs of a bound in seconds and the number of samples that
      took no longer.
  returned: success
  type: dict
speed:
  description:
    - With the detail V(speed), the C(round_trips) to the other members in seconds, and the recent C(elections). Null if
      the member does not serve its metrics.
    - If its disk has ever been slow, the member is watched for some C(seconds). The histograms C(wal_fsync) and
      C(backend_commit) and the counts, such as C(writes) and C(slow_requests), cover that time.
  returned: success
  type: dict
unknown_settings:
  description: With the detail V(settings), those that this etcd does not know, each with the nearest one that it does.
  returned: success
  type: dict
unreachable_clients:
  description: With the detail V(peers), the members' client URLs to which this host cannot connect.
  returned: success
  type: list
  elements: str
outlook:
  description:
    - C(disks) has the file systems of the data and the log, each with its C(folder), C(free_bytes), C(free_inodes) and
      C(is_in_memory).
    - C(start_problems) has what would keep a running etcd from starting again, each with its C(cause),
      its C(remedy) and the C(key) of the setting at fault.
  returned: success
  type: dict
lost_listeners:
  description: The addresses on which the settings have etcd listen, and which this host does not have.
  returned: success
  type: list
  elements: str
has_left_address:
  description:
    - Whether this host has lost its member's address while the member is in no quorum. No other host is asked then,
      because the members' old addresses may belong to other machines.
  returned: success
  type: bool
left_behind:
  description: The data directories that etcd has not used since a rename, each with the keys of RV(data).
  returned: success
  type: list
  elements: dict
open_files:
  description:
    - With the detail V(permissions), the keys, data, snapshots and settings that every user can read or change, each
      with its C(path) and C(is_writable).
  returned: success
  type: list
  elements: dict
is_compacted_by_kubernetes:
  description:
    - With the detail V(compaction), whether the cluster has the key in which kube-apiserver notes its compactions. Null
      unless this host's member is healthy.
  returned: success
  type: bool
other_members:
  description:
    - With the detail V(others), each other etcd that runs on this host, with C(where) it runs, its C(member_id), and
      its C(cluster) or else an C(error).
  returned: success
  type: list
  elements: dict
suspended:
  description: Whether the job C(maintain) has stopped the member, and has not seen it back.
  returned: success
  type: bool
accounts:
  description:
    - With the detail V(accounts), whether authentication is C(enabled), the C(users) with their roles, and the C(roles)
      with their permissions. Null unless this host's member is healthy.
  returned: success
  type: dict
v2_keys:
  description: With the detail V(v2), how many keys the v2 API holds. Null where that is not known.
  returned: success
  type: int
unreachable_peers:
  description: With the detail V(peers), the members' peer URLs to which this host cannot connect.
  returned: success
  type: list
  elements: str
backups:
  description:
    - The host's part in the backup schedule. C(schedule) is null where it has none, C(timer_runs) says that the timer
      waits, and C(last_run) has C(started), C(next_due) and C(error).
  returned: success
  type: dict
failure:
  description:
    - With the detail V(journal), why etcd does not serve. It is empty if nothing shows a cause.
    - V(frozen) is a process that a signal has stopped, V(damaged) is data that etcd cannot read, V(removed) is a member
      that the cluster has removed, and V(failed) is any other cause for which it exits.
  returned: success
  type: str
last_error:
  description: With the detail V(journal), what etcd has said since it last served, if it does not serve.
  returned: success
  type: str
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, get_args

from ..module_utils._base.outcome import Outcome
from ..module_utils._base.plain import to_plain
from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._etcd_api.client.connection import CONNECTION_ARGUMENTS, connection_from
from ..module_utils._member.node_warnings import node_warnings
from ..module_utils._member.service.local_member import LocalMember
from ..module_utils._model.node import Detail
from ..module_utils._model.operations.observe import ObserveHost
from ..module_utils._operations.observe import observe_host
from ..module_utils._operations.step.context import Context

ARGUMENTS: dict[str, dict[str, Any]] = {
    **CONNECTION_ARGUMENTS,
    "endpoints": {"type": "list", "elements": "str", "default": []},
    "service": {"type": "str"},
    "config_file": {"type": "path"},
    "data_dir": {"type": "path"},
    "details": {"type": "list", "elements": "str", "default": [], "choices": list(get_args(Detail))},
}


def node_info(params: Mapping[str, Any]) -> Outcome:
    given = connection_from({**params, "endpoints": params["endpoints"] or None})
    if not params["endpoints"]:
        # The usual default must not take the place of the URLs on which this host's etcd listens.
        given = replace(given, endpoints=())
    local = LocalMember(params["service"] or "", params["config_file"] or "", params["data_dir"] or "", given)
    observed = observe_host(Context(local), ObserveHost(details=tuple(params["details"] or ())))
    node = observed.values["node"]
    return Outcome(warnings=tuple(node_warnings(node)), values=to_plain(node))


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    respond(module, lambda: node_info(module.params))


if __name__ == "__main__":
    main()
