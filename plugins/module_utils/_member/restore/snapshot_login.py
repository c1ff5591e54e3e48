"""Finding out, before a restore stops anything, what the snapshot's authentication means for it."""

from __future__ import annotations

import os
import shutil

from ..._base.errors import QuorateError
from ..._etcd_api.client.connect import connect
from ..._model.accounts import ROOT
from ..._model.connection import Connection
from .scratch_etcd import LONE_PEER_URL, ask_scratch_etcd
from .snapshot_restore import restore_snapshot

_GIVE_LOGIN = (
    "Nothing was stopped. Set etcd_auth_user to a user with the role root, and etcd_auth_password to the password that "
    "this user had when the snapshot was taken."
)


def require_login(snapshot: str, login: Connection, binary: str, scratch: str, wait: float) -> None:
    """For a snapshot that has authentication on. Only etcd can check a password, so one runs on a copy."""
    if not login.user:
        raise QuorateError(f"The snapshot has authentication on, and this run has no login. {_GIVE_LOGIN}")

    def is_let_in(connection: Connection) -> bool:
        with connect(connection, connection.endpoints[0]) as client:
            accounts = client.accounts()
            if login.user not in accounts.users() or ROOT not in accounts.roles_of(login.user):
                return False
            return accounts.accepts(login.user, login.password)

    copy = f"{scratch}/login"
    restore_snapshot(
        snapshot,
        copy,
        name="login",
        peer_urls=[LONE_PEER_URL],
        token="login",
        tools=os.path.dirname(binary),
        is_drill=True,
    )
    try:
        is_accepted = ask_scratch_etcd(binary, copy, ["--name=login"], is_let_in, wait)
    finally:
        shutil.rmtree(copy, ignore_errors=True)
    if not is_accepted:
        raise QuorateError(
            f"The snapshot has its own users and passwords, and does not accept {login.user} with this run's password. "
            f"{_GIVE_LOGIN}"
        )
