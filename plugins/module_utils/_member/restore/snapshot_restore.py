"""Building the data directory of a new one-member cluster from a snapshot."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence

from ..._base.command import run, which
from ..._base.errors import QuorateError
from ..._base.outcome import Outcome, did
from ..._base.progress import measuring
from ..._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ..._etcd_api.snapshots.snapshot_file import verified_sha256
from ..._model.backups.backups import REVISION_MARGIN
from ..._model.members.cluster import Member
from ..._model.members.initial_cluster import initial_cluster
from ..data.datadir import require_space, size_of
from ..host.ownership import set_owner
from ..service.service import is_fault_of_host


class UnrestorableError(QuorateError):
    """etcd's own tool has failed on the snapshot's content."""


def restore_snapshot(
    snapshot: str,
    target: str,
    *,
    name: str,
    peer_urls: Sequence[str],
    token: str,
    tools: str = "",
    owner: str = "",
    is_drill: bool = False,
    revision: int = 0,
) -> Outcome:
    """Create the data directory `target`. It appears whole or not at all.

    It begins at `revision`, or by the margin above the snapshot's if that is higher. In a drill it keeps its revision.
    """
    verified_sha256(snapshot)
    require_space(target, os.path.getsize(snapshot), "the restored database")
    tool = which("etcdutl", tools) or which("etcdctl", tools)
    if not tool:
        raise QuorateError("Restoring needs etcdutl or etcdctl, and neither is installed. Install one and run again.")
    command = [tool, "snapshot", "restore"]
    environment = {"ETCDCTL_API": "3"}
    usage = run([*command, "--help"], env=environment, check=False).stdout
    if "--initial-cluster" not in usage:
        raise QuorateError(
            f"{tool} cannot restore a snapshot: from etcd 3.6 only etcdutl does. Put the etcdutl of this etcd's "
            "release into /usr/local/bin, and run again."
        )
    can_bump = "--bump-revision" in usage and not is_drill
    unfinished = f"{target}.unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    command += [
        f"--data-dir={unfinished}",
        f"--name={name}",
        f"--initial-cluster={initial_cluster([Member('', name, tuple(peer_urls))])}",
        f"--initial-advertise-peer-urls={','.join(peer_urls)}",
        f"--initial-cluster-token={token}",
    ]
    if can_bump:
        command += [f"--bump-revision={_bump(snapshot, revision)}", "--mark-compacted"]
    try:
        with measuring(
            "The restored database has", lambda: size_of(f"{unfinished}/member/snap"), os.path.getsize(snapshot)
        ):
            _run_tool([*command, snapshot], environment)
        if owner:
            _hand_tree_to(unfinished, owner)
        if not is_drill:
            os.sync()
        os.rename(unfinished, target)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    outcome = did("The snapshot is verified and unpacked.", revision_bumped=can_bump)
    if can_bump:
        return outcome
    warning = (
        "This etcd cannot bump the revision of a restore (that needs 3.4.27 or 3.5.10). Restart every Kubernetes "
        "controller and kubelet, or they keep stale caches."
    )
    return outcome + Outcome(warnings=(warning,))


def _run_tool(command: Sequence[str], environment: dict[str, str]) -> None:
    try:
        run(command, env=environment, timeout=None)
    except QuorateError as error:
        if is_fault_of_host(str(error)):
            raise
        raise UnrestorableError(str(error)) from None


def _hand_tree_to(top: str, owner: str) -> None:
    for folder, dummy, names in os.walk(top):
        set_owner(folder, owner)
        for name in names:
            set_owner(os.path.join(folder, name), owner)


def _bump(snapshot: str, revision: int) -> int:
    """etcd counts from the newest write, which after a compaction may lie far below the snapshot's revision."""
    facts = snapshot_facts(snapshot)
    return max(revision, facts.revision + REVISION_MARGIN) - facts.last_write
