#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_certificate
short_description: Keep a certificate for an etcd member or client valid
version_added: 1.0.0
author: The quorate.etcd maintainers (!UNKNOWN)
description:
  - The private key is made on the managed host and stays there. The controller signs, so the CA's key never reaches
    the host.
  - The certificate is issued again only if it is due, or is wrong in its key, CA, common name, names or usages. Names
    and usages beyond those asked for are no fault.
  - A renewal keeps the key, so etcd uses the new certificate at its next handshake, with no restart. A file that is
    replaced, such as a key that cannot be read, is kept beside it as C(FILE.replaced-UTC_TIME).
requirements:
  - C(openssl) on the managed host
extends_documentation_fragment:
  - quorate.etcd.attributes
  - quorate.etcd.requirements
attributes:
  check_mode:
    support: partial
    details: It does not predict that the key is handed to O(owner).
  diff_mode:
    support: full
options:
  path:
    description: The absolute path of the certificate on the managed host.
    type: path
    required: true
  key_path:
    description: The absolute path of its private key, which is another file. A new key is P-256 with mode C(0600).
    type: path
    required: true
  signer_cert:
    description: The certificate of the CA that signs, as PEM text.
    type: str
    required: true
  signer_key:
    description: The private key of O(signer_cert) as PEM text, with no passphrase.
    type: str
    required: true
  common_name:
    description:
      - The common name, which etcd's own authentication takes for the user. Leave it out for a member, because with
        authentication on etcd's JSON gateway refuses a certificate that has one.
    type: str
    default: ""
  names:
    description: The DNS names and addresses that it must cover. A client needs none.
    type: list
    elements: str
    default: []
  usages:
    description: What it serves for. A member needs both.
    type: list
    elements: str
    default: [serverAuth, clientAuth]
    choices: [serverAuth, clientAuth]
  days:
    description: Days for which a new certificate is valid, but never past the CA's end.
    type: int
    default: 730
  renew_days:
    description: It is due this many days before its end, if a new one would last longer. It must be below O(days).
    type: int
    default: 60
  owner:
    description: A user who must be able to read the key, and who gets the file unless that is so already.
    type: str
"""

EXAMPLES = r"""
- name: Give each member a certificate
  quorate.etcd.etcd_certificate:
    path: /etc/etcd/pki/server.crt
    key_path: /etc/etcd/pki/server.key
    signer_cert: "{{ lookup('ansible.builtin.file', 'ca.crt') }}"
    signer_key: "{{ vault_ca_key }}"
    names: ["{{ ansible_host }}", 127.0.0.1]
    owner: etcd
  become: true
"""

RETURN = r"""
certificate:
  description: The certificate as PEM text. In check mode the present one, or empty.
  returned: success
  type: str
expires:
  description: The day in UTC on which RV(certificate) ends.
  returned: success
  type: str
  sample: "2028-03-01"
reasons:
  description: Why it was issued. Empty if it was kept.
  returned: success
  type: list
  elements: str
  sample: [does not cover the name 192.0.2.11]
"""

from typing import Any

from ..module_utils._base.startup.module import MaskingModule, respond
from ..module_utils._model.operations.tls import ReadKeyPair
from ..module_utils._operations.step.context import Context
from ..module_utils._operations.tls import read_key_pair

_USAGES = ["serverAuth", "clientAuth"]
ARGUMENTS: dict[str, dict[str, Any]] = {
    "path": {"type": "path", "required": True},
    "key_path": {"type": "path", "required": True, "no_log": False},
    "signer_cert": {"type": "str", "required": True},
    "signer_key": {"type": "str", "required": True, "no_log": True},
    "common_name": {"type": "str", "default": ""},
    "names": {"type": "list", "elements": "str", "default": []},
    "usages": {"type": "list", "elements": "str", "default": _USAGES, "choices": _USAGES},
    "days": {"type": "int", "default": 730},
    "renew_days": {"type": "int", "default": 60},
    "owner": {"type": "str"},
}


def main() -> None:
    """Tell what is on the host now. The action plugin of the same name decides and signs."""
    module = MaskingModule({name: ARGUMENTS[name] for name in ("path", "key_path")}, supports_check_mode=True)
    respond(module, lambda: read_key_pair(Context(), ReadKeyPair(module.params["path"], module.params["key_path"])))


if __name__ == "__main__":
    main()
