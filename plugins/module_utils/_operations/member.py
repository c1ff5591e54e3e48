"""Configuring, starting, restarting and retiring this host's member."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.files import FileEdit
from .._base.outcome import Outcome, did
from .._etcd_api.health.watch import LoginRejectedError
from .._member.config import edit
from .._member.config.task import edit_config
from .._member.data.datadir import find_data, read_data, set_aside
from .._member.service.service import StartWatch
from .._member.service.start_stop import (
    runtime_of,
    set_manifest_aside,
    set_starts_at_boot,
    start_etcd,
    stop_before_moving_data,
    stop_etcd,
)
from .._member.state.record import write_record
from .._model.operations.member import (
    Configure,
    EditManifest,
    RestartMember,
    RetireMember,
    StartMember,
    StopBeforeRemoval,
    StopMember,
    WaitUntilHealthy,
    WriteRecord,
)
from .._model.settings.setting_checks import is_forcing_new_cluster
from .._model.settings.setting_keys import FORCE_NEW_CLUSTER
from .restart import await_member, restart_with_rollback, step_down, with_trial_rollback
from .step.context import Context
from .step.table import handles


@handles(Configure)
def configure(context: Context, operation: Configure) -> Outcome:
    local = context.local
    if context.check_mode and operation.config_file and not local.setup().unit_file:
        local = replace(local, config_file=operation.config_file)
    return edit_config(
        settings=operation.settings,
        path=operation.path,
        service=local.service,
        config_file=local.config_file,
        create=operation.create,
        check_mode=context.check_mode,
        back_up=context.back_up,
        set_attributes=context.set_attributes,
        private=operation.private,
        review=context.review_settings,
    )


@handles(EditManifest)
def edit_manifest(context: Context, operation: EditManifest) -> Outcome:
    setup = context.local.setup()
    edits = edit.plan_edits(setup, operation.settings)
    if edits and not context.check_mode:
        stop_etcd(setup)
        edit.apply_edits(setup, edit.plan_edits(setup, operation.settings))
    return Outcome(bool(edits), diffs=tuple(change.diff() for change in edits))


@handles(WriteRecord)
def keep_record(context: Context, operation: WriteRecord) -> Outcome:
    return Outcome(changed=write_record(operation.service, operation.record))


@handles(StartMember)
def start_member(context: Context, operation: StartMember) -> Outcome:
    setup = context.local.setup()
    if not operation.settings_if_it_exits:
        start_etcd(setup)
        return Outcome(changed=not setup.pid)
    if not _exits_after_a_start(context, operation.member_id):
        return Outcome(changed=True)
    stop_etcd(setup)
    if runtime_of(setup).follows_files:
        edited = edit_manifest(context, EditManifest(operation.settings_if_it_exits))
    else:
        edited = configure(context, Configure(operation.settings_if_it_exits))
    start_etcd(context.local.setup())
    return edited


def _exits_after_a_start(context: Context, member_id: str) -> bool:
    """A member that runs on and does not serve is left to the operation that waits for it."""
    # A crash loop is ended first, so that only this start counts.
    stop_etcd(context.local.setup())
    setup = context.local.setup()
    watch = StartWatch(setup)
    start_etcd(setup)
    with suppress(QuorateError):
        await_member(context, member_id, watch)
    return watch.has_exited


@handles(StopMember)
def stop_member(context: Context, operation: StopMember) -> Outcome:
    setup = context.local.setup()
    stop_etcd(setup)
    return Outcome(changed=bool(setup.pid))


@handles(StopBeforeRemoval)
def stop_before_removal(context: Context, operation: StopBeforeRemoval) -> Outcome:
    setup = context.local.setup()
    if operation.serves:
        step_down(context, setup, operation.member_id, allow_downtime=False)
    stop_before_moving_data(setup)
    return Outcome(changed=setup.state != "inactive")


@handles(WaitUntilHealthy)
def wait_until_healthy(context: Context, operation: WaitUntilHealthy) -> Outcome:
    watch = StartWatch(context.local.setup(), lookback=context.wait)
    try:
        await_member(context, operation.member_id, watch)
    except LoginRejectedError as error:
        raise QuorateError(
            f"The member has started, and rejects this run's login. {error} Restored data has the passwords of its "
            "snapshot: give the one from that time in etcd_auth_password, and run again."
        ) from None
    except QuorateError as error:
        raise QuorateError(
            f"The member did not start. {watch.explain(error)} Fix this and run again or, if its data is damaged, "
            "use quorate.etcd.replace."
        ) from None
    return Outcome()


@handles(RestartMember)
def restart_member(context: Context, operation: RestartMember) -> Outcome:
    setup = context.local.setup()
    edits = edit.plan_edits(setup, operation.settings)
    applied: list[FileEdit] = []

    def change() -> None:
        applied.extend(edit.plan_edits(setup, operation.settings) if runtime_of(setup).follows_files else edits)
        edit.apply_edits(setup, applied)

    def revert() -> None:
        edit.revert_edits(setup, applied)
        if applied and is_forcing_new_cluster(setup.settings):
            edit.apply_edits(setup, edit.plan_edits(setup, {FORCE_NEW_CLUSTER: None}))

    if not context.check_mode:
        rollback = with_trial_rollback(context, setup, operation.member_id, revert if edits else None)
        restart_with_rollback(
            context, setup, operation.member_id, operation.allow_downtime, rollback, change if edits else None
        )
    return Outcome(True, diffs=tuple(one.diff() for one in edits))


@handles(RetireMember)
def retire_member(context: Context, operation: RetireMember) -> Outcome:
    setup = context.local.setup()
    data = find_data(setup, context.local.data_dir)
    if data.member_id not in ("", *operation.member_ids):
        raise QuorateError(f"{data.path} now holds the member {data.member_id}, which was not removed. Run again.")
    stop_before_moving_data(setup)
    set_starts_at_boot(setup, False)
    # Until it was stopped, a service that fails over and over may have made files.
    data = read_data(data.path, data.wal_path) if data.exists else find_data(setup, context.local.data_dir)
    outcome = did("Stopped the static pod." if setup.static_pod else f"Stopped and disabled {setup.service}.")
    if data.exists:
        outcome += set_aside(data)
    if setup.static_pod and operation.drop_manifest:
        outcome += set_manifest_aside(setup)
    return outcome
