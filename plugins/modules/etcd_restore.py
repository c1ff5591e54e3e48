#!/usr/bin/python
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
module: etcd_restore
short_description: Build a data directory from an etcd snapshot
version_added: 1.0.0
author: The quorate.etcd maintainers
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

import json
import os
import re
import shutil
from collections.abc import Sequence
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._cluster.snapshot_file import verified_sha256
from ..module_utils._errors import QuorateError
from ..module_utils._module import respond
from ..module_utils._node.datadir import read_data
from ..module_utils._node.ownership import hand_to
from ..module_utils._node.rebuild import restore_snapshot
from ..module_utils._outcome import Diff, Outcome
from ..module_utils._text.files import read_optional, write_file
from ..module_utils._urls import parse_url

ARGUMENTS: dict[str, dict[str, Any]] = {
    "snapshot": {"type": "path", "required": True},
    "data_dir": {"type": "path", "required": True},
    "name": {"type": "str", "required": True},
    "peer_urls": {"type": "list", "elements": "str", "required": True},
    "token": {"type": "str", "no_log": False},
    "owner": {"type": "str"},
}
# The note lies inside `member`, so one rename brings both, and setting the data aside takes it along.
_NOTE = "member/quorate-restored.json"
_SCRATCH = "quorate-unpacking"


def restore(
    *, snapshot: str, data_dir: str, name: str, peer_urls: Sequence[str], token: str, owner: str, check_mode: bool
) -> Outcome:
    urls = sorted({str(parse_url(url.strip())) for url in peer_urls})
    if not urls or not re.fullmatch(r"[^\s,=]+", name) or not os.path.isabs(data_dir):
        raise QuorateError("Give a peer URL, a name with no blank, comma or equals sign, and an absolute data_dir.")
    sha256 = verified_sha256(snapshot)
    note = json.dumps({"snapshot_sha256": sha256, "name": name, "peer_urls": urls, "token": token}, indent=2) + "\n"
    outcome = Outcome()
    if read_optional(f"{data_dir}/{_NOTE}") != note:
        if os.path.lexists(data_dir) and set(os.listdir(data_dir)) - {"lost+found", _SCRATCH}:
            raise QuorateError(
                f"{data_dir} is not empty, and does not come from this restore. Move it aside, or choose another."
            )
        outcome = Outcome(True, diffs=(Diff(f"{data_dir}/{_NOTE}", "", note),))
        if not check_mode:
            outcome += _unpack(snapshot, data_dir, name, urls, token or os.urandom(16).hex(), owner, note)
    data = read_data(data_dir)
    return outcome + Outcome(values={"cluster_id": data.cluster_id, "member_id": data.member_id, "sha256": sha256})


def _unpack(snapshot: str, data_dir: str, name: str, urls: list[str], token: str, owner: str, note: str) -> Outcome:
    """The scratch folder is inside the data directory, which may be a file system of its own."""
    scratch, is_new = f"{data_dir}/{_SCRATCH}", not os.path.isdir(data_dir)
    os.makedirs(data_dir, 0o700, exist_ok=True)
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        outcome = restore_snapshot(snapshot, f"{scratch}/data", name=name, peer_urls=urls, token=token, owner=owner)
        write_file(f"{scratch}/data/{_NOTE}", note, owner=owner)
        if owner:
            hand_to(data_dir, owner)
        os.rename(f"{scratch}/data/member", f"{data_dir}/member")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if is_new and not os.listdir(data_dir):
            os.rmdir(data_dir)
    return outcome


def main() -> None:
    module = AnsibleModule(ARGUMENTS, supports_check_mode=True)
    given: dict[str, Any] = {name: module.params[name] or "" for name in ARGUMENTS}
    respond(module, lambda: restore(**given, check_mode=module.check_mode))


if __name__ == "__main__":
    main()
