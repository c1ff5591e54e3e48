"""Building the data directory of a new one-member cluster from a snapshot or from a member's own data."""

from __future__ import annotations

import os
import shutil
import socket
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress

from .._base.command import run, which
from .._base.digest import sha256_of
from .._base.errors import QuorateError
from .._base.outcome import Outcome, did
from .._base.poll import attempts
from .._etcd_api.snapshot_file import verified_sha256
from .._etcd_api.survey import survey
from .._model.cluster import Member
from .._model.connection import Connection
from .._model.initial_cluster import initial_cluster
from .._model.node import Data
from .datadir import log_folder, require_space
from .ownership import hand_to
from .service import telling_lines

# More revisions than a busy cluster makes in weeks, so that no client sees the revision go back.
REVISION_BUMP = 1_000_000_000


def restore_snapshot(
    snapshot: str, target: str, *, name: str, peer_urls: Sequence[str], token: str, tools: str = "", owner: str = ""
) -> Outcome:
    """Create the data directory `target`. It appears whole or not at all."""
    verified_sha256(snapshot)
    require_space(target, os.path.getsize(snapshot), "the restored database")
    tool = which("etcdutl", tools) or which("etcdctl", tools)
    if not tool:
        raise QuorateError("Restoring needs etcdutl or etcdctl, and neither is installed. Install one and run again.")
    command, environment = [tool, "snapshot", "restore"], {"ETCDCTL_API": "3"}
    usage = run([*command, "--help"], env=environment, check=False).stdout
    if "--initial-cluster" not in usage:
        raise QuorateError(
            f"{tool} cannot restore a snapshot: from etcd 3.6 only etcdutl does. Put the etcdutl of this etcd's "
            "release into /usr/local/bin, and run again."
        )
    can_bump = "--bump-revision" in usage
    unfinished = f"{target}.unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    command += [
        f"--data-dir={unfinished}",
        f"--name={name}",
        f"--initial-cluster={initial_cluster([Member('', name, tuple(peer_urls))])}",
        f"--initial-advertise-peer-urls={','.join(peer_urls)}",
        f"--initial-cluster-token={token}",
        *([f"--bump-revision={REVISION_BUMP}", "--mark-compacted"] if can_bump else []),
    ]
    try:
        run([*command, snapshot], env=environment, timeout=None)
        for folder, _, names in os.walk(unfinished) if owner else ():
            for path in (folder, *(os.path.join(folder, entry) for entry in names)):
                hand_to(path, owner)
        os.sync()
        os.rename(unfinished, target)
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
    warning = (
        "This etcd cannot bump the revision of a restore (that needs 3.4.27 or 3.5.10). Restart every Kubernetes "
        "controller and kubelet, or they keep stale caches."
    )
    return did("The snapshot is verified and unpacked.", revision_bumped=can_bump) + Outcome(
        warnings=() if can_bump else (warning,)
    )


def snapshot_from_data(data: Data, binary: str, scratch: str, wait: float) -> str:
    """Make a snapshot file of everything that a stopped member had committed. Its own data is only read.

    The database file alone lags behind the log, so a copy is started as a cluster of one, on loopback, to apply it.
    """
    copy = f"{scratch}/copy"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(f"{data.path}/member/snap", f"{copy}/member/snap")
    shutil.copytree(log_folder(data), f"{copy}/member/wal", ignore=shutil.ignore_patterns("*.tmp", "lost+found"))
    _replay(binary, copy, wait)
    snapshot = f"{scratch}/survivor.db"
    os.replace(f"{copy}/member/snap/db", snapshot)
    shutil.rmtree(copy)
    with open(snapshot, "r+b") as file:
        file.write(bytes.fromhex(sha256_of(file)))
    return snapshot


def _replay(binary: str, copy: str, wait: float) -> None:
    client, peer = _free_urls()
    command = [
        binary,
        f"--data-dir={copy}",
        "--force-new-cluster",
        f"--listen-client-urls={client}",
        f"--advertise-client-urls={client}",
        f"--listen-peer-urls={peer}",
        f"--quota-backend-bytes={1 << 36}",
    ]
    with open(f"{copy}/log", "w+", encoding="utf-8", errors="replace") as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env={})
        try:
            for _ in attempts(wait, 0.1):
                if process.poll() is not None:
                    break
                with suppress(QuorateError):
                    # A member publishes its client URL through the log, behind every entry that was committed.
                    members = survey(Connection(endpoints=(), timeout=1), peer_urls=(peer,)).members
                    if len(members) == 1 and client in members[0].client_urls:
                        return
        finally:
            process.terminate()
            process.wait()
        log.seek(0)
        raise QuorateError(f"A copy of this member's data does not start: {telling_lines(log.read().splitlines())}")


def _free_urls() -> list[str]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.socket()) for _ in range(2)]
        for probe in probes:
            probe.bind(("127.0.0.1", 0))
        return [f"http://127.0.0.1:{probe.getsockname()[1]}" for probe in probes]
