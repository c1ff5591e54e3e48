"""Beginning, awaiting and cancelling a downgrade to the minor before the cluster's."""

from __future__ import annotations

from contextlib import suppress

from .._base.errors import QuorateError
from .._base.outcome import Outcome, did
from .._base.poll import attempts
from .._etcd_api.client.client import Client
from .._etcd_api.client.connect import connect
from .._etcd_api.health.peer_port import has_downgrade_enabled
from .._etcd_api.health.survey import survey
from .._etcd_api.wire.errors import EtcdError
from .._member.service.local_member import peer_urls_of
from .._model.members.match import existing
from .._model.operations.downgrade import AwaitEndOfDowngrade, AwaitOlderStorage, CancelDowngrade, EnableDowngrade
from .context import Context
from .table import handles

_POLL_SECONDS = 0.2
# The leader looks at the members' versions every 5 seconds, unless a setting says otherwise.
_LEADER_SECONDS = 20
_TO_GO_ON = "Run again to go on, or cancel the downgrade with etcd_abandon=true."


@handles(EnableDowngrade)
def enable_downgrade(context: Context, operation: EnableDowngrade) -> Outcome:
    cause = ""
    with _own_client(context, operation.member_id) as client:
        # Just after an upgrade, etcd refuses until it has raised the cluster's version.
        for dummy in attempts(_LEADER_SECONDS, _POLL_SECONDS):
            try:
                # A call that got no answer may have been applied.
                if client.status().downgrade_target != operation.minor:
                    client.enable_downgrade(operation.minor)
                return did(f"The downgrade to etcd {operation.minor} is enabled.")
            except EtcdError as error:
                cause = str(error)
                if error.denied:
                    break
    raise QuorateError(f"etcd does not enable the downgrade. {cause} No member was changed. Run quorate.etcd.status.")


@handles(AwaitOlderStorage)
def await_older_storage(context: Context, operation: AwaitOlderStorage) -> Outcome:
    found = ""
    with _own_client(context, operation.member_id) as client:
        for dummy in attempts(context.wait, _POLL_SECONDS):
            with suppress(EtcdError):
                found = client.status().storage_version
            if found == operation.minor:
                return Outcome()
    raise QuorateError(
        f"After {context.wait:g} s the member's storage version is {found or 'not known'}, so etcd {operation.minor} "
        f"could not open its data. etcd lowers it only while all members answer, and logs what keeps it from that. "
        f"{_TO_GO_ON}"
    )


@handles(CancelDowngrade)
def cancel_downgrade(context: Context, operation: CancelDowngrade) -> Outcome:
    with _own_client(context, operation.member_id) as client:
        if client.status().downgrade_target:
            client.cancel_downgrade()
    return did("The downgrade is cancelled.")


@handles(AwaitEndOfDowngrade)
def await_end_of_downgrade(context: Context, operation: AwaitEndOfDowngrade) -> Outcome:
    setup = context.local.setup()
    connection = context.local.peer_connection(setup)
    for dummy in attempts(_LEADER_SECONDS, _POLL_SECONDS):
        if not any(has_downgrade_enabled(connection, url) for url in peer_urls_of(setup)):
            return Outcome()
    warning = (
        "All members run the older etcd, and the leader has not yet ended the downgrade. No member can join until it "
        "has. It does so at the interval of etcd's setting downgrade-check-time, which must not be 0."
    )
    return Outcome(warnings=(warning,))


def _own_client(context: Context, member_id: str) -> Client:
    connection = context.connection()
    member = existing(survey(connection, alarms=False, thorough=False), member_id)
    if not member.healthy:
        raise QuorateError(f"The member is not healthy ({member.error}). Run quorate.etcd.status.")
    return connect(connection, member.endpoint)
