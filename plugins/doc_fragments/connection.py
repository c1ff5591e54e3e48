# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of every module that talks to etcd."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  endpoints:
    description:
      - Client URLs of members of one cluster. One that answers is enough, because it names the others.
      - Proxy variables in the environment are ignored.
    type: list
    elements: str
    default: ["http://127.0.0.1:2379"]
  ca_cert:
    description:
      - The file on the managed host with the CA certificates that sign the members' server certificates.
      - Without it, C(https) endpoints are checked against the system's CAs.
    type: path
  client_cert:
    description: The file on the managed host with the client certificate. It needs O(client_key).
    type: path
  client_key:
    description: The file on the managed host with the private key of O(client_cert), without a passphrase.
    type: path
  user:
    description: A user with the C(root) role, for a cluster with etcd's own authentication on. It needs O(password).
    type: str
  password:
    description: The password of O(user).
    type: str
  timeout:
    description: Seconds to wait for the answer to one call. A health probe waits 2 seconds at most.
    type: float
    default: 5
  transport:
    description: How to talk to etcd.
    type: str
    default: auto
    choices:
      auto: The first of V(gateway), V(etcdctl) and V(etcd3) that works with the member.
      gateway: etcd's JSON API. It needs nothing on the managed host.
      etcdctl: The C(etcdctl) program of the managed host.
      etcd3: The Python library C(etcd3) of the managed host, over gRPC.
notes:
  - Set the connection options once for all modules with C(module_defaults) and the group C(group/quorate.etcd.etcd).
"""
