"""Taking a verified snapshot from a member that is shown to be current."""

from __future__ import annotations

import contextlib
import glob
import os
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._base.outcome import Outcome
from ..._base.progress import measuring
from ..._model.backups.backups import snapshot_name
from ..._model.connection import Connection
from ..._model.members.cluster import Cluster, Member
from ..._model.members.match import normal_id
from ..._model.members.quorum import sick_voters
from ..._model.releases import NO_V2_STORE
from ..._model.versions import minor
from ..client.client import Client
from ..client.connect import connect
from ..health.survey import v2_keys
from ..health.watch import ClusterWatch
from ..wire.errors import EtcdError
from . import snapshot_folder
from .snapshot_facts import snapshot_facts
from .snapshot_file import verified_sha256

# The gateway sends a snapshot as JSON, which is several times slower. From this size on etcdctl is worth its start.
_LARGE = 16 << 20


def take_snapshot(
    connection: Connection,
    *,
    folder: str,
    cluster_id: str = "",
    member_id: str = "",
    allow_v2_loss: bool = False,
    check_mode: bool = False,
) -> Outcome:
    """The snapshot holds every write up to the returned `revision`."""
    if not folder:
        raise QuorateError("The folder for the snapshots is an empty string. Give its path.")
    folder = os.path.abspath(folder)
    watch = ClusterWatch(connection, cluster_id)
    cluster = watch.look(alarms=True)
    source = _source(cluster, normal_id(member_id) if member_id else "")
    quorum_warnings = _quorum_warnings(cluster, source)
    warnings = (*quorum_warnings, *_v2_warnings(connection, source, allow_v2_loss))
    name = snapshot_name(cluster.id, with_quorum=not quorum_warnings)
    path = os.path.join(folder, name)
    size = source.db_size
    sha256 = ""
    revision = source.revision
    if not check_mode:
        snapshot_folder.clear_leftovers(folder)
    snapshot_folder.check_space(folder, size)
    if not check_mode:
        with watch.client(source) as client:
            # etcd streams its local store, however stale. This read makes the member current, or fails.
            if not quorum_warnings:
                revision = client.revision()
            size, sha256 = _save(connection, client, source, path)
        revision = max(revision, snapshot_facts(path).revision)
    return Outcome(
        changed=True,
        notes=(f"{'Would save' if check_mode else 'Saved'} revision {revision} from {source.label} as {path}.",),
        warnings=warnings,
        values={
            "path": path,
            "size": size,
            "sha256": sha256,
            "revision": revision,
            "cluster_id": cluster.id,
            "with_quorum": not quorum_warnings,
        },
    )


def _source(cluster: Cluster, preferred: str) -> Member:
    if cluster.has_quorum:
        # A follower spares the leader the work.
        return max(cluster.healthy_voters, key=lambda voter: (voter.id == preferred, voter.id != cluster.leader))
    answering = [voter for voter in cluster.voters if voter.reachable]
    if not answering:
        raise QuorateError(f"No voter answers, so none can give a snapshot: {sick_voters(cluster)}. Start one.")
    return max(answering, key=lambda voter: (voter.revision, voter.raft_applied_index, voter.id == preferred))


def _quorum_warnings(cluster: Cluster, source: Member) -> tuple[str, ...]:
    if not source.healthy:
        return (f"The snapshot is taken without quorum, from {source.label}. It may lack the newest writes.",)
    if cluster.has_alarm("CORRUPT"):
        return (f"Under a CORRUPT alarm {source.label} serves no read, so the snapshot counts as one without quorum.",)
    return ()


def _v2_warnings(connection: Connection, source: Member, allowed: bool) -> tuple[str, ...]:
    keys = v2_keys(connection, source.endpoint) if minor(source.version) < NO_V2_STORE else 0
    if keys == 0:
        return ()
    if keys is None:
        cause = f"{source.label} does not tell whether it holds v2 keys, which a snapshot leaves out."
    else:
        noun = "keys" if keys > 1 else "key"
        cause = f"The cluster holds {keys} v2 {noun}, which a snapshot leaves out."
    if not allowed:
        raise QuorateError(f"{cause} Move them to the v3 API, or accept their loss with allow_v2_loss.")
    return (cause,)


def _stream(connection: Connection, client: Client, source: Member, path: str) -> None:
    if connection.transport == "auto" and client.transport == "gateway" and source.db_size > _LARGE:
        # If etcdctl fails for any reason, the gateway is used, which has just been seen to work.
        with contextlib.suppress(EtcdError), connect(replace(connection, transport="etcdctl"), source.endpoint) as fast:
            fast.snapshot(path)
            return
    client.snapshot(path)


def _written(path: str) -> int:
    """etcdctl writes to a file of its own beside the given one."""
    return max(map(os.path.getsize, glob.glob(f"{glob.escape(path)}*")), default=0)


def _save(connection: Connection, client: Client, source: Member, path: str) -> tuple[int, str]:
    """Returns the file's size and SHA-256."""
    folder = os.path.dirname(path)
    try:
        with snapshot_folder.partial_file(folder) as partial:
            with measuring("The snapshot has", lambda: _written(partial), source.db_size):
                _stream(connection, client, source, partial)
            try:
                sha256 = verified_sha256(partial)
            except QuorateError:
                raise QuorateError(
                    f"The snapshot from {source.label} arrived damaged or incomplete. Run this again."
                ) from None
            snapshot_folder.publish(partial, path)
        return os.path.getsize(path), sha256
    except OSError as error:
        raise QuorateError(
            f"No snapshot can be written to {folder}: {error.strerror}. Fix this, or give another folder."
        ) from None
