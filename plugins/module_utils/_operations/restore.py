"""Rebuilding a cluster on this host."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from typing import TYPE_CHECKING

from .._base.errors import QuorateError
from .._base.outcome import Outcome, did
from .._base.packing import pack
from .._base.poll import attempts
from .._base.urls import valid_urls
from .._etcd_api.snapshots.snapshot_facts import snapshot_facts
from .._etcd_api.snapshots.snapshot_file import verified_sha256
from .._member.data.datadir import (
    bring_back,
    default_place,
    find_data,
    find_set_aside,
    folders_of,
    log_folder,
    make_folder,
    read_data,
    require_space,
    set_aside,
    size_of,
)
from .._member.host.image_programs import etcd_program
from .._member.host.network import unreachable
from .._member.host.ownership import set_owner
from .._member.restore.scratch_etcd import SCRATCH_SECONDS
from .._member.restore.snapshot_login import require_login
from .._member.restore.snapshot_restore import restore_snapshot
from .._member.restore.unpack import unpack_once
from .._member.salvage import kept_trial
from .._member.service.start_stop import set_starts_at_boot, stop_before_moving_data, stop_etcd
from .._model.accounts import LOSES_AUTHENTICATION
from .._model.node import Data
from .._model.operations.restore import (
    ActivateRestore,
    BringOldDataBack,
    CheckSpace,
    DiscardStagedRestore,
    LendLog,
    SetOldDataAside,
    SetRestoredDataAside,
    StageRestore,
    StopOldMember,
    TryRollForward,
    TrySurvivorCopy,
    UnpackSnapshot,
)
from .._model.salvage.old_files import OldFiles
from .._model.salvage.rebuilt import Rebuilt
from .._model.setup import Setup
from .._storage import wal
from .step.context import Context
from .step.table import handles

if TYPE_CHECKING:
    from .._backup.rebuilding import Rebuilding

_FOLLOWERS_SECONDS = 3
_REBUILT = "rebuilt.db"


@handles(CheckSpace)
def check_space(context: Context, operation: CheckSpace) -> Outcome:
    data_dir = _data_dir_of(context.local.setup(), operation.data_dir)
    size = 2 * size_of(f"{data_dir}/member") if operation.copies else operation.size
    require_space(data_dir, size, "the restored database")
    return Outcome()


@handles(StageRestore)
def stage_restore(context: Context, operation: StageRestore) -> Outcome:
    setup = context.local.setup()
    source = operation.source
    data_dir = _data_dir_of(setup, operation.data_dir)
    if _is_staged(context, setup, data_dir):
        return Outcome()
    scratch = os.path.dirname(_staged(data_dir))
    if _can_use_trial(context, setup, operation, _trial_folder(data_dir)):
        source = f"{_trial_folder(data_dir)}/{_REBUILT}"
        # Data that an earlier try has staged there has another token.
        shutil.rmtree(_staged(data_dir), ignore_errors=True)
    else:
        _make_empty(setup, data_dir, scratch)
    try:
        if operation.backup or operation.roll_to is not None or not source:
            source = _snapshot_to_stage(context, setup, operation, scratch)
        _check_authentication(context, operation, source, etcd_program(setup), scratch)
        tools = os.path.dirname(etcd_program(setup))
        return restore_snapshot(
            source,
            _staged(data_dir),
            name=operation.name,
            peer_urls=operation.peer_urls,
            token=operation.token,
            tools=tools,
            owner=setup.user,
            revision=operation.revision,
        )
    except (QuorateError, OSError):
        shutil.rmtree(scratch, ignore_errors=True)
        raise


def _is_staged(context: Context, setup: Setup, data_dir: str) -> bool:
    """Whether this host has the new cluster's data. A trial before the confirmation is for no cluster yet."""
    held = (read_data(_staged(data_dir)).cluster_id, find_data(setup, data_dir).cluster_id)
    return bool(context.cluster_id) and context.cluster_id in held


def _can_use_trial(context: Context, setup: Setup, operation: StageRestore, scratch: str) -> bool:
    if operation.source or operation.backup or operation.old_files.lent_logs or setup.pid:
        return False
    old = _old_data(context, setup, operation.old_files.set_aside_of)
    return kept_trial.is_kept(scratch, old, operation.least_worth)


def _check_authentication(context: Context, operation: StageRestore, snapshot: str, binary: str, scratch: str) -> None:
    if not operation.needs_auth and not operation.checks_login:
        return
    verified_sha256(snapshot)
    if snapshot_facts(snapshot).auth_enabled:
        if operation.checks_login:
            require_login(snapshot, context.local.given, binary, scratch, max(context.wait, SCRATCH_SECONDS))
    elif operation.needs_auth:
        raise QuorateError(f"{LOSES_AUTHENTICATION} Nothing was stopped.")


@handles(TrySurvivorCopy)
def try_survivor_copy(context: Context, operation: TrySurvivorCopy) -> Outcome:
    """Without quorum nothing is committed, so the files of a member that runs can be copied too."""
    setup = context.local.setup()
    data_dir = _data_dir_of(setup, operation.data_dir)
    if _is_staged(context, setup, data_dir):
        return Outcome(values={"rebuilt": pack(Rebuilt(was_staged=True))})
    scratch = _trial_folder(data_dir)
    _make_empty(setup, data_dir, scratch)
    state = kept_trial.state_of_files(_old_data(context, setup, operation.old_files.set_aside_of))
    is_kept = False
    try:
        rebuilt = _rebuilding(context, setup, operation.old_files, scratch).from_old_files(f"{scratch}/{_REBUILT}")
        is_kept = bool(rebuilt.keys) and rebuilt.worth == operation.worth_to_keep and not rebuilt.has_lost_accounts
        if is_kept:
            kept_trial.note_kept(scratch, state, rebuilt.worth)
        return Outcome(values={"rebuilt": pack(rebuilt)})
    finally:
        if not is_kept:
            _end_trial(scratch)


@handles(TryRollForward)
def try_roll_forward(context: Context, operation: TryRollForward) -> Outcome:
    setup = context.local.setup()
    data_dir = _data_dir_of(setup, operation.data_dir)
    if _is_staged(context, setup, data_dir):
        return Outcome(values={"rebuilt": pack(Rebuilt(was_staged=True))})
    scratch = _trial_folder(data_dir)
    _make_empty(setup, data_dir, scratch)
    try:
        rebuilding = _rebuilding(context, setup, operation.old_files, scratch)
        snapshot = rebuilding.snapshot_of(operation.backup) if operation.backup else operation.source
        rebuilt = rebuilding.rolled_forward(snapshot, operation.roll_to, f"{scratch}/{_REBUILT}")
    finally:
        _end_trial(scratch)
    return Outcome(values={"rebuilt": pack(rebuilt)})


@handles(LendLog)
def lend_log(context: Context, operation: LendLog) -> Outcome:
    from .._member.salvage.lent_log import write_lent_log

    old = _old_data(context, context.local.setup(), operation.set_aside_of)
    write_lent_log(log_folder(old), operation.first_index, operation.target, context.secrets["log_password"])
    return Outcome(values={"lent_size": os.path.getsize(operation.target)})


def _snapshot_to_stage(context: Context, setup: Setup, operation: StageRestore, scratch: str) -> str:
    rebuilding = _rebuilding(context, setup, operation.old_files, scratch)
    snapshot = rebuilding.snapshot_of(operation.backup) if operation.backup else operation.source
    target = f"{scratch}/{_REBUILT}"
    if operation.roll_to is not None:
        rebuilt = rebuilding.rolled_forward(snapshot, operation.roll_to, target)
    elif snapshot:
        return snapshot
    elif setup.pid:
        raise QuorateError("The survivor is running again. Run again, so that the host is checked again.")
    else:
        rebuilt = rebuilding.from_old_files(target)
    if not rebuilt.kind or rebuilt.worth < operation.least_worth:
        causes = " ".join(("Less comes of the members' files now than at their trial.", *rebuilt.failures))
        raise QuorateError(f"{causes} No data was set aside. Run again, so that all hosts are weighed again.")
    return target


def _rebuilding(context: Context, setup: Setup, old_files: OldFiles, scratch: str) -> Rebuilding:
    # A restore of a plain snapshot needs none of this, and a host compiles what it imports.
    from .._backup.rebuilding import Rebuilding

    old = _old_data(context, setup, old_files.set_aside_of)
    return Rebuilding(setup, old, old_files, context.secrets, scratch, max(context.wait, SCRATCH_SECONDS))


@handles(DiscardStagedRestore)
def discard_staged_restore(context: Context, operation: DiscardStagedRestore) -> Outcome:
    scratch = os.path.dirname(_staged(_data_dir_of(context.local.setup(), context.local.data_dir)))
    if not os.path.isdir(scratch):
        return Outcome()
    shutil.rmtree(scratch)
    return Outcome(changed=True)


@handles(StopOldMember)
def stop_old_member(context: Context, operation: StopOldMember) -> Outcome:
    setup = context.local.setup()
    if find_data(setup, context.local.data_dir).cluster_id != context.cluster_id:
        stop_etcd(setup)
    return Outcome(changed=bool(setup.pid))


@handles(SetOldDataAside)
def set_old_data_aside(context: Context, operation: SetOldDataAside) -> Outcome:
    setup = context.local.setup()
    outcome = Outcome(changed=bool(setup.pid))
    if find_data(setup, context.local.data_dir).cluster_id == context.cluster_id:
        return outcome
    _wait_until_followers_stop(operation.followers)
    stop_before_moving_data(setup)
    data = find_data(context.local.setup(), context.local.data_dir)
    if setup.enabled:
        # Its files may still say `new`, and after a reboot it would create an empty cluster under the old ID.
        set_starts_at_boot(setup, False)
    return outcome + set_aside(data) if data.exists else outcome


def _wait_until_followers_stop(followers: tuple[str, ...]) -> None:
    """A leader that stops hands over to a follower, and waits 7 s for one that is stopping too."""
    running = set(valid_urls(followers))
    for dummy in attempts(_FOLLOWERS_SECONDS, 0.1):
        running -= set(unreachable(running))
        if not running:
            return


@handles(ActivateRestore)
def activate_restore(context: Context, operation: ActivateRestore) -> Outcome:
    setup = context.local.setup()
    data_dir, wal_dir = folders_of(setup, setup.settings)
    staged = _staged(data_dir)
    if not os.path.isdir(f"{staged}/member"):
        if read_data(data_dir, wal_dir).cluster_id != context.cluster_id:
            raise QuorateError(f"The restored data is missing from {staged}. Run again, to have it rebuilt.")
        return Outcome()
    if wal_dir:
        for segment in wal.segments(f"{staged}/member/wal"):
            set_owner(shutil.copy(segment, wal_dir), setup.user)
    os.rename(f"{staged}/member", f"{data_dir}/member")
    shutil.rmtree(os.path.dirname(staged))
    return did(f"The restored data is in {data_dir}.")


@handles(SetRestoredDataAside)
def set_restored_data_aside(context: Context, operation: SetRestoredDataAside) -> Outcome:
    setup = context.local.setup()
    data = find_data(setup, context.local.data_dir)
    if data.exists and not data.disposable and data.cluster_id != operation.cluster_id:
        raise QuorateError(f"The data in {data.path} has changed since this run looked at it. Run again.")
    stop_before_moving_data(setup)
    set_starts_at_boot(setup, False)
    data = find_data(context.local.setup(), context.local.data_dir)
    return Outcome(changed=True) + (set_aside(data) if data.exists else Outcome())


@handles(BringOldDataBack)
def bring_old_data_back(context: Context, operation: BringOldDataBack) -> Outcome:
    setup = context.local.setup()
    path, wal_path = folders_of(setup, setup.settings)
    bring_back(operation.aside, path, wal_path)
    set_starts_at_boot(setup, True)
    return did(f"The old data is back in {path}.")


def _old_data(context: Context, setup: Setup, set_aside_of: tuple[str, ...]) -> Data:
    data = find_data(setup, context.local.data_dir)
    has_lost_its_id = data.exists and not data.disposable and not data.cluster_id
    if not set_aside_of or has_lost_its_id or (data.exists and data.cluster_id in (context.cluster_id, *set_aside_of)):
        return data
    return find_set_aside(*folders_of(setup, setup.settings), set_aside_of)


def _make_empty(setup: Setup, data_dir: str, scratch: str) -> None:
    make_folder(data_dir, setup.user)
    shutil.rmtree(scratch, ignore_errors=True)
    for folder in (os.path.dirname(_staged(data_dir)), scratch):
        os.makedirs(folder, 0o700, exist_ok=True)


def _trial_folder(data_dir: str) -> str:
    """It lies beside the staged data, which a trial leaves alone. That may be an unfinished restore's."""
    return f"{os.path.dirname(_staged(data_dir))}/trial"


def _end_trial(scratch: str) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    with suppress(OSError):
        os.rmdir(os.path.dirname(scratch))


def _data_dir_of(setup: Setup, data_dir: str) -> str:
    path, dummy = folders_of(setup, {"ETCD_DATA_DIR": data_dir or default_place(setup)})
    return path


def _staged(data_dir: str) -> str:
    """The staged data lies inside the data directory, because that may be a file system of its own."""
    return f"{data_dir}/quorate-restore/data"


@handles(UnpackSnapshot)
def unpack_snapshot(context: Context, operation: UnpackSnapshot) -> Outcome:
    return unpack_once(
        snapshot=operation.snapshot,
        data_dir=operation.data_dir,
        name=operation.name,
        peer_urls=operation.peer_urls,
        token=operation.token,
        owner=operation.owner,
        replaced_revision=operation.replaced_revision,
        check_mode=context.check_mode,
    )
