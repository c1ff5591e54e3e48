#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: kube_apiserver_etcd
short_description: Point a kube-apiserver at an etcd cluster's endpoints
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - Changes C(--etcd-servers) where it is written, restarts the server and waits until the new process is ready.
    If it does not become ready, the old file is put back and the task fails with the server's own error.
  - It first checks from this host that the endpoints answer, and are the cluster that the server already uses.
  - It handles static pods, systemd units with their drop-ins and env files, files of arguments, k3s, rke2 and microk8s.
  - Entries of C(--etcd-servers-overrides) that name this cluster follow it too, and so do kubeadm's configuration file
    and the C(kubeadm-config) ConfigMap.
  - A working loopback address or load balancer, a socket and an SQL address are kept, with a note.
notes:
  - "Run it on one API server at a time, for example with C(serial: 1), or use the role C(quorate.etcd.kube_apiserver)."
  - The diff shows the etcd flags and not the whole file, which may hold secrets.
extends_documentation_fragment:
  - quorate.etcd.apiserver_files
  - quorate.etcd.attributes
  - quorate.etcd.requirements
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
options:
  endpoints:
    description: The client URLs of the cluster's voters. Another order of the same URLs is no change.
    type: list
    elements: str
    required: true
  path:
    description: The manifest, unit or other file that holds the endpoints. By default it is discovered.
    type: path
  cluster_id:
    description: The hexadecimal ID of the cluster that O(endpoints) must belong to.
    type: str
  member_urls:
    description:
      - Every client and peer URL that is or was this cluster's.
      - When none of the server's old endpoints answers, they count as this cluster only if one of them is given here,
        is in O(endpoints) or is in the live member list.
    type: list
    elements: str
    default: []
  ca_file:
    description:
      - A path on the host for C(--etcd-cafile). The flag is added if it is absent.
      - A static pod that cannot see the file gets a read-only volume for its folder.
    type: path
  cert_file:
    description: Like O(ca_file), for C(--etcd-certfile).
    type: path
  key_file:
    description: Like O(ca_file), for C(--etcd-keyfile).
    type: path
  switch_cluster:
    description: Permission to point the server at another cluster than it uses now. No data is moved.
    type: bool
    default: false
  rollout:
    description:
      - With V(false), only files are edited. Nothing is dialled, restarted or waited for.
      - kubelet still replaces a static pod whose manifest has changed.
    type: bool
    default: true
  restart:
    description: Restart a running server even if no flag changes. It has no effect with O(rollout=false).
    type: bool
    default: false
  wait:
    description: How many seconds the new process has to become ready. After a rollback, the old one has at least 180.
    type: float
    default: 180
  kubeadm_config:
    description:
      - kubeadm's configuration file, to keep its C(etcd.external) current.
      - By default it is looked for in C(/etc/kubernetes), C(/etc/kubeadm), C(/run/kubeadm) and C(/root).
    type: path
"""

EXAMPLES = r"""
- name: Give the API server all three members
  quorate.etcd.kube_apiserver_etcd:
    endpoints:
      - https://192.0.2.11:2379
      - https://192.0.2.12:2379
      - https://192.0.2.13:2379
  become: true

- name: Edit the manifest only
  quorate.etcd.kube_apiserver_etcd:
    path: /etc/kubernetes/manifests/kube-apiserver.yaml
    endpoints: https://192.0.2.11:2379,https://192.0.2.12:2379
    rollout: false
  become: true
"""

RETURN = r"""
endpoints:
  description: What C(--etcd-servers) holds now. Of an SQL address only the scheme is shown.
  returned: success
  type: list
  elements: str
  sample: ["https://192.0.2.11:2379", "https://192.0.2.12:2379"]
path:
  description: The file that holds the endpoints.
  returned: success
  type: str
  sample: /etc/kubernetes/manifests/kube-apiserver.yaml
restarted:
  description: Whether the server was restarted, or would be in check mode.
  returned: success
  type: bool
"""

from typing import Any

from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._model.operations.apiserver import UpdateApiServer
from ..module_utils._model.settings.tls_files import TlsFiles
from ..module_utils._operations.apiserver import update_apiserver
from ..module_utils._operations.step.context import Context

ARGUMENTS: dict[str, dict[str, Any]] = {
    "endpoints": {"type": "list", "elements": "str", "required": True},
    "path": {"type": "path"},
    "cluster_id": {"type": "str"},
    "member_urls": {"type": "list", "elements": "str", "default": []},
    "ca_file": {"type": "path"},
    "cert_file": {"type": "path"},
    "key_file": {"type": "path", "no_log": False},
    "switch_cluster": {"type": "bool", "default": False},
    "rollout": {"type": "bool", "default": True},
    "restart": {"type": "bool", "default": False},
    "wait": {"type": "float", "default": 180},
    "kubeadm_config": {"type": "path"},
}


def main() -> None:
    module = MaskingModule(ARGUMENTS, supports_check_mode=True)
    params = module.params
    operation = UpdateApiServer(
        endpoints=tuple(params["endpoints"]),
        path=params["path"] or "",
        member_urls=tuple(params["member_urls"] or ()),
        tls=TlsFiles(params["ca_file"] or "", params["cert_file"] or "", params["key_file"] or ""),
        switch_cluster=params["switch_cluster"],
        rollout=params["rollout"],
        restart=params["restart"],
        wait=params["wait"],
        kubeadm_config=params["kubeadm_config"] or "",
    )
    context = Context(check_mode=module.check_mode, cluster_id=params["cluster_id"] or "")
    respond(module, lambda: update_apiserver(context, operation))


if __name__ == "__main__":
    main()
