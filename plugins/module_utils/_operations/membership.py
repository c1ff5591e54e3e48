"""Changing the member list."""

from __future__ import annotations

from .._base.outcome import Outcome
from .._etcd_api.membership import member_state, membership
from .._model.operations.membership import EnsureMember, RemoveMember, SetPeerUrls
from .context import Context
from .table import handles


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
