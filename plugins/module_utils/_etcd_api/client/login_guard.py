"""Keeping a login from another cluster, to which a member's old address may lead by now."""

from __future__ import annotations

from ..._model.connection import Connection
from ..wire.errors import EtcdError
from .metrics import Metrics


def require_known_member(connection: Connection, endpoint: str, metrics: Metrics) -> None:
    """Call it before a password or a token is sent. The metrics show a member's ID without a login."""
    if connection.member_ids and metrics.member_id not in ("", *connection.member_ids):
        raise EtcdError(endpoint, "a member of another cluster answers there")
