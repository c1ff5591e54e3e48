"""etcd's downgrade API, with which a cluster goes to the minor before its own."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from .._base.errors import QuorateError
from .._base.poll import attempts
from .._model.connection import Connection
from .._model.members.match import existing
from .client.client import Client
from .client.connect import connect
from .health.peer_port import has_downgrade_enabled
from .health.survey import survey
from .wire.errors import EtcdError

_POLL_SECONDS = 0.2
# The leader looks at the members' versions every 5 seconds, unless a setting says otherwise.
_LEADER_SECONDS = 20


def enable(connection: Connection, member_id: str, minor: str) -> None:
    cause = ""
    with _client_of(connection, member_id) as client:
        # Just after an upgrade, etcd refuses until it has raised the cluster's version.
        for dummy in attempts(_LEADER_SECONDS, _POLL_SECONDS):
            try:
                # A call that got no answer may have been applied.
                if client.status().downgrade_target != minor:
                    client.enable_downgrade(minor)
                return
            except EtcdError as error:
                cause = str(error)
                if error.denied:
                    break
    raise QuorateError(f"etcd does not enable the downgrade. {cause} No member was changed. Run quorate.etcd.status.")


def await_storage_version(connection: Connection, member_id: str, minor: str, wait: float) -> None:
    found = ""
    with _client_of(connection, member_id) as client:
        for dummy in attempts(wait, _POLL_SECONDS):
            with suppress(EtcdError):
                found = client.status().storage_version
            if found == minor:
                return
    raise QuorateError(
        f"After {wait:g} s the member's storage version is {found or 'not known'}, so etcd {minor} could not open its "
        "data. etcd lowers it only while all members answer, and logs what keeps it from that. Run again to go on, or "
        "cancel the downgrade with etcd_abandon=true."
    )


def cancel(connection: Connection, member_id: str) -> None:
    with _client_of(connection, member_id) as client:
        try:
            client.cancel_downgrade()
        except EtcdError as error:
            # The leader may have ended it meanwhile.
            if error.reason != "no inflight downgrade job":
                raise


def ends_soon(peer_connection: Connection, peer_urls: Sequence[str]) -> bool:
    for dummy in attempts(_LEADER_SECONDS, _POLL_SECONDS):
        if not any(has_downgrade_enabled(peer_connection, url) for url in peer_urls):
            return True
    return False


def _client_of(connection: Connection, member_id: str) -> Client:
    member = existing(survey(connection, alarms=False, thorough=False), member_id)
    if not member.healthy:
        raise QuorateError(f"The member is not healthy ({member.error}). Run quorate.etcd.status.")
    return connect(connection, member.endpoint)
