"""Putting deleted keys back into the live cluster."""

from __future__ import annotations

import os

from .._base.errors import QuorateError
from .._base.outcome import Outcome, did
from .._base.packing import pack
from .._etcd_api.health.watch import ClusterWatch
from .._model.members.cluster import Member
from .._model.operations.undelete import CheckApiLogin, ReadObjectsBack, SaveHistory, TakeOutObjects, Undelete
from .step.context import Context
from .step.table import handles


@handles(SaveHistory)
def save_live_history(context: Context, operation: SaveHistory) -> Outcome:
    from .._backup.undelete.saved_histories import save_history

    path = save_history(context.connection(), operation.folder, context.cluster_id, operation.member_id)
    return Outcome(notes=(f"Saved the live history as {path}.",))


@handles(Undelete)
def find_and_put_back(context: Context, operation: Undelete) -> Outcome:
    from .._backup.rebuilding import Rebuilding
    from .._backup.undelete.saved_histories import folder_of_histories, saved_histories
    from .._backup.undelete.sources import Sources
    from .._backup.undelete.undelete import undelete
    from .._etcd_api.snapshots.snapshot_folder import partial_file
    from .._member.data.datadir import find_data
    from .._member.restore.scratch_etcd import SCRATCH_SECONDS

    setup = context.local.setup()
    saved = saved_histories(operation.folder, context.cluster_id)
    if not saved:
        raise QuorateError(f"The saved history is gone from {folder_of_histories(operation.folder)}. Run again.")
    data = find_data(setup, context.local.data_dir)
    watch = ClusterWatch(context.connection(setup), context.cluster_id)
    with partial_file(folder_of_histories(operation.folder)) as private, watch.client(_healthy_voter(watch)) as client:
        scratch = os.path.dirname(private)
        rebuilding = Rebuilding(setup, data, operation.old_files, context.secrets, scratch, SCRATCH_SECONDS)
        with Sources(saved, rebuilding) as sources:
            found = undelete(sources, operation.selection, operation.confirm, context.cluster_id, client)
    return Outcome(changed=bool(found.written), values={"undeleted": pack(found)})


@handles(CheckApiLogin)
def check_api_login(context: Context, operation: CheckApiLogin) -> Outcome:
    from .._apiserver.read_back import ObjectReader
    from .._apiserver.source import discover

    ObjectReader(discover.require(operation.path), operation.namespace)
    return Outcome()


@handles(ReadObjectsBack)
def read_objects_back(context: Context, operation: ReadObjectsBack) -> Outcome:
    from .._apiserver.read_back import ObjectReader
    from .._apiserver.source import discover

    reader = ObjectReader(discover.require(operation.path), operation.namespace)
    return Outcome(values={"read_back": pack(reader.read_back(operation.objects, operation.wait))})


@handles(TakeOutObjects)
def take_out_objects(context: Context, operation: TakeOutObjects) -> Outcome:
    watch = ClusterWatch(context.connection(), context.cluster_id)
    with watch.client(_healthy_voter(watch)) as client:
        keys = [one.key for one in operation.objects if client.delete_if_unchanged(one.key.encode(), one.revision)]
    return did(f"Took out {', '.join(keys)}.") if keys else Outcome()


def _healthy_voter(watch: ClusterWatch) -> Member:
    voters = watch.look().healthy_voters
    if not voters:
        raise QuorateError("No member is healthy any more. quorate.etcd.status shows why. Run again afterwards.")
    return voters[0]
