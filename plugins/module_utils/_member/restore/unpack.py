"""What the module etcd_restore does: fill an empty data directory from a snapshot, once."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ..._base.errors import QuorateError
from ..._base.files import read_optional, write_file
from ..._base.outcome import Diff, Outcome
from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ..._etcd_api.snapshots.snapshot_file import verified_sha256
from ..._model.backups.backups import REVISION_MARGIN, backup_named
from ..._model.members.cluster_causes import at_localhost
from ..._model.members.joining import checked_name, checked_peer_urls
from ..data.datadir import make_folder, read_data
from ..host.ownership import set_owner
from .snapshot_restore import restore_snapshot

# The note lies inside `member`, so one rename brings both, and setting the data aside takes it along.
_NOTE = "member/quorate-restored.json"
_SCRATCH = "quorate-unpacking"


def unpack_once(
    *,
    snapshot: str,
    data_dir: str,
    name: str,
    peer_urls: Sequence[str],
    token: str,
    owner: str,
    replaced_revision: int,
    check_mode: bool,
) -> Outcome:
    name = checked_name(name)
    urls = sorted(checked_peer_urls([url.strip() for url in peer_urls]))
    if not os.path.isabs(data_dir):
        raise QuorateError(f"{data_dir!r} is not an absolute path. Give a data_dir such as /var/lib/etcd.")
    sha256 = verified_sha256(snapshot)
    note = json.dumps({"snapshot_sha256": sha256, "name": name, "peer_urls": urls, "token": token}, indent=2) + "\n"
    outcome = Outcome()
    if read_optional(f"{data_dir}/{_NOTE}") != note:
        if os.path.lexists(data_dir) and set(os.listdir(data_dir)) - {"lost+found", _SCRATCH}:
            raise QuorateError(
                f"{data_dir} is not empty, and does not come from this restore. Move it aside, or choose another."
            )
        outcome = Outcome(
            True, warnings=tuple(_warnings(snapshot, name, urls)), diffs=(Diff(f"{data_dir}/{_NOTE}", "", note),)
        )
        if not check_mode:
            restore = partial(
                restore_snapshot,
                snapshot,
                name=name,
                peer_urls=urls,
                token=token or os.urandom(16).hex(),
                owner=owner,
                revision=replaced_revision + REVISION_MARGIN,
            )
            outcome += _unpack(restore, data_dir, owner, note)
    data = read_data(data_dir)
    return outcome + Outcome(values={"cluster_id": data.cluster_id, "member_id": data.member_id, "sha256": sha256})


def _warnings(snapshot: str, name: str, peer_urls: Sequence[str]) -> Iterator[str]:
    backup = backup_named(os.path.basename(snapshot))
    if backup and not backup.with_quorum:
        yield "The snapshot was taken without quorum, and may lack the newest writes."
    if snapshot_facts(snapshot).auth_enabled:
        yield "The snapshot has authentication on. The users and their passwords are those from when it was taken."
    cause = at_localhost(peer_urls)
    if cause:
        yield f"{name}: {cause} To grow the cluster, restore it with its real peer_urls."


def _unpack(restore: Callable[[str], Outcome], data_dir: str, owner: str, note: str) -> Outcome:
    """The scratch folder is inside the data directory, which may be a file system of its own."""
    scratch = f"{data_dir}/{_SCRATCH}"
    is_new = not os.path.isdir(data_dir)
    make_folder(data_dir, "")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        outcome = restore(f"{scratch}/data")
        write_file(f"{scratch}/data/{_NOTE}", note, owner=owner)
        if owner:
            set_owner(data_dir, owner)
        os.rename(f"{scratch}/data/member", f"{data_dir}/member")
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        if is_new and not os.listdir(data_dir):
            os.rmdir(data_dir)
    return outcome
