"""Changing the member list."""

from __future__ import annotations

from .._base.errors import QuorateError
from .._base.outcome import Outcome
from .._etcd_api.membership import member_state, membership
from .._model.operations.membership import (
    EnsureMember,
    RegisterBehindRelay,
    RemoveMember,
    SetPeerUrls,
    StartBehindRelay,
)
from .step.context import Context
from .step.table import handles


@handles(RemoveMember)
def remove_member(context: Context, operation: RemoveMember) -> Outcome:
    return membership.remove(
        context.connection(),
        member_id=operation.member_id,
        cluster_id=context.cluster_id,
        blame=not operation.shown_corrupt,
    )


@handles(SetPeerUrls)
def set_peer_urls(context: Context, operation: SetPeerUrls) -> Outcome:
    return membership.set_peer_urls(
        context.connection(),
        member_id=operation.member_id,
        peer_urls=operation.peer_urls,
        cluster_id=context.cluster_id,
    )


@handles(EnsureMember)
def ensure_member(context: Context, operation: EnsureMember) -> Outcome:
    return member_state.ensure_member(
        context.connection(),
        state=operation.state,
        name=operation.name,
        peer_urls=operation.peer_urls,
        member_id=operation.member_id,
        cluster_id=context.cluster_id,
        allow_downtime=operation.allow_downtime,
        wait=context.wait,
        check_mode=context.check_mode,
    )


@handles(StartBehindRelay)
def start_behind_relay(context: Context, operation: StartBehindRelay) -> Outcome:
    from .._member.data.datadir import find_data
    from .._member.relay.relayed_member import start_relayed_member

    setup = context.local.setup()
    data = find_data(setup, context.local.data_dir)
    if setup.pid or (data.member_id, data.cluster_id) != (operation.member_id, context.cluster_id):
        raise QuorateError(f"This host no longer has the stopped member {operation.member_id}. Run again.")
    start_relayed_member(setup, data, operation.urls, operation.routes)
    return Outcome(changed=True)


@handles(RegisterBehindRelay)
def register(context: Context, operation: RegisterBehindRelay) -> Outcome:
    from .._member.relay.registration import register_behind_relay

    return register_behind_relay(context.local.setup(), operation.peer_urls, operation.delay, context.wait)
