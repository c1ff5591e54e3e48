"""Whether a member serves clients, tested with the calls that a client makes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..._base.errors import QuorateError
from ..._base.poll import attempts
from ..._model.connection import Connection
from ..client.client import Client
from ..wire.web import fetch

# An election or a busy host must not look like a member that shuts clients out.
_RETRY_SECONDS = 5


def lasting_refusal(ask: Callable[[], str]) -> str:
    """What `ask` still finds wrong after a few tries, or an empty string."""
    for dummy in attempts(_RETRY_SECONDS, 0.25):
        cause = ask()
        if not cause:
            break
    return cause


def failure_to_serve(connect: Callable[[], Client], key: str, *, write: bool, member_id: str = "") -> str:
    """Why no linearizable read and no write of this key gets through, or an empty string."""
    try:
        with connect() as client:
            client.get(key)
            answering = client.identity(key).member_id
            if member_id and answering != member_id:
                return f"{client.endpoint}: another etcd answers there (member {answering})."
            if write:
                client.try_write(key)
    except QuorateError as error:
        return str(error)
    return ""


def refused_connection(connection: Connection, urls: Sequence[str]) -> str:
    """Why one of these URLs and this connection do not accept each other's certificates, or an empty string."""
    try:
        for url in urls:
            fetch(connection, url, "/version")
    except QuorateError as error:
        return str(error)
    return ""
